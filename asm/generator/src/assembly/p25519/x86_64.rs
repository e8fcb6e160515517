//! Templates for inline assembly, so that a ladder's step is straight-line code without calls.
//!
//! One operand of a product is in registers, because MULX takes a third issue slot to read memory.

use super::curve::A24;
use crate::assembly::listing::Listing;
use crate::assembly::x86_64::at;

const B: [&str; 4] = ["{b0}", "{b1}", "{b2}", "{b3}"];
/// The first seven words of a product. Its low half is the result.
const T: [&str; 7] = ["{r0}", "{r1}", "{r2}", "{r3}", "{t0}", "{t1}", "{t2}"];
const LOW: &str = "{t3}";
/// The fourteenth register, which in `mul` starts as the address of the other operand.
const A: &str = "{a}";

pub(super) fn routines() -> [(&'static str, Listing); 7] {
    [
        ("add", additive("r += b", ["add", "adc"], &[4, 1])),
        ("sub", additive("r -= b", ["sub", "sbb"], &[4, 1])),
        ("add_product", additive("r += b, for two products", ["add", "adc"], &[1])),
        ("sub_product", additive("r -= b, for two products", ["sub", "sbb"], &[4])),
        ("mul", mul()),
        ("square", square()),
        ("add_a24_times", add_a24_times()),
    ]
}

/// A sum or a difference modulo p, by `ops`.
///
/// `corrections` has the number of words that each carry in turn can reach. Products are below
/// 2^255 + 2^11, so a sum of two that carries is tiny, and a difference borrows only once.
fn additive(summary: &str, ops: [&str; 2], corrections: &[usize]) -> Listing {
    let mut s = Listing::new(summary);
    s.chain(ops, &T[..4], &B);
    s.comment("a carry is worth 38");
    for &words in corrections {
        emit!(s, "sbb {{t0}}, {{t0}}");
        emit!(s, "and {{t0}}, 38");
        s.chain(ops, &T[..words], &["{t0}", "0", "0", "0"][..words]);
    }
    s
}

/// Adds `factor` times `high`, which is overwritten, to the result.
fn fold(s: &mut Listing, factor: u32, high: [&str; 4], zero: &str) {
    s.comment(&format!("add {factor} times the high half"));
    emit!(s, "mov edx, {factor}");
    emit!(s, "xor {zero}, {zero}");
    for (i, high) in high.iter().enumerate() {
        emit!(s, "mulx {high}, {LOW}, {high}");
        emit!(s, "adcx {}, {LOW}", T[i]);
        if i < 3 {
            emit!(s, "adox {}, {high}", T[i + 1]);
        }
    }
    let top = high[3];
    emit!(s, "adox {top}, {zero}");
    emit!(s, "adcx {top}, {zero}");
    emit!(s, "btr {}, 63", T[3]);
    emit!(s, "adc {top}, {top}");
    emit!(s, "imul {top}, {top}, 19");
    s.chain(["add", "adc"], &T[..4], &[top, zero, zero, zero]);
}

fn mul() -> Listing {
    let mut s = Listing::new("r = [a] * b");
    let t = [&T[..], &[A]].concat();
    emit!(s, "mov rdx, {}", at(A, 0));
    emit!(s, "mulx {}, {}, {}", t[1], t[0], B[0]);
    for j in 1..4 {
        emit!(s, "mulx {}, {LOW}, {}", t[j + 1], B[j]);
        emit!(s, "{} {}, {LOW}", if j == 1 { "add" } else { "adc" }, t[j]);
    }
    emit!(s, "adc {}, 0", t[4]);
    // Each row keeps its products' high words in a register that is free by then, or still is.
    for (i, high) in [(1, t[6]), (2, t[6]), (3, B[0])] {
        let top = t[i + 4];
        s.comment(&format!("add a[{i}] * b"));
        emit!(s, "mov rdx, {}", at(A, i));
        emit!(s, "xor {top}, {top}");
        for j in 0..4 {
            emit!(s, "mulx {high}, {LOW}, {}", B[j]);
            emit!(s, "adcx {}, {LOW}", t[i + j]);
            if t[i + j + 1] == high {
                emit!(s, "mov {LOW}, 0");
                emit!(s, "adox {top}, {LOW}");
            } else {
                emit!(s, "adox {}, {high}", t[i + j + 1]);
            }
        }
        emit!(s, "adc {top}, 0");
    }
    fold(&mut s, 38, [t[4], t[5], t[6], t[7]], B[0]);
    s
}

fn square() -> Listing {
    const HIGH: &str = A;
    let mut s = Listing::new("r = b^2");
    s.comment("the products of two different words");
    emit!(s, "mov rdx, {}", B[0]);
    emit!(s, "mulx {}, {}, {}", T[2], T[1], B[1]);
    for (column, word) in (2..).zip([2, 3, 1, 2]) {
        if column == 4 {
            emit!(s, "mov rdx, {}", B[3]);
        }
        emit!(s, "mulx {}, {LOW}, {}", T[column + 1], B[word]);
        emit!(s, "{} {}, {LOW}", if column == 2 { "add" } else { "adc" }, T[column]);
    }
    emit!(s, "adc {}, 0", T[6]);
    emit!(s, "mov rdx, {}", B[1]);
    emit!(s, "mulx {HIGH}, {LOW}, {}", B[2]);
    s.chain(["add", "adc"], &T[3..], &[LOW, HIGH, "0", "0"]);

    s.comment("double those and add the squares");
    let t = [&T[..], &B[..1]].concat();
    emit!(s, "mov rdx, {}", B[0]);
    emit!(s, "mulx {HIGH}, {}, rdx", t[0]);
    emit!(s, "xor {0}, {0}", t[7]);
    for (column, word) in t.iter().enumerate().skip(1) {
        if column % 2 == 0 {
            emit!(s, "mov rdx, {}", B[column / 2]);
            emit!(s, "mulx {HIGH}, {LOW}, rdx");
        }
        emit!(s, "adcx {word}, {word}");
        emit!(s, "adox {word}, {}", [LOW, HIGH][column % 2]);
    }
    fold(&mut s, 38, [t[4], t[5], t[6], t[7]], HIGH);
    s
}

fn add_a24_times() -> Listing {
    let mut s = Listing::new("r += (A + 2) / 4 * b");
    fold(&mut s, A24, B, "{t0}");
    s
}
