//! RV32IMC. The long routines are written once, for the sake of small caches: `mul` and `dot` call
//! `product`, and with `square` they end in `reduce`. All five share one frame.
//!
//! Constants are immediates, so the code may lie in memory that cannot be read as data.

pub(super) mod columns;
pub(super) mod frame;

use columns::Word::{At, Constant};
use columns::{Columns, Product};
use frame::{Frame, REGISTERS, chain, transfer};
use num_bigint::BigUint;

use super::constants::minus_inverse;
use super::listing::Listing;

const N: usize = 16;

// The frame, in words: a double-length product, the result's address, ra, and six for the routine.
const RESULT: usize = 2 * N;
const RETURN: usize = RESULT + 1;
const SPARE: usize = RESULT + 2;
const FRAME: Frame = Frame { words: SPARE + 6, registers: REGISTERS.len() };

/// A whole element, beside t0 to t2.
const WORDS: &[&str] = REGISTERS.split_at(3 + N).0.split_at(3).1;
const SUM_FRAME: Frame = Frame { words: 0, registers: 3 + N };

pub(super) fn routines(modulus: &BigUint) -> [(&'static str, Listing); 7] {
    let p = modulus.to_u32_digits();
    // So a word of p, or of its complement, can take in a carry without giving one.
    assert!(p.iter().all(|&word| word != 0 && word != u32::MAX));
    [
        ("add", add(&p)),
        ("sub", sub(&p)),
        ("mul", mul()),
        ("square", square()),
        ("dot", dot(&p)),
        ("product", product()),
        ("reduce", reduce(&p, minus_inverse(modulus) as u32)),
    ]
}

/// The products in one column of `[a1] * [a2]`, for operands of `n` words.
pub(super) fn column(c: usize, n: usize) -> impl Iterator<Item = Product> {
    (c.saturating_sub(n - 1)..n.min(c + 1)).map(move |i| [At("a1", i), At("a2", c - i)])
}

/// Adds constants to `WORDS`, each masked with `mask` if there is one. It leaves the carry in t0.
fn add_constant(s: &mut Listing, constants: impl Iterator<Item = u32>, mask: Option<&str>) {
    for (i, (word, constant)) in WORDS.iter().zip(constants).enumerate() {
        Constant(constant).load(s, "t1");
        if let Some(mask) = mask {
            emit!(s, "and t1, t1, {mask}");
        }
        if i > 0 {
            emit!(s, "add t1, t1, t0");
        }
        emit!(s, "add {word}, {word}, t1");
        emit!(s, "sltu t0, {word}, t1");
    }
}

fn subtract_p_once(s: &mut Listing, p: &[u32]) {
    s.comment("subtract p, and add it back if that borrowed");
    add_constant(s, (0..N).map(|i| !p[i] + u32::from(i == 0)), None);
    emit!(s, "addi t2, t0, -1");
    add_constant(s, p.iter().copied(), Some("t2"));
}

fn add(p: &[u32]) -> Listing {
    let mut s = SUM_FRAME.enter("[a0] = [a1] + [a2] mod p");
    chain(&mut s, "add", WORDS);
    subtract_p_once(&mut s, p);
    transfer(&mut s, "sw", WORDS, "a0", 0);
    SUM_FRAME.leave(s)
}

fn sub(p: &[u32]) -> Listing {
    let mut s = SUM_FRAME.enter("[a0] = [a1] - [a2] mod p");
    chain(&mut s, "sub", WORDS);
    s.comment("add p if that borrowed");
    emit!(s, "neg t2, t0");
    add_constant(&mut s, p.iter().copied(), Some("t2"));
    transfer(&mut s, "sw", WORDS, "a0", 0);
    SUM_FRAME.leave(s)
}

fn enter(summary: &str) -> Listing {
    let mut s = FRAME.enter(summary);
    transfer(&mut s, "sw", &["a0", "ra"], "sp", RESULT);
    s
}

/// The registers that a sum may use once the frame is made, and these too.
fn registers(more: &[&'static str]) -> Vec<&'static str> {
    [&REGISTERS[..], &["a0"], more].concat()
}

fn product() -> Listing {
    let mut s = Listing::new("adds [a1] * [a2] to the caller's frame, and keeps only a1 and a2");
    let mut sum = Columns::default();
    for c in 0..2 * N {
        sum.add(At("sp", c));
        sum.multiply(column(c, N));
        sum.finish(Some(c));
    }
    sum.write(&mut s, &registers(&[]));
    emit!(s, "ret");
    s
}

fn reduce(p: &[u32], minus_inverse: u32) -> Listing {
    let mut s = Listing::new("reduces the frame's product, whose high half is below p, and leaves");
    let mut sum = Columns::default();
    // Each word of the low half gives way to the multiple of p that clears it.
    let term = |i: usize, j: usize| [At("sp", i), Constant(p[j])];
    for c in 0..2 * N {
        sum.add(At("sp", c));
        sum.multiply((c.saturating_sub(N - 1)..c.min(N)).map(|i| term(i, c - i)));
        if c < N {
            sum.multiple(minus_inverse, c);
            sum.multiply([term(c, 0)]);
        }
        sum.finish((c >= N).then_some(c));
    }
    sum.write(&mut s, &registers(&["a1", "a2", "ra"]));
    transfer(&mut s, "lw", WORDS, "sp", N);
    subtract_p_once(&mut s, p);
    emit!(s, "lw a0, {}(sp)", 4 * RESULT);
    emit!(s, "lw ra, {}(sp)", 4 * RETURN);
    transfer(&mut s, "sw", WORDS, "a0", 0);
    FRAME.leave(s)
}

fn clear(s: &mut Listing) {
    transfer(s, "sw", &["zero"; 2 * N], "sp", 0);
}

fn mul() -> Listing {
    let mut s = enter("[a0] = [a1] * [a2] / 2^512 mod p; the result may overwrite an operand");
    clear(&mut s);
    emit!(s, "call {{product}}");
    emit!(s, "tail {{reduce}}");
    s
}

/// Each word is multiplied by itself and by twice the words above it, of which the lowest takes in
/// no bit from below.
fn square() -> Listing {
    let mut s = enter("[a0] = [a1]^2 / 2^512 mod p");
    // No column is stored over one of these before its last use.
    let doubled = |j: usize| N + j;
    let alone = |j: usize| if j < 10 { 2 * j - 1 } else { SPARE + j - 10 };
    s.comment("double the words; the top bit is free");
    for j in 1..N {
        emit!(s, "lw t0, {}(a1)", 4 * j);
        emit!(s, "add t1, t0, t0");
        emit!(s, "sw t1, {}(sp)", 4 * alone(j));
        if j > 1 {
            emit!(s, "or t1, t1, t2");
            emit!(s, "sw t1, {}(sp)", 4 * doubled(j));
        }
        emit!(s, "srli t2, t0, 31");
    }
    let mut sum = Columns::default();
    for c in 0..2 * N {
        let other = |i: usize| match c - 2 * i {
            0 => At("a1", i),
            1 => At("sp", alone(i + 1)),
            _ => At("sp", doubled(c - i)),
        };
        sum.multiply((c.saturating_sub(N - 1)..=c / 2).map(|i| [At("a1", i), other(i)]));
        sum.finish(Some(c));
    }
    sum.write(&mut s, &registers(&["a2", "ra"]));
    emit!(s, "tail {{reduce}}");
    s
}

fn dot(p: &[u32]) -> Listing {
    let mut s = enter("[a0] = the sum of [a1][k] * [a2][k] / 2^512 mod p, for k below a3");
    clear(&mut s);
    emit!(s, "sw a3, {}(sp)", 4 * (SPARE + 1));
    s.label(2);
    emit!(s, "sw a3, {}(sp)", 4 * SPARE);
    emit!(s, "call {{product}}");
    emit!(s, "addi a1, a1, {}", 4 * N);
    emit!(s, "addi a2, a2, {}", 4 * N);
    emit!(s, "lw a3, {}(sp)", 4 * SPARE);
    emit!(s, "addi a3, a3, -1");
    emit!(s, "bnez a3, 2b");

    s.comment("the high half is below 2p, or below p for up to two terms");
    emit!(s, "lw a3, {}(sp)", 4 * (SPARE + 1));
    emit!(s, "sltiu a3, a3, 3");
    emit!(s, "bnez a3, 3f");
    transfer(&mut s, "lw", WORDS, "sp", N);
    subtract_p_once(&mut s, p);
    transfer(&mut s, "sw", WORDS, "sp", N);
    s.label(3);
    emit!(s, "tail {{reduce}}");
    s
}
