//! The field of CSIDH-1024.

#[rustfmt::skip]
mod constants;

#[cfg(velu_large_assembly)]
use crate::montgomery::large::Assembly;
#[cfg(not(velu_large_assembly))]
use crate::montgomery::portable::Portable as Assembly;

/// p = 4 · 3 · 5 ⋯ 733 · 983 − 1.
#[derive(Clone, Copy)]
pub struct P1024;

prime!(P1024, bits: 1024, assembly: Assembly);
#[cfg(velu_large_assembly)]
kernels!(P1024);
