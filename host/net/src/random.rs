//! Randomness from the operating system.

use velu_core::{Context, Secret};

use crate::{Error, Result};

/// A context seeded by the operating system.
pub fn context() -> Result<Context<'static>> {
    let mut seed = Secret::zero();
    getrandom::fill(seed.expose_mut())
        .map_err(|error| Error::Random(std::io::Error::other(error)))?;
    Ok(Context::from_seed(&seed))
}
