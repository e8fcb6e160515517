//! Sums, differences and choices, in one pass of four words at a time.

use num_bigint::BigUint;

use super::words::{N, constant};
use crate::assembly::listing::Listing;
use crate::assembly::thumb::{REGISTERS, at, list};

const X: &[&str] = REGISTERS.split_at(4).1.split_at(4).0;
const Y: &[&str] = REGISTERS.split_at(8).1.split_at(4).0;

/// `[r0] = [r1] ± [r2] + r12 * multiple`, modulo 2^512.
///
/// `count` sets r12 to 0, 1 or 2, from the top words of the operands in r4 and r5 and of p in r6.
/// It finds zero in lr.
fn additive(
    summary: &str,
    p: &BigUint,
    ops: [&str; 2],
    (name, multiple): (&str, &BigUint),
    count: &[&str],
) -> Listing {
    let (mut s, top) = (Listing::new(summary), p.to_u32_digits()[N - 1]);
    emit!(s, "push.w {{r4-r11, lr}}");
    emit!(s, "ldr.w r4, {}", at("r1", N - 1));
    emit!(s, "ldr.w r5, {}", at("r2", N - 1));
    emit!(s, "ldr.w r6, 8f");
    emit!(s, "adr.w r3, 9f");
    emit!(s, "mov.w lr, #0");
    count.iter().for_each(|instruction| emit!(s, "{instruction}"));
    for chunk in 0..N / 4 {
        emit!(s, "ldm.w r1!, {}", list(X));
        emit!(s, "ldm.w r2!, {}", list(Y));
        for (i, (x, y)) in X.iter().zip(Y).enumerate() {
            emit!(s, "{}.w {x}, {x}, {y}", ops[usize::from(chunk + i > 0)]);
        }
        emit!(s, "ldm.w r3!, {}", list(Y));
        X.iter().zip(Y).for_each(|(x, y)| emit!(s, "umaal {x}, lr, r12, {y}"));
        emit!(s, "stm.w r0!, {}", list(X));
    }
    emit!(s, "pop.w {{r4-r11, pc}}");
    s.comment("the top word of p");
    s.label(8);
    emit!(s, ".word {top:#010x}");
    constant(&mut s, 9, name, multiple);
    s
}

/// Takes p away once for each time that the top words' sum exceeds p's.
pub fn add(p: &BigUint) -> Listing {
    let minus_p = (BigUint::from(1u8) << (32 * N)) - p;
    additive(
        "[r0] = [r1] + [r2] mod p",
        p,
        ["adds", "adcs"],
        ("2^512 - p", &minus_p),
        &[
            "add.w r6, r6, #1",
            "add.w r4, r4, r5",
            "cmp.w r4, r6",
            "adc r12, lr, #0",
            "add.w r6, r6, r6",
            "cmp.w r4, r6",
            "adc r12, r12, #0",
        ],
    )
}

/// Adds p unless the top words show that the difference is positive, and again if it may be below −p.
pub fn sub(p: &BigUint) -> Listing {
    additive(
        "[r0] = [r1] - [r2] mod p",
        p,
        ["subs", "sbcs"],
        ("p", p),
        &[
            "cmp.w r5, r4",
            "adc r12, lr, #0",
            "add.w r4, r4, r6",
            "cmp.w r5, r4",
            "adc r12, r12, #0",
        ],
    )
}

/// Works through `[r0]` in `X` and `[r1]` in `Y`. SEL takes its first operand if r2 is all ones,
/// and its second if r2 is zero.
fn choice(summary: &str, chunk: impl Fn(&mut Listing)) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "push.w {{r4-r11}}");
    emit!(s, "uadd8 r2, r2, r2");
    (0..N / 4).for_each(|_| chunk(&mut s));
    emit!(s, "pop.w {{r4-r11}}");
    emit!(s, "bx lr");
    s
}

pub fn assign_if() -> Listing {
    choice("[r0] = [r1] if the mask r2 is set", |s| {
        emit!(s, "ldm.w r1!, {}", list(Y));
        emit!(s, "ldm.w r0, {}", list(X));
        X.iter().zip(Y).for_each(|(x, y)| emit!(s, "sel {x}, {y}, {x}"));
        emit!(s, "stm.w r0!, {}", list(X));
    })
}

pub fn swap_if() -> Listing {
    choice("[r0] and [r1] change places if the mask r2 is set", |s| {
        emit!(s, "ldm.w r1, {}", list(Y));
        emit!(s, "ldm.w r0, {}", list(X));
        // Each result goes to the register that the one before it has freed.
        let shifted = ["r3", X[0], X[1], X[2]];
        for ((x, y), to) in X.iter().zip(Y).zip(shifted) {
            emit!(s, "sel {to}, {y}, {x}");
            emit!(s, "sel {y}, {x}, {y}");
        }
        emit!(s, "stm.w r0!, {}", list(&shifted));
        emit!(s, "stm.w r1!, {}", list(Y));
    })
}
