//! Stretching, which makes each offline guess cost more.

#[cfg(feature = "server")]
pub use argon2::Block;
#[cfg(feature = "server")]
use argon2::{Algorithm, Argon2, Params, Version};
use velu_asm::ct::{Public, classify, declassify};

use super::argon2id::one_lane_vartime;
use crate::{Error, Secret};

/// RFC 9807's key stretching function. Only the client knows it: a login must use the one that the
/// registration used, and with any other it fails as on a wrong password.
#[derive(Clone, Copy)]
pub struct Stretch(Method);

#[derive(Clone, Copy)]
enum Method {
    Function(fn(&Secret<64>) -> Result<Secret<64>, Error>),
    /// On the heap, with so many KiB, passes and lanes.
    #[cfg(feature = "server")]
    Argon2id([u32; 3]),
}

impl Stretch {
    /// Argon2id with 32 KiB and 8 passes, which most boards can spare. The default.
    pub const DEVICE: Self = Self::new(on_the_stack_vartime::<32, 8>);

    /// Argon2id with 8 KiB, the least that it takes, and 32 passes. A guess takes as many steps as
    /// under [`DEVICE`](Self::DEVICE), but a quarter of the memory, so it is not memory-hard at all.
    pub const SMALL: Self = Self::new(on_the_stack_vartime::<8, 32>);

    /// No stretching, for existing RFC 9807 accounts that were made without any.
    pub const NONE: Self = Self::new(|output| Ok(output.clone()));

    /// Any function of the OPRF's output. Whether it fails must not depend on that output.
    pub const fn new(function: fn(&Secret<64>) -> Result<Secret<64>, Error>) -> Self {
        Self(Method::Function(function))
    }

    pub(crate) fn apply(self, oprf_output: &Secret<64>) -> Result<Secret<64>, Error> {
        match self.0 {
            Method::Function(function) => function(oprf_output),
            #[cfg(feature = "server")]
            Method::Argon2id([kib, passes, lanes]) => {
                let mut memory = zeroize::Zeroizing::new(Vec::new());
                memory.try_reserve_exact(kib as usize).or(Err(Error::Memory))?;
                memory.resize(kib as usize, Block::new());
                argon2id_vartime(oprf_output, &mut memory, passes, lanes)
            }
        }
    }
}

/// Argon2id on the heap, with costs that it allows.
#[cfg(feature = "server")]
pub const fn on_the_heap(kib: u32, passes: u32, lanes: u32) -> Stretch {
    Stretch(Method::Argon2id([kib, passes, lanes]))
}

/// Argon2id's addresses depend on its input by design. That input is the OPRF's output, so they
/// help to test passwords for someone who has the server's key, or who poses as the server.
#[inline(always)]
fn showing_addresses(
    oprf_output: &Secret<64>,
    argon2id: impl FnOnce(&Secret<64>) -> Result<Secret<64>, Error>,
) -> Result<Secret<64>, Error> {
    let mut input = oprf_output.clone();
    declassify(input.expose_mut(), Public::StretchInput);
    let mut stretched = argon2id(&input)?;
    classify(stretched.expose_mut());
    Ok(stretched)
}

#[inline(never)]
fn on_the_stack_vartime<const KIB: usize, const PASSES: u32>(
    oprf_output: &Secret<64>,
) -> Result<Secret<64>, Error> {
    // It is never moved, so no optimisation level makes a second copy.
    let mut memory = [[0; 128]; KIB];
    showing_addresses(oprf_output, |input| Ok(one_lane_vartime(input, &mut memory, PASSES)))
}

/// Stretches with Argon2id in the given memory, for a host's presets.
#[cfg(feature = "server")]
pub fn argon2id_vartime(
    oprf_output: &Secret<64>,
    memory: &mut [Block],
    passes: u32,
    lanes: u32,
) -> Result<Secret<64>, Error> {
    let parameters = Params::new(memory.len() as u32, passes, lanes, Some(64));
    let argon2 =
        Argon2::new(Algorithm::Argon2id, Version::V0x13, parameters.or(Err(Error::Memory))?);
    showing_addresses(oprf_output, |input| {
        // As in RFC 9807, the salt is zero: the server's key for this user has done its job.
        let (salt, mut tag) = (&[0; 16], Secret::zero());
        let result =
            argon2.hash_password_into_with_memory(input.expose(), salt, tag.expose_mut(), memory);
        result.map(|()| tag).or(Err(Error::Memory))
    })
}
