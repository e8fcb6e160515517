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
mod words;

use num_bigint::BigUint;

use super::listing::Listing;

/// The bits of the Montgomery radix.
pub(super) const RADIX_BITS: usize = 32 * (words::N + 1);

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
