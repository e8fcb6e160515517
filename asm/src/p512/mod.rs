//! The field of CSIDH-512.

#[cfg(velu_assembly)]
mod assembly;
#[rustfmt::skip]
mod constants;

#[cfg(velu_assembly)]
use assembly::Assembly;

#[cfg(not(velu_assembly))]
use crate::montgomery::portable::Portable as Assembly;

/// p = 4 · 3 · 5 ⋯ 373 · 587 − 1.
#[derive(Clone, Copy)]
pub struct P512;

prime!(P512, bits: 512, assembly: Assembly);
