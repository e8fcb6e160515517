//! Arithmetic modulo 2^255 − 19. An element is any 256-bit integer, and 2^256 counts as 38.
//!
//! A product's high half is folded into its low half. Whatever that leaves from bit 255 up then
//! enters at the bottom, times 19, and cannot overflow again.

mod aarch64;
mod armv8m;
mod avx2;
mod curve;
mod rv32;
mod x86_64;

use super::listing::special;
use super::no_fpu;
use crate::files::File;

pub(super) fn files() -> Vec<File> {
    [
        special("p25519/x86_64", x86_64::routines()),
        special("p25519/x86_64", [("ladder", avx2::ladder())]),
        special("p25519/aarch64", aarch64::routines()),
        special("p25519/armv8m", armv8m::routines()),
        special(
            "p25519/armv8m_no_fpu",
            armv8m::routines().map(|(name, s)| (name, no_fpu::rewrite(s))),
        ),
        special("p25519/rv32", rv32::routines()),
    ]
    .into_iter()
    .flatten()
    .collect()
}
