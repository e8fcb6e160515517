//! The field of CSIDH-2048.

#[rustfmt::skip]
mod constants;

#[cfg(velu_large_assembly)]
use crate::montgomery::large::Assembly;
#[cfg(not(velu_large_assembly))]
use crate::montgomery::portable::Portable as Assembly;

/// p = 4 · 3 · 7 · 11 ⋯ 1459 · 3413 − 1.
#[derive(Clone, Copy)]
pub struct P2048;

prime!(P2048, bits: 2048, assembly: Assembly);
#[cfg(velu_large_assembly)]
kernels!(P2048);
