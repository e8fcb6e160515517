//! Montgomery arithmetic modulo SIDH's p = 2^260 · 3^153 · 5^105 − 1, on fully reduced elements.
//!
//! Twelve words do not fit a row's registers, so the routines work on a frame in the stack, and
//! are written once in terms of the three things that a [`Machine`] can do there.

mod aarch64;
mod machine;
mod x86_64;

use machine::{Base, Machine, N, Op, Place, word};
use num_bigint::BigUint;

use super::listing::{Listing, special};
use crate::files::{File, HEADER};
use crate::sidh;

/// The low words of p + 1 that are zero, and that a reduction skips.
const ZEROS: usize = 4;

const A: Place = (Base::A, 0);
const B: Place = (Base::B, 0);
const P: Place = (Base::Constants, 0);

fn frame(start: usize) -> Place {
    (Base::Frame, start)
}

/// Writes `a op b` to the result, brought into range by the opposite operation with p.
fn combine<M: Machine>(s: &mut Listing, op: Op, a: Place, b: Place) {
    let (plain, corrected) = (frame(0), frame(N));
    let opposite = match op {
        Op::Add => Op::Sub,
        Op::Sub => Op::Add,
    };
    for (op, out, a, b) in [(op, plain, a, b), (opposite, corrected, plain, P)] {
        (0..N).for_each(|i| M::link(s, op, i == 0, word(out, i), word(a, i), Some(word(b, i))));
    }
    s.comment("subtracting p overflows if it was not needed, and adding p if it was");
    let (then, or) = match op {
        Op::Add => (plain, corrected),
        Op::Sub => (corrected, plain),
    };
    (0..N).for_each(|i| M::select(s, opposite, (Base::Result, i), word(then, i), word(or, i)));
}

fn multiply<M: Machine>(s: &mut Listing) {
    const HALF: usize = N / 2;
    let upper = frame(2 * N);
    s.comment("a times each half of b");
    M::pass(s, frame(0), None, A, B, HALF);
    M::pass(s, upper, None, A, word(B, HALF), HALF);
    s.comment("add those; the high half stays where the second one is");
    for i in 0..N + HALF {
        let out = if i < HALF { frame(HALF + i) } else { word(upper, i) };
        M::link(s, Op::Add, i == 0, out, word(upper, i), (i < N).then(|| frame(HALF + i)));
    }
    s.comment("-1/p is 1, so each low word in turn is the multiple of p that clears it");
    M::pass(s, frame(ZEROS), Some(frame(ZEROS)), frame(0), word(P, N), N - ZEROS);
    s.comment("add the high half");
    combine::<M>(s, Op::Add, frame(N), word(upper, HALF));
}

fn routines<M: Machine>(p: &BigUint) -> [(&'static str, Listing); 3] {
    let routine = |summary: &str, body: fn(&mut Listing)| {
        let mut s = Listing::new(summary);
        M::enter(&mut s);
        body(&mut s);
        M::leave(&mut s);
        s.comment("p, then (p + 1) / 2^256");
        emit!(s, ".p2align 3");
        s.label(9);
        for word in p.iter_u64_digits().chain((p + 1u8).iter_u64_digits().skip(ZEROS)) {
            emit!(s, ".quad {word:#018x}");
        }
        s
    };
    [
        ("add", routine("a + b mod p", |s| combine::<M>(s, Op::Add, A, B))),
        ("sub", routine("a - b mod p", |s| combine::<M>(s, Op::Sub, A, B))),
        ("mul", routine("a * b / 2^768 mod p", multiply::<M>)),
    ]
}

pub(super) fn files() -> Vec<File> {
    let (p, r) = (sidh::modulus(), BigUint::from(1u8) << (64 * N));
    let mut constants = format!("// {HEADER}\n");
    for (name, value) in [("P", p.clone()), ("R", &r % &p), ("R_SQUARED", &r * &r % &p)] {
        constants +=
            &format!("\npub(super) const {name}: [u64; {N}] = {};\n", sidh::words(&value, 0));
    }
    let mut files = vec![File::new("asm/src/special/p747/constants.rs", constants)];
    files.extend(special("p747/x86_64", routines::<x86_64::X86_64>(&p)));
    files.extend(special("p747/aarch64", routines::<aarch64::AArch64>(&p)));
    files
}
