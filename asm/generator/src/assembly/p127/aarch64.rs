//! Leaf functions that use only the registers which a caller expects to lose.

use crate::assembly::aarch64::{ADD, SUB, transfer};
use crate::assembly::listing::Listing;

const A: [&str; 4] = ["x2", "x3", "x4", "x5"];
const B: [&str; 4] = ["x6", "x7", "x9", "x10"];
const T: [&str; 4] = ["x11", "x12", "x13", "x14"];
const HALVES: [&str; 4] = ["x0", "x1", "x15", "x16"];
const LOW_63: i64 = i64::MAX;

pub(super) fn routines() -> [(&'static str, Listing); 4] {
    [("add", add()), ("sub", sub()), ("mul", mul()), ("square", square())]
}

fn load_both(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    transfer(&mut s, "ldp", &A, "x0", 0);
    transfer(&mut s, "ldp", &B, "x1", 0);
    s
}

/// Adds `addend` and bit 127 of `source` to `t`, and clears that bit in `source`.
fn add_with_top_bit(s: &mut Listing, t: &[&str], addend: &[&str], source: &str) {
    emit!(s, "cmn {source}, {source}");
    emit!(s, "and {source}, {source}, #{LOW_63:#x}");
    s.chain3(["adcs", "adc"], t, addend);
}

fn subtract(s: &mut Listing, t: &[&str], other: &[&str]) {
    s.chain3(SUB, t, other);
    emit!(s, "and {0}, {0}, #{LOW_63:#x}", t[1]);
    s.chain3(["sbcs", "sbc"], t, &["xzr"; 2]);
}

fn additive(summary: &str, coordinate: fn(&mut Listing, &[&str], &[&str])) -> Listing {
    let mut s = load_both(summary);
    A.chunks(2).zip(B.chunks(2)).for_each(|(a, b)| coordinate(&mut s, a, b));
    transfer(&mut s, "stp", &A, "x8", 0);
    emit!(s, "ret");
    s
}

fn add() -> Listing {
    additive("[x8] = [x0] + [x1]", |s, a, b| {
        s.chain3(ADD, a, b);
        add_with_top_bit(s, a, &["xzr"; 2], a[1]);
    })
}

fn sub() -> Listing {
    additive("[x8] = [x0] - [x1]", subtract)
}

/// Writes the reduced sum of the products to one coordinate of the result.
fn dot(s: &mut Listing, terms: &[(&[&str], &[&str])], coordinate: usize) {
    for (term, (x, y)) in terms.iter().enumerate() {
        let multiply = |s: &mut Listing, out: &[&str], pairs: [(usize, usize); 2]| {
            for (out, (i, j)) in out.chunks(2).zip(pairs) {
                emit!(s, "mul {}, {}, {}", out[0], x[i], y[j]);
                emit!(s, "umulh {}, {}, {}", out[1], x[i], y[j]);
            }
        };
        multiply(s, if term == 0 { &T } else { &HALVES }, [(0, 0), (1, 1)]);
        if term > 0 {
            s.chain3(ADD, &T, &HALVES);
        }
        multiply(s, &HALVES, [(0, 1), (1, 0)]);
        HALVES.chunks(2).for_each(|middle| s.chain3(ADD, &T[1..], &[middle[0], middle[1], "xzr"]));
    }
    for word in [3, 2] {
        emit!(s, "extr {0}, {0}, {1}, #63", T[word], T[word - 1]);
    }
    emit!(s, "and {0}, {0}, #{LOW_63:#x}", T[1]);
    add_with_top_bit(s, &T[..2], &T[2..], T[3]);
    add_with_top_bit(s, &T[..2], &["xzr"; 2], T[1]);
    transfer(s, "stp", &T[..2], "x8", 2 * coordinate);
}

fn mul() -> Listing {
    let mut s = load_both("[x8] = [x0] * [x1]");
    s.comment("re * im + im * re");
    dot(&mut s, &[(&A[..2], &B[2..]), (&A[2..], &B[..2])], 1);
    s.comment("re * re + im * -im");
    emit!(s, "mvn {0}, {0}", B[2]);
    emit!(s, "eor {0}, {0}, #{LOW_63:#x}", B[3]);
    dot(&mut s, &[(&A[..2], &B[..2]), (&A[2..], &B[2..])], 0);
    emit!(s, "ret");
    s
}

fn square() -> Listing {
    let mut s = Listing::new("[x8] = [x0]^2");
    transfer(&mut s, "ldp", &A, "x0", 0);
    let (re, im) = A.split_at(2);
    for (sum, other) in B.chunks(2).zip([re, im]) {
        (0..2).for_each(|i| emit!(s, "{} {}, {}, {}", ADD[i], sum[i], re[i], other[i]));
    }
    subtract(&mut s, re, im);
    s.comment("2 re * im");
    dot(&mut s, &[(&B[..2], im)], 1);
    s.comment("(re + im) * (re - im)");
    dot(&mut s, &[(&B[2..], re)], 0);
    emit!(s, "ret");
    s
}
