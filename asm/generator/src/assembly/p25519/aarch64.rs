//! Leaf functions that use only the registers which a caller expects to lose.

use super::curve::A24;
use crate::assembly::aarch64::{ADD, Row, SUB, row, transfer};
use crate::assembly::listing::Listing;

/// A double-length product. Its low half is the result.
const T: [&str; 8] = ["x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17"];
const OPERAND: [&str; 4] = ["x2", "x6", "x7", "x9"];

pub(super) fn routines() -> [(&'static str, Listing); 5] {
    [
        ("add", additive("[x8] = [x0] + [x1]", ADD, "cs")),
        ("sub", additive("[x8] = [x0] - [x1]", SUB, "cc")),
        ("mul", mul()),
        ("square", square()),
        ("add_a24_times", add_a24_times()),
    ]
}

fn load_both(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    transfer(&mut s, "ldp", &T[..4], "x0", 0);
    transfer(&mut s, "ldp", &T[4..], "x1", 0);
    s
}

fn leave(mut s: Listing) -> Listing {
    transfer(&mut s, "stp", &T[..4], "x8", 0);
    emit!(s, "ret");
    s
}

fn additive(summary: &str, ops: [&str; 2], overflowed: &str) -> Listing {
    let mut s = load_both(summary);
    s.chain3(ops, &T[..4], &T[4..]);
    s.comment("a carry is worth 38, and a second one cannot pass the lowest word");
    emit!(s, "mov x1, #38");
    for words in [4, 1] {
        emit!(s, "csel x0, x1, xzr, {overflowed}");
        s.chain3(ops, &T[..words], &["x0", "xzr", "xzr", "xzr"][..words]);
    }
    leave(s)
}

/// Adds `factor` times the high half to the low half, and returns that.
fn fold(mut s: Listing, factor: u32) -> Listing {
    s.comment(&format!("add {factor} times the high half"));
    emit!(s, "mov x1, #{}", factor & 0xffff);
    if factor >> 16 != 0 {
        emit!(s, "movk x1, #{}, lsl #16", factor >> 16);
    }
    row(&mut s, Row::Add, &[&T[..4], &["x0"]].concat(), "x1", &T[4..]);
    emit!(s, "extr x0, x0, {}, #63", T[3]);
    emit!(s, "and {0}, {0}, #{1:#x}", T[3], i64::MAX);
    emit!(s, "mov x1, #19");
    emit!(s, "mul x0, x0, x1");
    s.chain3(ADD, &T[..4], &["x0", "xzr", "xzr", "xzr"]);
    leave(s)
}

fn mul() -> Listing {
    let mut s = Listing::new("[x8] = [x0] * [x1]");
    transfer(&mut s, "ldp", &OPERAND, "x1", 0);
    for i in 0..4 {
        s.comment(&format!("add a[{i}] * b"));
        emit!(s, "ldr x1, [x0, #{}]", 8 * i);
        row(&mut s, if i == 0 { Row::First } else { Row::Add }, &T[i..=i + 4], "x1", &OPERAND);
    }
    fold(s, 38)
}

fn square() -> Listing {
    let mut s = Listing::new("[x8] = [x0]^2");
    transfer(&mut s, "ldp", &OPERAND, "x0", 0);
    for i in 0..3 {
        s.comment(&format!("add a[{i}] * a[{}..]", i + 1));
        let kind = if i == 0 { Row::First } else { Row::Add };
        row(&mut s, kind, &T[2 * i + 1..=i + 4], OPERAND[i], &OPERAND[i + 1..]);
    }
    s.comment("double those and add the squares");
    s.chain3(ADD, &T[1..7], &T[1..7]);
    emit!(s, "adc {}, xzr, xzr", T[7]);
    emit!(s, "mul {}, {1}, {1}", T[0], OPERAND[0]);
    for c in 1..8 {
        emit!(s, "{} x3, {1}, {1}", ["mul", "umulh"][c % 2], OPERAND[c / 2]);
        emit!(s, "{} {1}, {1}, x3", ADD[usize::from(c > 1)], T[c]);
    }
    fold(s, 38)
}

fn add_a24_times() -> Listing {
    fold(load_both("[x8] = [x0] + (A + 2) / 4 * [x1]"), A24)
}
