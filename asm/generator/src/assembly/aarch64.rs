//! AArch64. The result's address arrives in x8, and x18 is left to the platform.
//!
//! A row adds a word times an operand to the accumulator in two carry chains, the low halves and
//! then the high halves. Multiplications are issued two ahead of their use, for in-order cores.

use super::listing::Listing;

const N: usize = 8;
/// The registers that hold the second operand, and later p.
pub(super) const OPERAND: [&str; N] = ["x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16"];
pub(super) const ACCUMULATOR: [&str; N + 1] =
    ["x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x17"];
const HALVES: [&str; 3] = ["x3", "x4", "x5"];
const WORDS: [&str; 2] = ["x6", "x7"];
/// The bytes of the stack frame, which holds a double-length product, then the saved registers.
const FRAME: usize = 24 * N;

pub(super) fn routines() -> [Listing; 5] {
    [add(), sub(), mul(), square(), dot()]
}

/// Loads or stores consecutive words in pairs.
pub(super) fn transfer(s: &mut Listing, op: &str, registers: &[&str], base: &str, word: usize) {
    for (i, pair) in registers.chunks(2).enumerate() {
        emit!(s, "{op} {}, {}, [{base}, #{}]", pair[0], pair[1], 8 * (word + 2 * i));
    }
}

/// `out = a op b`, with `first` for the lowest word and `rest` for the others.
fn chain(s: &mut Listing, [first, rest]: [&str; 2], out: &[&str], a: &[&str], b: &[&str]) {
    for i in 0..N {
        emit!(s, "{} {}, {}, {}", if i == 0 { first } else { rest }, out[i], a[i], b[i]);
    }
}
pub(super) const ADD: [&str; 2] = ["adds", "adcs"];
pub(super) const SUB: [&str; 2] = ["subs", "sbcs"];

/// Loads p into `OPERAND`, and leaves its address in x17.
fn load_p(s: &mut Listing) {
    emit!(s, "adr x17, 9f");
    transfer(s, "ldp", &OPERAND, "x17", 0);
}

/// Subtracts p, which is in `OPERAND` and is overwritten, from `t` unless that borrows.
fn subtract_p_once(s: &mut Listing, t: &[&str]) {
    s.comment("subtract p unless that borrows");
    chain(s, SUB, &OPERAND, t, &OPERAND);
    for (t, reduced) in t.iter().zip(OPERAND) {
        emit!(s, "csel {t}, {t}, {reduced}, cc");
    }
}

/// What a row may assume about its accumulator.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Row {
    /// It is empty.
    First,
    /// All but its top word hold a value.
    Add,
    /// As `Add`, and the row clears the lowest word, so that product need not be computed.
    Reduce,
}

/// `t += word * operand`, where `t` has one word more than `operand`.
pub(super) fn row(s: &mut Listing, kind: Row, t: &[&str], word: &str, operand: &[&str]) {
    let n = operand.len();
    let low = match kind {
        Row::First => n..n,
        Row::Add => 0..n,
        Row::Reduce => 1..n,
    };
    match kind {
        Row::First => (0..n).for_each(|i| emit!(s, "mul {}, {word}, {}", t[i], operand[i])),
        Row::Add => {}
        Row::Reduce => emit!(s, "cmp {}, #1", t[0]),
    }
    let products: Vec<_> = low.map(|i| (false, i)).chain((0..n).map(|i| (true, i))).collect();
    for step in 0..products.len() + 2 {
        if let Some(&(high, i)) = products.get(step) {
            let op = if high { "umulh" } else { "mul" };
            emit!(s, "{op} {}, {word}, {}", HALVES[step % 3], operand[i]);
        }
        let Some(ready) = step.checked_sub(2) else { continue };
        let (high, i) = products[ready];
        let column = i + usize::from(high);
        let addend = if kind == Row::First && column == n { "xzr" } else { t[column] };
        emit!(s, "{} {}, {addend}, {}", ADD[usize::from(i > 0)], t[column], HALVES[ready % 3]);
        if !high && i == n - 1 {
            emit!(s, "adc {}, xzr, xzr", t[n]);
        }
    }
}

/// Multiplies `[x0]` by `[x1]`, adding the low half on the stack unless `kind` is `First`. The new
/// low half replaces it; the registers of the high half are returned.
fn product(s: &mut Listing, kind: Row) -> [&'static str; N + 1] {
    let mut t = ACCUMULATOR;
    transfer(s, "ldp", &OPERAND, "x1", 0);
    if kind == Row::Add {
        transfer(s, "ldp", &t[..N], "sp", 0);
    }
    for i in 0..N {
        s.comment(&format!("add a[{i}] * b"));
        if i % 2 == 0 {
            transfer(s, "ldp", &WORDS, "x0", i);
        }
        row(s, if i == 0 { kind } else { Row::Add }, &t, WORDS[i % 2], &OPERAND);
        emit!(s, "str {}, [sp, #{}]", t[0], 8 * i);
        t.rotate_left(1);
    }
    t
}

fn enter(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "sub sp, sp, #{FRAME}");
    transfer(&mut s, "stp", &ACCUMULATOR[..N], "sp", 2 * N);
    s
}

