//! Arithmetic in F(p²), for p = 2^127 − 1 and i² = −1. Each coordinate is from 0 to p inclusive.
//!
//! A coordinate of a product is a sum of two products, with one reduction; p − x is x with its
//! bits flipped. A square is (re + im)(re − im) + 2·re·im·i, whose sums are left unreduced. Either
//! way, what is reduced is at most 2p².

mod aarch64;
mod armv8m;
mod x86_64;

use super::listing::special;
use super::no_fpu;
use crate::files::File;

pub(super) fn files() -> Vec<File> {
    [
        special("p127/x86_64", x86_64::routines()),
        special("p127/aarch64", aarch64::routines()),
        special("p127/armv8m", armv8m::routines()),
        special(
            "p127/armv8m_no_fpu",
            armv8m::routines().map(|(name, s)| (name, no_fpu::rewrite(s))),
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}
