//! ML-KEM, and what the protocols do with its keys.

#[cfg(feature = "compact")]
pub mod kemeleon;
pub mod ml_kem;
pub mod ml_kem_768;
mod polynomial;
pub mod vector;
