//! Schoolbook products and squares, and Montgomery's reduction.

use super::linear::{A, B, P, RESULT};
use super::machine::{Address, Base, Machine, PASS_COUNTER, Pointer, ROW_COUNTER, Row, SCRATCH};
use crate::assembly::listing::Listing;

/// The width of the first pass over `words`, and how many of full width follow it.
fn widths<M: Machine>(words: usize) -> (usize, usize) {
    let later = (words - 1) / M::WIDTH;
    (words - later * M::WIDTH, later)
}

/// Takes `count` rows from `first` on, each a word further, and then stores the window.
fn finish_pass<M: Machine>(s: &mut Listing, first: Row, count: usize, repeated: bool) {
    let rows = |s: &mut Listing, count: usize| {
        for j in 0..count {
            let (streamed, finished) = (first.streamed + j, first.finished + j);
            M::row(s, Row { streamed, finished, addend: first.addend.map(|at| at + j), ..first });
        }
    };
    let (in_loop, mut left) = (M::rows_in_loop(count, repeated), count);
    if count >= 2 * in_loop {
        M::repeat(s, ROW_COUNTER, count / in_loop, |s| {
            rows(s, in_loop);
            M::advance(s, Pointer::Columns, in_loop);
            M::advance(s, Pointer::Streamed, in_loop);
        });
        left %= in_loop;
    }
    rows(s, left);
    M::store_window(s, first.width, first.finished + left);
}

fn repeat_pass<M: Machine>(s: &mut Listing, times: usize, pass: impl FnOnce(&mut Listing)) {
    match times {
        0 => {}
        1 => pass(s),
        _ => M::repeat(s, PASS_COUNTER, times, pass),
    }
}

pub fn product<M: Machine>(s: &mut Listing, words: usize) {
    let pass = |s: &mut Listing, width: usize, is_later: bool| {
        s.comment(&format!("a pass with {width} words of a"));
        M::hold(s, A, width);
        M::point(s, Pointer::Columns, RESULT);
        M::point(s, Pointer::Streamed, B);
        (0..2).for_each(|argument| M::advance_argument(s, argument, width));
        M::clear_window(s, width);
        let first = Row { width, streamed: 0, addend: is_later.then_some(0), finished: 0 };
        finish_pass::<M>(s, first, words, is_later);
    };
    let (width, later) = widths::<M>(words);
    M::enter(s, SCRATCH);
    pass(s, width, false);
    repeat_pass::<M>(s, later, |s| pass(s, M::WIDTH, true));
    M::leave(s, SCRATCH);
}

/// The product of each pair of different words, then twice that with the squares.
pub fn square<M: Machine>(s: &mut Listing, words: usize) {
    let (mut start, mut width) = (0, widths::<M>(words).0);
    M::enter(s, SCRATCH);
    while start < words {
        s.comment(&format!("a[{start}..{}] times the words above each", start + width));
        M::hold(s, A.plus(start), width);
        M::point(s, Pointer::Columns, RESULT.plus(2 * start));
        M::point(s, Pointer::Streamed, A.plus(start));
        M::clear_window(s, width);
        if start == 0 {
            M::store_window(s, 1, 0);
        }
        let row = |j| Row { width: j, streamed: j, addend: (start > 0).then_some(j), finished: j };
        (1..width).for_each(|j| M::row(s, row(j)));
        finish_pass::<M>(s, row(width), words - start - width, false);
        (start, width) = (start + width, M::WIDTH);
    }
    s.comment("double those, and add the squares");
    M::point(s, Pointer::Columns, RESULT);
    M::point(s, Pointer::Streamed, A);
    M::add_squares(s, words);
    M::leave(s, SCRATCH);
}

/// Each pass adds the multiple of p that clears the lowest words, and stores the rest that much lower.
pub fn divide<M: Machine>(words: usize) -> Listing {
    let pass = |s: &mut Listing, width: usize| {
        s.comment(&format!("find the multiple of p that clears {width} words"));
        M::hold(s, P, width);
        M::point(s, Pointer::Columns, RESULT);
        M::load_window(s, width);
        M::clearing_rows(s, width, words);
        s.comment("hold that multiple, and stream the rest of p");
        M::hold(s, Address(Base::Frame, SCRATCH), width);
        M::point(s, Pointer::Streamed, P.plus(width));
        let first = Row { width, streamed: 0, addend: Some(width), finished: 0 };
        finish_pass::<M>(s, first, words - width, width == M::WIDTH);
    };
    let bits = words * M::WORD_BITS;
    let mut s = Listing::new(&format!("(r): r = r / 2^{bits} mod p, at most p, for any r"));
    M::enter(&mut s, SCRATCH + M::WIDTH);
    repeat_pass::<M>(&mut s, words / M::WIDTH, |s| pass(s, M::WIDTH));
    if !words.is_multiple_of(M::WIDTH) {
        pass(&mut s, words % M::WIDTH);
    }
    M::leave(&mut s, SCRATCH + M::WIDTH);
    s
}
