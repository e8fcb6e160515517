//! Montgomery's reduction of the frame's product by seventeen words, with no subtraction after it.
//!
//! The lowest twelve are folded: a word is dropped, and added back one column up, times 1/2^32
//! modulo p. That needs no multiplication to find its multiplier. The last five add multiples of p
//! as usual, and bring the result below p + 2^482.

use num_bigint::BigUint;

use super::pass::{COPY, Pass, RESULT, frame, load, store};
use super::product;
use super::words::{N, constant};
use crate::assembly::listing::Listing;
use crate::assembly::thumb::{at, list};

const FOLDED: usize = 6;
const CLEARED: usize = N + 1 - 2 * FOLDED;
const RECIPROCAL: u32 = 8;
const P: u32 = 9;
/// Where the second fold's top word waits. It and the first of the last pass share a column.
const SPILL: usize = COPY;

fn literal(label: u32, word: usize) -> String {
    format!("{label}f + {}", 4 * word)
}

fn fold(s: &mut Listing, start: usize) {
    s.comment(&format!("fold columns {start}..{} into the next", start + FOLDED));
    let mut pass = Pass::new(FOLDED);
    load(s, pass.held, |i| literal(RECIPROCAL, i));
    emit!(s, "ldr.w {}, {}", pass.streamed, frame(start));
    load(s, &pass.window, |i| frame(start + 1 + i));
    for column in start + 1..=start + FOLDED {
        pass.take_carry(s, None);
        pass.row(s, Some(frame(column)));
        (pass.streamed, pass.carry) = (pass.carry, pass.streamed);
    }
    s.comment("hold those words, and stream the rest of 1/2^32");
    match start {
        0 => emit!(s, "ldm.w sp, {}", list(pass.held)),
        _ => load(s, pass.held, |i| frame(start + i)),
    }
    for j in FOLDED..N {
        emit!(s, "ldr.w {}, {}", pass.streamed, literal(RECIPROCAL, j));
        pass.take_carry(s, Some(start + 1 + j));
        pass.row(s, Some(frame(start + 1 + j)));
    }
    if start == 0 {
        return pass.merge(s, N + 1, FOLDED, true);
    }
    pass.merge(s, start + N + 1, FOLDED - 1, false);
    // It is below 2^31, as the constant's top word is.
    let top = pass.window[FOLDED - 1];
    emit!(s, "adc {top}, {top}, #0");
    emit!(s, "str.w {top}, {}", frame(SPILL));
}

fn clear(s: &mut Listing) {
    let (start, mut pass) = (2 * FOLDED, Pass::new(CLEARED));
    s.comment(&format!("find the multiple of p that clears columns {start}..{}", N + 1));
    emit!(s, "ldr.w r1, {}", frame(RESULT));
    emit!(s, "ldr.w r2, {}", literal(P, N));
    load(s, &pass.window, |i| frame(start + i));
    load(s, pass.held, |i| literal(P, i));
    pass.take_carry(s, None);
    for column in start..=N {
        emit!(s, "mul {}, r2, {}", pass.streamed, pass.window[0]);
        emit!(s, "str.w {}, {}", pass.streamed, frame(column));
        // The finished column is zero, which is what the next row's carry must be.
        pass.row(s, None);
    }
    s.comment("hold that multiple, and stream the rest of p");
    load(s, pass.held, |i| frame(start + i));
    for j in CLEARED..N {
        emit!(s, "ldr.w {}, {}", pass.streamed, literal(P, j));
        pass.take_carry(s, Some(start + j));
        pass.row(s, Some(at("r1", j - CLEARED)));
    }
    s.comment("add the product's top words, and the fold's");
    let (below, top) = (&pass.window[..CLEARED - 1], pass.window[CLEARED - 1]);
    emit!(s, "mov.w r2, #1");
    load(s, &pass.held[..below.len()], |i| frame(start + N + i));
    pass.take_carry(s, Some(SPILL));
    for (column, word) in below.iter().zip(pass.held) {
        emit!(s, "umaal {column}, {}, r2, {word}", pass.carry);
    }
    store(s, below, |i| at("r1", N - CLEARED + i));
    emit!(s, "add.w {top}, {top}, {}", pass.carry);
    emit!(s, "str.w {top}, {}", at("r1", N - 1));
}

pub fn reduce(p: &BigUint) -> Listing {
    let mut s = Listing::new("the end of mul, square and dot, which have made its frame");
    fold(&mut s, 0);
    fold(&mut s, FOLDED);
    clear(&mut s);
    product::leave(&mut s);

    let word = BigUint::from(1u64 << 32);
    constant(&mut s, RECIPROCAL, "1/2^32 modulo p", &word.modinv(p).expect("p is odd"));
    constant(&mut s, P, "p, then -1/p modulo 2^32", p);
    emit!(s, ".word {:#010x}", &word - p.modinv(&word).expect("p is odd"));
    s
}
