//! What the protocols need of ML-KEM beyond the `ml-kem` crate's interface.

#[cfg(feature = "compact")]
pub mod kemeleon;
pub mod ml_kem_768;
#[cfg(any(feature = "compact", feature = "ot"))]
pub mod vector;
