//! What the routines need from an architecture: three operations on words in memory.

use crate::assembly::listing::Listing;

/// The words in an element.
pub(super) const N: usize = 12;
/// The words in the stack frame: a double-length product, then a times the upper half of b.
pub(super) const FRAME: usize = 2 * N + 3 * N / 2;

/// The address from which a run of words is counted.
#[derive(Clone, Copy)]
pub(super) enum Base {
    Result,
    A,
    B,
    Frame,
    /// p, then p + 1 without its low zeros.
    Constants,
}

/// A run of words: its base, and its first word there.
pub(super) type Place = (Base, usize);

#[derive(Clone, Copy)]
pub(super) enum Op {
    Add,
    Sub,
}

pub(super) trait Machine {
    fn enter(s: &mut Listing);
    fn leave(s: &mut Listing);
    /// One word of a carry chain: `out = a op b`, where a missing `b` is zero.
    fn link(s: &mut Listing, op: Op, first: bool, out: Place, a: Place, b: Option<Place>);
    /// One word of the result: `then` if the last chain overflowed, and otherwise `or`.
    fn select(s: &mut Listing, after: Op, out: Place, then: Place, or: Place);
    /// `out = start + streamed * held`, where `streamed` has `N` words and the others `width`.
    /// A row writes its lowest word before the next row reads its word of `streamed`.
    fn pass(
        s: &mut Listing,
        out: Place,
        start: Option<Place>,
        streamed: Place,
        held: Place,
        width: usize,
    );
}

/// The place `i` words further on.
pub(super) fn word((base, start): Place, i: usize) -> Place {
    (base, start + i)
}
