//! Armv8-M Mainline with the DSP extension; a Cortex-M4 runs it too.
//!
//! Here an element is x · 2^544, and is almost reduced: below p + 2^482. Dividing by one word more
//! than p has leaves a product that small, and a sum's top word tells how often p must go into it.
//! So no routine passes over its result a second time.
//!
//! Instructions are ordered so that none waits for the one before it on an M33, and loads come in
//! runs, which an M4 overlaps if they are wide and aligned. There is no IT block: a skipped
//! instruction need not take the time of an executed one.

mod linear;
mod pass;
mod product;
mod reduction;

use num_bigint::BigUint;

use super::listing::Listing;

const N: usize = 16;
/// The bits of the Montgomery radix.
pub(super) const RADIX_BITS: usize = 32 * (N + 1);
pub(super) const REGISTERS: [&str; 14] =
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr"];

pub(super) fn routines(p: &BigUint) -> [(&'static str, Listing); 8] {
    let bound = p + (BigUint::from(1u8) << 482u32);
    assert!((&bound * &bound * 5u8).bits() <= 1024 && (&bound * 2u8).bits() <= 512);
    [
        ("add", linear::add(p)),
        ("sub", linear::sub(p)),
        ("assign_if", linear::assign_if()),
        ("swap_if", linear::swap_if()),
        ("mul", product::mul()),
        ("square", product::square()),
        ("dot", product::dot()),
        ("reduce", reduction::reduce(p)),
    ]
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

/// Puts a constant of `N` words after a routine's last instruction.
fn constant(s: &mut Listing, label: u32, name: &str, value: &BigUint) {
    s.comment(name);
    emit!(s, ".p2align 2");
    s.label(label);
    let words = value.to_u32_digits();
    assert_eq!(words.len(), N);
    words.iter().for_each(|word| emit!(s, ".word {word:#010x}"));
}
