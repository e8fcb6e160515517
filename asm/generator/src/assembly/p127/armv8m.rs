//! UMAAL products that stay in registers, with their operands in s0 to s15.

use crate::assembly::listing::Listing;
use crate::assembly::thumb::{REGISTERS, fetch, list, span};

const T: &[&str] = REGISTERS.split_at(8).0;
const HELD: &[&str] = REGISTERS.split_at(12).0.split_at(8).1;
const ADD: [&str; 2] = ["adds", "adcs"];

pub(super) fn routines() -> [(&'static str, Listing); 4] {
    [("add", add()), ("sub", sub()), ("mul", mul()), ("square", square())]
}

/// Moves a word's top bit to the carry flag.
fn take_top_bit(s: &mut Listing, word: &str) {
    emit!(s, "cmn {word}, {word}");
    emit!(s, "bic {word}, {word}, #0x80000000");
}

/// Moves bit 127 to bit 0, since 2^127 is 1 modulo p.
fn wrap(s: &mut Listing, t: &[&str]) {
    take_top_bit(s, t[3]);
    s.chain3(["adcs"; 2], t, &["#0"; 4]);
}

fn subtract(s: &mut Listing, t: &[&str], other: &[&str]) {
    s.chain3(["subs", "sbcs"], t, other);
    emit!(s, "bic {0}, {0}, #0x80000000", t[3]);
    s.chain3(["sbcs"; 2], t, &["#0"; 4]);
}

fn additive(summary: &str, coordinate: fn(&mut Listing, &[&str], &[&str])) -> Listing {
    let mut s = Listing::new(summary);
    let (a, b) = (&REGISTERS[3..7], ["r7", "r8", "r12", "lr"]);
    emit!(s, "push {{r4-r8, lr}}");
    for _ in 0..2 {
        emit!(s, "ldm r1!, {}", list(a));
        emit!(s, "ldm r2!, {}", list(&b));
        coordinate(&mut s, a, &b);
        emit!(s, "stm r0!, {}", list(a));
    }
    emit!(s, "pop {{r4-r8, pc}}");
    s
}

fn add() -> Listing {
    additive("[r0] = [r1] + [r2]", |s, a, b| {
        s.chain3(ADD, a, b);
        wrap(s, a);
    })
}

fn sub() -> Listing {
    additive("[r0] = [r1] - [r2]", subtract)
}

/// `T = HELD * streamed`, or `T += HELD * streamed`, for four floating-point registers.
fn product(s: &mut Listing, streamed: usize, accumulate: bool) {
    if !accumulate {
        T[..4].iter().for_each(|column| emit!(s, "mov {column}, #0"));
    }
    for i in 0..4 {
        let carry = if accumulate { "lr" } else { T[i + 4] };
        fetch(s, &["r12"], &[streamed + i]);
        emit!(s, "mov {carry}, #0");
        for (column, held) in T[i..].iter().zip(HELD) {
            emit!(s, "umaal {column}, {carry}, {held}, r12");
        }
        if accumulate {
            emit!(s, "{} {1}, {1}, lr", ADD[usize::from(i > 0)], T[i + 4]);
        }
    }
}

/// Reduces `T` into the result's next coordinate, and returns after the last.
fn reduce(s: &mut Listing, last: bool) {
    let (low, high) = T.split_at(4);
    take_top_bit(s, low[3]);
    s.chain3(["adcs"; 2], high, high);
    take_top_bit(s, high[3]);
    s.chain3(["adcs"; 2], low, high);
    wrap(s, low);
    if last {
        emit!(s, "ldr r4, [sp], #4");
        emit!(s, "add r4, r4, #16");
    } else {
        emit!(s, "ldr r4, [sp]");
    }
    emit!(s, "stm r4, {}", list(low));
    if last {
        emit!(s, "pop {{r4-r11, pc}}");
    }
}

fn mul() -> Listing {
    let mut s = Listing::new("[r0] = [r1] * [r2]");
    emit!(s, "push {{r0, r4-r11, lr}}");
    emit!(s, "vldm r1, {{s0-s7}}");
    emit!(s, "vldm r2, {{s8-s15}}");
    s.comment("im * -im + re * re");
    fetch(&mut s, HELD, &span(12, 4));
    HELD.iter().for_each(|word| emit!(s, "mvn {word}, {word}"));
    emit!(s, "bic {0}, {0}, #0x80000000", HELD[3]);
    product(&mut s, 4, false);
    fetch(&mut s, HELD, &span(8, 4));
    product(&mut s, 0, true);
    reduce(&mut s, false);
    s.comment("im * re + re * im");
    product(&mut s, 4, false);
    fetch(&mut s, HELD, &span(12, 4));
    product(&mut s, 0, true);
    reduce(&mut s, true);
    s
}

fn square() -> Listing {
    let mut s = Listing::new("[r0] = [r1]^2");
    let (re, im) = T.split_at(4);
    emit!(s, "push {{r0, r4-r11, lr}}");
    emit!(s, "vldm r1, {{s0-s7}}");
    emit!(s, "ldm r1, {}", list(T));
    s.comment("re + im goes to s8, and 2 re to s12");
    for (start, other) in [(8, im), (12, re)] {
        for i in 0..4 {
            emit!(s, "{} {}, {}, {}", ADD[usize::from(i > 0)], HELD[i], re[i], other[i]);
        }
        for (i, pair) in (start..).step_by(2).zip(HELD.chunks(2)) {
            emit!(s, "vmov s{i}, s{}, {}", i + 1, pair.join(", "));
        }
    }
    s.comment("(re - im) * (re + im)");
    fetch(&mut s, HELD, &span(0, 4));
    subtract(&mut s, HELD, im);
    product(&mut s, 8, false);
    reduce(&mut s, false);
    s.comment("im * 2 re");
    fetch(&mut s, HELD, &span(4, 4));
    product(&mut s, 12, false);
    reduce(&mut s, true);
    s
}
