//! One level of Karatsuba's method, with differences so that the halves grow no longer. For halves
//! a0, a1, b0 and b1, the middle term is a0·b0 + a1·b1 + (a0 − a1)(b1 − b0).

use super::linear::{A, B, RESULT, update};
use super::machine::{Address, Base, Chain, Link, Machine, SCRATCH};
use super::passes;
use crate::assembly::listing::Listing;

/// The product of the differences. The differences themselves wait in the result.
const MIDDLE: Address = Address(Base::Frame, SCRATCH);

/// The label of the product of halves, which follows in the same listing.
const HALVES: u32 = 20;

/// A step on the mask or the top. One that reads a carry comes straight after its chain.
#[derive(Clone, Copy)]
pub enum Flag {
    /// The frame's sign becomes the mask.
    SaveSign,
    /// The frame's sign is negated if the mask is set.
    FlipSign,
    /// The mask becomes the frame's sign. The top becomes −1 if that is set, and otherwise 0.
    LoadSign,
    AddCarryToTop,
}

pub trait Karatsuba: Machine {
    /// Calls the routine at a later label.
    fn call(s: &mut Listing, label: u32, arguments: [Address; 3]);
    fn flag(s: &mut Listing, flag: Flag);
}

pub fn product<M: Karatsuba>(s: &mut Listing, words: usize) {
    let half = words / 2;
    M::enter(s, SCRATCH + words);
    distance::<M>(s, RESULT, [A, A.plus(half)], half, Flag::SaveSign);
    distance::<M>(s, RESULT.plus(half), [B.plus(half), B], half, Flag::FlipSign);
    M::call(s, HALVES, [MIDDLE, RESULT, RESULT.plus(half)]);
    M::call(s, HALVES, [RESULT, A, B]);
    M::call(s, HALVES, [RESULT.plus(words), A.plus(half), B.plus(half)]);
    s.comment("the middle term, with its top word");
    M::flag(s, Flag::LoadSign);
    M::chain(
        s,
        Chain { result: MIDDLE, first: Some(RESULT), link: Link::AddSigned(MIDDLE), words },
    );
    M::flag(s, Flag::AddCarryToTop);
    update::<M>(s, MIDDLE, Link::Add(RESULT.plus(words)), words);
    M::flag(s, Flag::AddCarryToTop);
    s.comment("add it between the other two");
    update::<M>(s, RESULT.plus(half), Link::Add(MIDDLE), words);
    M::flag(s, Flag::AddCarryToTop);
    update::<M>(s, RESULT.plus(3 * half), Link::AddTop, half);
    M::leave(s, SCRATCH + words);
    s.comment(&format!("the same for {half} words"));
    s.label(HALVES);
    passes::product::<M>(s, half);
}

/// `result = |x − y|`. `sign` takes note of whether the difference was negative.
fn distance<M: Karatsuba>(
    s: &mut Listing,
    result: Address,
    [x, y]: [Address; 2],
    words: usize,
    sign: Flag,
) {
    s.comment("the distance between two halves");
    M::chain(s, Chain { result, first: Some(x), link: Link::Subtract(y), words });
    M::mask_from_borrow(s);
    M::flag(s, sign);
    M::chain(s, Chain { result, first: None, link: Link::AddSigned(result), words });
}
