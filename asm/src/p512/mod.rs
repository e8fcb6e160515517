//! The field of CSIDH-512.

#[cfg(velu_assembly)]
mod assembly;
#[rustfmt::skip]
mod constants;
mod prime;

#[cfg(velu_assembly)]
use assembly::Assembly;
pub use prime::P512;

#[cfg(not(velu_assembly))]
use crate::montgomery::portable::Portable as Assembly;

prime!(P512, bits: 512, assembly: Assembly);
