//! Karatsuba's method, with differences so that the halves grow no longer. For halves a0, a1, b0
//! and b1, the middle term is a0·b0 + a1·b1 + (a0 − a1)(b1 − b0).
//!
//! Each level calls the next, which follows it in the same listing.

use super::linear::{A, B, RESULT, update};
use super::machine::{Address, Base, Chain, Flag, Link, Machine, SCRATCH};
use super::passes;
use crate::assembly::listing::Listing;

/// The product of the differences. The differences themselves wait in the result.
const MIDDLE: Address = Address(Base::Frame, SCRATCH);

pub fn product<M: Machine>(words: usize, levels: usize) -> Listing {
    let summary = "(r, a, b): r = a * b, of double length; r is apart from a and b";
    nest::<M>(summary, words, levels, passes::product::<M>, |s, half, next| {
        distance::<M>(s, RESULT, [A, A.plus(half)], half, Some(Flag::SaveSign));
        distance::<M>(s, RESULT.plus(half), [B.plus(half), B], half, Some(Flag::FlipSign));
        M::call(s, next, &[MIDDLE, RESULT, RESULT.plus(half)]);
        M::call(s, next, &[RESULT, A, B]);
        M::call(s, next, &[RESULT.plus(2 * half), A.plus(half), B.plus(half)]);
        s.comment("the middle term, with its top word");
        M::flag(s, Flag::MaskFromSign);
        M::flag(s, Flag::TopFromMask);
        M::chain(s, middle(Link::AddSigned(MIDDLE), half));
        M::flag(s, Flag::AddCarryToTop);
    })
}

pub fn square<M: Machine>(words: usize, levels: usize) -> Listing {
    let summary = "(r, a): r = a^2, of double length; r is apart from a";
    nest::<M>(summary, words, levels, passes::square::<M>, |s, half, next| {
        distance::<M>(s, RESULT, [A, A.plus(half)], half, None);
        M::call(s, next, &[MIDDLE, RESULT]);
        M::call(s, next, &[RESULT, A]);
        M::call(s, next, &[RESULT.plus(2 * half), A.plus(half)]);
        s.comment("the middle term, with its top word");
        M::chain(s, middle(Link::Subtract(MIDDLE), half));
        M::flag(s, Flag::MaskFromBorrow);
        M::flag(s, Flag::TopFromMask);
    })
}

/// Puts the low product, with `link` applied to it, in the middle term's place.
fn middle(link: Link, half: usize) -> Chain {
    Chain { result: MIDDLE, first: Some(RESULT), link, words: 2 * half }
}

/// `begin` leaves the outer products in the result, and the middle term but for the high one.
fn nest<M: Machine>(
    summary: &str,
    words: usize,
    levels: usize,
    schoolbook: fn(&mut Listing, usize),
    begin: impl Fn(&mut Listing, usize, u32),
) -> Listing {
    let mut s = Listing::new(summary);
    for level in 0..levels {
        let (half, next) = (words >> (level + 1), 20 + level as u32);
        M::enter(&mut s, SCRATCH + 2 * half);
        begin(&mut s, half, next);
        update::<M>(&mut s, MIDDLE, Link::Add(RESULT.plus(2 * half)), 2 * half);
        M::flag(&mut s, Flag::AddCarryToTop);
        s.comment("add it between the other two");
        update::<M>(&mut s, RESULT.plus(half), Link::Add(MIDDLE), 2 * half);
        M::flag(&mut s, Flag::AddCarryToTop);
        update::<M>(&mut s, RESULT.plus(3 * half), Link::AddTop, half);
        M::leave(&mut s, SCRATCH + 2 * half);
        s.comment(&format!("the same for {half} words"));
        s.label(next);
    }
    schoolbook(&mut s, words >> levels);
    s
}

/// `result = |x − y|`. `sign` takes note of whether the difference was negative.
fn distance<M: Machine>(
    s: &mut Listing,
    result: Address,
    [x, y]: [Address; 2],
    words: usize,
    sign: Option<Flag>,
) {
    s.comment("the distance between two halves");
    M::chain(s, Chain { result, first: Some(x), link: Link::Subtract(y), words });
    M::flag(s, Flag::MaskFromBorrow);
    sign.into_iter().for_each(|flag| M::flag(s, flag));
    M::chain(s, Chain { result, first: None, link: Link::AddSigned(result), words });
}
