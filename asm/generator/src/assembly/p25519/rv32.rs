//! Products column by column, through the stack. A square is a product, to save flash.

use super::curve::A24;
use crate::assembly::listing::Listing;
use crate::assembly::rv32::column;
use crate::assembly::rv32::columns::Columns;
use crate::assembly::rv32::columns::Word::{self, At, Constant};
use crate::assembly::rv32::frame::{Frame, REGISTERS, chain, transfer};

const N: usize = 8;
/// A whole element, beside t0 to t2.
const WORDS: &[&str] = REGISTERS.split_at(3 + N).0.split_at(3).1;
const NO_FRAME: Frame = Frame { words: 0, registers: 3 + N };

pub(super) fn routines() -> [(&'static str, Listing); 4] {
    [("add", add()), ("sub", sub()), ("mul", mul()), ("add_a24_times", add_a24_times())]
}

/// Stores `WORDS`, with t0, which is worth 2^256, and bit 255 folded in.
fn fold_top(s: &mut Listing) {
    s.comment("what lies from bit 255 up enters at the bottom, times 19");
    let top = WORDS[N - 1];
    emit!(s, "srli t1, {top}, 31");
    emit!(s, "slli {top}, {top}, 1");
    emit!(s, "srli {top}, {top}, 1");
    emit!(s, "add t0, t0, t0");
    emit!(s, "add t0, t0, t1");
    emit!(s, "li t1, 19");
    emit!(s, "mul t0, t0, t1");
    for word in WORDS {
        emit!(s, "add {word}, {word}, t0");
        if *word != top {
            emit!(s, "sltu t0, {word}, t0");
        }
    }
    transfer(s, "sw", WORDS, "a0", 0);
}

fn add() -> Listing {
    let mut s = NO_FRAME.enter("[a0] = [a1] + [a2]");
    chain(&mut s, "add", WORDS);
    fold_top(&mut s);
    NO_FRAME.leave(s)
}

fn sub() -> Listing {
    let mut s = NO_FRAME.enter("[a0] = [a1] - [a2]");
    chain(&mut s, "sub", WORDS);
    s.comment("a borrow is worth 38, and a second one cannot pass the lowest word");
    emit!(s, "li t2, 38");
    emit!(s, "mul t0, t0, t2");
    for (word, [borrow, next]) in WORDS.iter().zip([["t0", "t1"], ["t1", "t0"]].repeat(N / 2)) {
        emit!(s, "sltu {next}, {word}, {borrow}");
        emit!(s, "sub {word}, {word}, {borrow}");
    }
    emit!(s, "mul t0, t0, t2");
    emit!(s, "sub {0}, {0}, t0", WORDS[0]);
    transfer(&mut s, "sw", WORDS, "a0", 0);
    NO_FRAME.leave(s)
}

/// Returns `low + factor * high`.
fn fold(mut s: Listing, frame: &Frame, factor: u32, halves: fn(usize) -> [Word; 2]) -> Listing {
    s.comment(&format!("add {factor} times the high half"));
    let mut sum = Columns::default();
    for c in 0..N {
        let [low, high] = halves(c);
        sum.add(low);
        sum.multiply([[high, Constant(factor)]]);
        sum.finish(Some(c));
    }
    sum.finish(Some(N));
    sum.write(&mut s, &REGISTERS[..frame.registers]);
    transfer(&mut s, "lw", &[WORDS, &["t0"]].concat(), "sp", 0);
    fold_top(&mut s);
    frame.leave(s)
}

fn mul() -> Listing {
    let frame = Frame { words: 2 * N, registers: 17 };
    let mut s = frame.enter("[a0] = [a1] * [a2]");
    let mut sum = Columns::default();
    for c in 0..2 * N {
        sum.multiply(column(c, N));
        sum.finish(Some(c));
    }
    sum.write(&mut s, &REGISTERS[..frame.registers]);
    fold(s, &frame, 38, |c| [At("sp", c), At("sp", N + c)])
}

fn add_a24_times() -> Listing {
    let frame = Frame { words: N + 1, ..NO_FRAME };
    let s = frame.enter("[a0] = [a1] + (A + 2) / 4 * [a2]");
    fold(s, &frame, A24, |c| [At("a1", c), At("a2", c)])
}
