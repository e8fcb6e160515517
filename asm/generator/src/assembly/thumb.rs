//! What the Cortex-M listings share.

use super::listing::Listing;

pub(super) const REGISTERS: [&str; 14] =
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr"];

pub(super) fn at(base: &str, word: usize) -> String {
    format!("[{base}, #{}]", 4 * word)
}

pub(super) fn list(registers: &[&str]) -> String {
    format!("{{{}}}", registers.join(", "))
}

/// Reads floating-point registers, in pairs where they are neighbours.
pub(super) fn fetch(s: &mut Listing, registers: &[&str], sources: &[usize]) {
    for (registers, sources) in registers.chunks(2).zip(sources.chunks(2)) {
        match *sources {
            [a, b] if b == a + 1 => emit!(s, "vmov {}, s{a}, s{b}", registers.join(", ")),
            _ => (registers.iter().zip(sources)).for_each(|(r, a)| emit!(s, "vmov {r}, s{a}")),
        }
    }
}

pub(super) fn span(start: usize, length: usize) -> Vec<usize> {
    (start..start + length).collect()
}
