//! Sums and differences.

use super::machine::{Address, Base, Chain, Link, Machine, SCRATCH};
use crate::assembly::listing::Listing;

pub const RESULT: Address = Address(Base::Argument(0), 0);
pub const A: Address = Address(Base::Argument(1), 0);
pub const B: Address = Address(Base::Argument(2), 0);
pub const P: Address = Address(Base::Modulus, 0);

/// `target = target + link`.
pub fn update<M: Machine>(s: &mut Listing, target: Address, link: Link, words: usize) {
    M::chain(s, Chain { result: target, first: Some(target), link, words });
}

fn routine<M: Machine>(summary: &str, body: impl FnOnce(&mut Listing)) -> Listing {
    let mut s = Listing::new(summary);
    M::enter(&mut s, SCRATCH);
    body(&mut s);
    M::leave(&mut s, SCRATCH);
    s
}

fn add_p_if_borrowed<M: Machine>(s: &mut Listing, words: usize) {
    s.comment("add p if that borrowed");
    M::mask_from_borrow(s);
    update::<M>(s, RESULT, Link::AddIf(P), words);
}

pub fn add<M: Machine>(words: usize) -> Listing {
    routine::<M>("(r, a, b): r = a + b mod p, for a sum below 2p; r may be a or b", |s| {
        M::chain(s, Chain { result: RESULT, first: Some(A), link: Link::Add(B), words });
        s.comment("subtract p");
        update::<M>(s, RESULT, Link::Subtract(P), words);
        add_p_if_borrowed::<M>(s, words);
    })
}

pub fn sub<M: Machine>(words: usize) -> Listing {
    routine::<M>("(r, a, b): r = a - b mod p, for a and b below p; r may be a or b", |s| {
        M::chain(s, Chain { result: RESULT, first: Some(A), link: Link::Subtract(B), words });
        add_p_if_borrowed::<M>(s, words);
    })
}

pub fn accumulate<M: Machine>(words: usize) -> Listing {
    routine::<M>("(r, a): r += a, both of double length, for a sum that fits", |s| {
        update::<M>(s, RESULT, Link::Add(A), 2 * words);
    })
}
