//! CPaceOQUAKE+, as draft-vos-cfrg-pqpake-03 writes it: CPace over X25519, then OQUAKE over ML-KEM,
//! then a confirmation of the password by X-Wing. Neither role needs an allocator.
//!
//! The names are the draft's. Each function is given its randomness, so that the draft's vector
//! runs through it. There is one change: OQUAKE's `Finish` tells the server whether h matched.

// From the bottom up; each module uses only those before it.
mod configuration;
mod elligator;
mod kdf;

mod confirmation;
mod cpace;
mod oquake;

mod combiner;

pub use combiner::{Initiator, Responder};
pub use configuration::Configuration;
pub use confirmation::{
    CHALLENGE_BYTES, Confirmed, Material, VERIFIER_BYTES, Verifier, answer_challenge, challenge,
};
pub use kdf::Agreed;
pub use oquake::{Randomness, init_bytes, response_bytes};
