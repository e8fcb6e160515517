//! Templates for inline assembly, so that a chain's step is straight-line code without calls.
//!
//! One operand of a product is in registers, because MULX takes a third issue slot to read memory.

use crate::assembly::listing::Listing;
use crate::assembly::x86_64::at;

type Coordinate<'a> = [&'a str; 2];

const R: [Coordinate; 2] = [["{r0}", "{r1}"], ["{r2}", "{r3}"]];
const B: [Coordinate; 2] = [["{b0}", "{b1}"], ["{b2}", "{b3}"]];
/// The upper half of a coordinate that is yet to be reduced, and the halves of one word product.
const UPPER: Coordinate = ["{t0}", "{t1}"];
const HALVES: Coordinate = ["{t2}", "{t3}"];
const ADD: [&str; 2] = ["add", "adc"];
const SUB: [&str; 2] = ["sub", "sbb"];

pub(super) fn routines() -> [(&'static str, Listing); 4] {
    [
        ("add", additive("r += b", ADD)),
        ("sub", additive("r -= b", SUB)),
        ("mul", mul()),
        ("square", square()),
    ]
}

/// Moves bit 127 to bit 0, since 2^127 is 1: added after a sum, and subtracted after a difference.
fn wrap(s: &mut Listing, op: &str, t: Coordinate) {
    emit!(s, "btr {}, 63", t[1]);
    s.chain([op; 2], &t, &["0"; 2]);
}

fn additive(summary: &str, ops: [&str; 2]) -> Listing {
    let mut s = Listing::new(summary);
    for (r, b) in R.into_iter().zip(B) {
        s.chain(ops, &r, &b);
        wrap(&mut s, ops[1], r);
    }
    s
}

/// Reduces the four words of `t` and `UPPER` modulo p, into `t`.
fn reduce(s: &mut Listing, t: Coordinate) {
    emit!(s, "btr {}, 63", t[1]);
    s.chain(["adc"; 2], &UPPER, &UPPER);
    emit!(s, "btr {}, 63", UPPER[1]);
    s.chain(["adc"; 2], &t, &UPPER);
    wrap(s, "adc", t);
}

fn mulx(s: &mut Listing, [low, high]: Coordinate, operand: &str) {
    emit!(s, "mulx {high}, {low}, {operand}");
}

/// Adds two words to the middle of `t` and `UPPER`.
fn add_middle(s: &mut Listing, t: Coordinate, [low, high]: Coordinate) {
    s.chain(ADD, &[t[1], UPPER[0], UPPER[1]], &[low, high, "0"]);
}

/// Puts `x * y` in `t` and `UPPER`. Unless one is `wide`, with 128 bits, the sum of the two middle
/// products fits two words. `x` may be `UPPER`.
fn product(s: &mut Listing, t: Coordinate, x: Coordinate, y: Coordinate, wide: bool) {
    let ([low, high], middle) = (HALVES, [t[1], UPPER[0]]);
    emit!(s, "mov rdx, {}", x[0]);
    mulx(s, middle, y[1]);
    mulx(s, [t[0], high], y[0]);
    emit!(s, "mov rdx, {}", x[1]);
    if !wide {
        mulx(s, [low, UPPER[1]], y[0]);
        s.chain(ADD, &middle, &[low, UPPER[1]]);
    }
    mulx(s, [low, UPPER[1]], y[1]);
    add_middle(s, t, [high, low]);
    if wide {
        mulx(s, HALVES, y[0]);
        add_middle(s, t, HALVES);
    }
}

/// Adds `x * y` to `t` and `UPPER`.
fn add_product(s: &mut Listing, t: Coordinate, x: Coordinate, y: Coordinate) {
    emit!(s, "mov rdx, {}", x[0]);
    mulx(s, HALVES, y[1]);
    add_middle(s, t, HALVES);
    mulx(s, HALVES, y[0]);
    s.chain(ADD, &t, &HALVES);
    emit!(s, "mov rdx, {}", x[1]);
    mulx(s, HALVES, y[1]);
    s.chain(["adc"; 2], &UPPER, &HALVES);
    mulx(s, HALVES, y[0]);
    add_middle(s, t, HALVES);
}

fn mul() -> Listing {
    let mut s = Listing::new("r = [a] * b");
    let words = [0, 1, 2, 3].map(|word| at("{a}", word));
    let [re, im] = [0, 2].map(|i| [&*words[i], &*words[i + 1]]);
    s.comment("re * im + im * re");
    product(&mut s, R[1], re, B[1], false);
    add_product(&mut s, R[1], im, B[0]);
    reduce(&mut s, R[1]);
    s.comment("re * re + im * -im");
    B[1].iter().for_each(|word| emit!(s, "not {word}"));
    emit!(s, "btr {}, 63", B[1][1]);
    product(&mut s, R[0], re, B[0], false);
    add_product(&mut s, R[0], im, B[1]);
    reduce(&mut s, R[0]);
    s
}

fn square() -> Listing {
    let mut s = Listing::new("r = b^2, which leaves {a} alone");
    let ([re, im], sum, difference) = (B, UPPER, R[1]);
    s.comment("(re + im) * (re - im)");
    for (words, ops) in [(sum, ADD), (difference, SUB)] {
        s.chain(["mov"; 2], &words, &re);
        s.chain(ops, &words, &im);
    }
    wrap(&mut s, "sbb", difference);
    product(&mut s, R[0], sum, difference, true);
    reduce(&mut s, R[0]);
    s.comment("re * 2 im");
    s.chain(ADD, &im, &im);
    product(&mut s, R[1], re, im, true);
    reduce(&mut s, R[1]);
    s
}
