//! The operations of a [`Machine`] on AArch64. The result's address arrives in x8.

use super::machine::{Base, FRAME, Machine, N, Op, Place, word};
use crate::assembly::aarch64::{ACCUMULATOR, ADD, OPERAND, Row, SUB, row, transfer};
use crate::assembly::listing::Listing;

pub(super) struct AArch64;

/// How many of the accumulator's registers belong to the caller.
const SAVED: usize = 8;

fn base((base, _): Place) -> &'static str {
    match base {
        Base::Result => "x8",
        Base::A => "x0",
        Base::B => "x1",
        Base::Frame => "sp",
        Base::Constants => "x2",
    }
}

fn at(place: Place) -> String {
    format!("[{}, #{}]", base(place), 8 * place.1)
}

impl Machine for AArch64 {
    fn enter(s: &mut Listing) {
        emit!(s, "sub sp, sp, #{}", 8 * (FRAME + SAVED));
        transfer(s, "stp", &ACCUMULATOR[..SAVED], "sp", FRAME);
        emit!(s, "adr x2, 9f");
    }

    fn leave(s: &mut Listing) {
        transfer(s, "ldp", &ACCUMULATOR[..SAVED], "sp", FRAME);
        emit!(s, "add sp, sp, #{}", 8 * (FRAME + SAVED));
        emit!(s, "ret");
    }

    fn link(s: &mut Listing, op: Op, first: bool, out: Place, a: Place, b: Option<Place>) {
        emit!(s, "ldr x3, {}", at(a));
        if let Some(b) = b {
            emit!(s, "ldr x4, {}", at(b));
        }
        let op = [ADD, SUB][op as usize][usize::from(!first)];
        emit!(s, "{op} x3, x3, {}", b.map_or("xzr", |_| "x4"));
        emit!(s, "str x3, {}", at(out));
    }

    fn select(s: &mut Listing, after: Op, out: Place, then: Place, or: Place) {
        emit!(s, "ldr x3, {}", at(then));
        emit!(s, "ldr x4, {}", at(or));
        emit!(s, "csel x3, x3, x4, {}", ["cs", "cc"][after as usize]);
        emit!(s, "str x3, {}", at(out));
    }

    fn pass(
        s: &mut Listing,
        out: Place,
        start: Option<Place>,
        streamed: Place,
        held: Place,
        width: usize,
    ) {
        let mut t = ACCUMULATOR[..=width].to_vec();
        transfer(s, "ldp", &OPERAND[..width], base(held), held.1);
        if let Some(start) = start {
            transfer(s, "ldp", &t[..width], base(start), start.1);
        }
        for i in 0..N {
            let kind = if i == 0 && start.is_none() { Row::First } else { Row::Add };
            emit!(s, "ldr x6, {}", at(word(streamed, i)));
            row(s, kind, &t, "x6", &OPERAND[..width]);
            emit!(s, "str {}, {}", t[0], at(word(out, i)));
            t.rotate_left(1);
        }
        transfer(s, "stp", &t[..width], base(out), out.1 + N);
    }
}