/// Reduces the low half in `ACCUMULATOR`, adds the high half (below p) from the stack, and returns.
fn reduce_and_leave(mut s: Listing) -> Listing {
    let mut t = ACCUMULATOR;
    load_p(&mut s);
    emit!(s, "ldr x7, [x17, #{}]", 8 * N);
    for _ in 0..N {
        s.comment("add the multiple of p that clears the lowest word");
        emit!(s, "mul x6, {}, x7", t[0]);
        row(&mut s, Row::Reduce, &t, "x6", &OPERAND);
        t.rotate_left(1);
    }
    s.comment("add the high half");
    transfer(&mut s, "ldp", &SUM, "sp", N);
    chain(&mut s, ADD, &SUM, &SUM, &t);
    subtract_p_once(&mut s, &SUM);
    transfer(&mut s, "stp", &SUM, "x8", 0);
    transfer(&mut s, "ldp", &ACCUMULATOR[..N], "sp", 2 * N);
    emit!(s, "add sp, sp, #{FRAME}");
    emit!(s, "ret");
    s
}

/// The registers of `add` and `sub`. x0 comes last, because it points at `a` until then.
const SUM: [&str; N] = ["x2", "x3", "x4", "x5", "x6", "x7", "x1", "x0"];

fn additive(summary: &str, op: [&str; 2], correct: impl FnOnce(&mut Listing)) -> Listing {
    let mut s = Listing::new(summary);
    transfer(&mut s, "ldp", &OPERAND, "x1", 0);
    transfer(&mut s, "ldp", &SUM, "x0", 0);
    chain(&mut s, op, &SUM, &SUM, &OPERAND);
    load_p(&mut s);
    correct(&mut s);
    transfer(&mut s, "stp", &SUM, "x8", 0);
    emit!(s, "ret");
    s
}

fn add() -> Listing {
    additive("[x8] = [x0] + [x1] mod p", ADD, |s| subtract_p_once(s, &SUM))
}

fn sub() -> Listing {
    additive("[x8] = [x0] - [x1] mod p", SUB, |s| {
        s.comment("add p if that borrowed");
        for word in OPERAND {
            emit!(s, "csel {word}, {word}, xzr, cc");
        }
        chain(s, ADD, &SUM, &SUM, &OPERAND);
    })
}

fn mul() -> Listing {
    let mut s = enter("[x8] = [x0] * [x1] / 2^512 mod p; the result may overwrite an operand");
    let high = product(&mut s, Row::First);
    transfer(&mut s, "stp", &high[..N], "sp", N);
    transfer(&mut s, "ldp", &ACCUMULATOR[..N], "sp", 0);
    reduce_and_leave(s)
}

fn square() -> Listing {
    let mut s = enter("[x8] = [x0]^2 / 2^512 mod p");
    transfer(&mut s, "ldp", &OPERAND, "x0", 0);

    // All sixteen columns stay in registers, which takes two more saved ones.
    emit!(s, "stp x27, x28, [sp]");
    let mut columns = ACCUMULATOR.to_vec();
    columns.extend(["x0", "x1", "x2", "x6", "x7", "x27", "x28"]);
    for i in 0..N - 1 {
        s.comment(&format!("add a[{i}] * a[{}..]", i + 1));
        let kind = if i == 0 { Row::First } else { Row::Add };
        row(&mut s, kind, &columns[2 * i + 1..=i + N], OPERAND[i], &OPERAND[i + 1..]);
    }

    s.comment("double those and add the squares");
    emit!(s, "lsr {}, {}, #63", columns[2 * N - 1], columns[2 * N - 2]);
    for c in (2..2 * N - 1).rev() {
        emit!(s, "extr {0}, {0}, {1}, #63", columns[c], columns[c - 1]);
    }
    emit!(s, "lsl {0}, {0}, #1", columns[1]);
    emit!(s, "mul {}, {1}, {1}", columns[0], OPERAND[0]);
    for c in 1..2 * N {
        emit!(s, "{} x3, {1}, {1}", ["mul", "umulh"][c % 2], OPERAND[c / 2]);
        emit!(s, "{} {1}, {1}, x3", ADD[usize::from(c > 1)], columns[c]);
    }
    transfer(&mut s, "stp", &columns[N..], "sp", N);
    emit!(s, "ldp x27, x28, [sp]");
    reduce_and_leave(s)
}

fn dot() -> Listing {
    let mut s = enter("[x8] = the sum of [x0][k] * [x1][k] / 2^512 mod p, for k below x2");
    let mut high = product(&mut s, Row::First);
    let first = high;
    emit!(s, "b 3f");

    s.label(2);
    transfer(&mut s, "stp", &high[..N], "sp", N);
    emit!(s, "add x0, x0, #64");
    emit!(s, "add x1, x1, #64");
    high = product(&mut s, Row::Add);
    assert_eq!(high, first);
    transfer(&mut s, "ldp", &OPERAND, "sp", N);
    chain(&mut s, ADD, &high, &high, &OPERAND);
    s.label(3);
    emit!(s, "subs x2, x2, #1");
    emit!(s, "b.ne 2b");

    s.comment("the high half is below 2p");
    emit!(s, "adr x3, 9f");
    transfer(&mut s, "ldp", &OPERAND, "x3", 0);
    subtract_p_once(&mut s, &high[..N]);
    transfer(&mut s, "stp", &high[..N], "sp", N);
    transfer(&mut s, "ldp", &ACCUMULATOR[..N], "sp", 0);
    reduce_and_leave(s)
}
