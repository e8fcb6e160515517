//! x86-64 with MULX, ADCX and ADOX, under the System V convention.
//!
//! A row adds `rdx` times an operand to the accumulator on two carry chains at once. Products
//! and reduction alternate row by row, so the accumulator never leaves the registers.
//!
//! All but the last steps of a reduction fold: they drop the lowest word, and add it back times
//! 1/2^64 modulo p. That saves a multiplication, and the wait for it.

use num_bigint::BigUint;

use super::listing::Listing;

const N: usize = 8;
const SAVED: [&str; 6] = ["rbx", "rbp", "r12", "r13", "r14", "r15"];
/// The accumulator's registers. They leave rax and rbx for the halves of each product.
pub(super) const ACCUMULATOR: [&str; 10] =
    ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rbp", "rdi"];
const P: &str = "rip + 9f";
const RECIPROCAL: &str = "rip + 8f";
/// Zero throughout a row, since this field's accumulator has only nine words.
const ZERO: &str = "rdi";

pub(super) fn routines(p: &BigUint) -> [Listing; 5] {
    let reciprocal = BigUint::from(1u128 << 64).modinv(p).expect("p is odd");
    // A square's accumulator fits nine words, and a folded product's result is below 2p.
    assert!((p * 2u8 + &reciprocal).bits() <= 512 && ((p * p) >> 512u32) + &reciprocal + 2u8 < *p);
    let [mul, square, dot] = [mul(), square(), dot()].map(|mut s| {
        s.comment("1/2^64 modulo p");
        emit!(s, ".p2align 3");
        s.label(8);
        reciprocal.iter_u64_digits().for_each(|word| emit!(s, ".quad {word:#018x}"));
        s
    });
    [add(), sub(), mul, square, dot]
}

pub(super) fn at(base: &str, word: usize) -> String {
    format!("qword ptr [{base} + {}]", 8 * word)
}

/// `t op= operand`, with `first` for the lowest word and `rest` for the others.
pub(super) fn chain(s: &mut Listing, first: &str, rest: &str, t: &[&str], operand: &str) {
    for (i, t) in t.iter().enumerate() {
        emit!(s, "{} {t}, {}", if i == 0 { first } else { rest }, at(operand, i));
    }
}

pub(super) fn store(s: &mut Listing, base: &str, t: &[&str]) {
    for (i, t) in t.iter().enumerate() {
        emit!(s, "mov {}, {t}", at(base, i));
    }
}

/// Subtracts p from `t` unless that borrows, with `out` as scratch. A ninth word is overwritten.
fn subtract_p_once(s: &mut Listing, out: &str, t: &[&str]) {
    s.comment("subtract p unless that borrows");
    store(s, out, &t[..N]);
    chain(s, "sub", "sbb", &t[..N], P);
    if let Some(top) = t.get(N) {
        emit!(s, "sbb {top}, 0");
    }
    chain(s, "cmovc", "cmovc", &t[..N], out);
}

pub(super) fn enter(s: &mut Listing) {
    for register in SAVED {
        emit!(s, "push {register}");
    }
}

/// Undoes [`enter`].
pub(super) fn restore(s: &mut Listing) {
    for register in SAVED.iter().rev() {
        emit!(s, "pop {register}");
    }
}

/// Writes `t`, which is below 2p, to the result at rax, and returns.
fn leave(s: &mut Listing, t: &[&str]) {
    subtract_p_once(s, "rax", &t[..N]);
    store(s, "rax", &t[..N]);
    restore(s);
    emit!(s, "ret");
}

/// `high:rax = rdx * operand`. With a load inside each MULX, a Zen 3 takes a third longer over a row.
pub(super) fn mulx(s: &mut Listing, high: &str, operand: &str) {
    let in_memory = operand.contains('[');
    if in_memory {
        emit!(s, "mov rax, {operand}");
    }
    emit!(s, "mulx {high}, rax, {}", if in_memory { "rax" } else { operand });
}

/// `t += rdx * operand[..words]`. `t` is one or two words longer, and wide enough for the sum.
pub(super) fn add_row(s: &mut Listing, t: &[&str], operand: &str, words: usize) {
    emit!(s, "xor eax, eax");
    for i in 0..words {
        mulx(s, "rbx", &at(operand, i));
        emit!(s, "adox {}, rax", t[i]);
        emit!(s, "adcx {}, rbx", t[i + 1]);
    }
    emit!(s, "mov eax, 0");
    emit!(s, "adox {}, rax", t[words]);
    if let Some(top) = t.get(words + 1) {
        emit!(s, "adcx {top}, rax");
        emit!(s, "adox {top}, rax");
    }
}

/// `t = rdx * operand[..words]`, in one word more.
pub(super) fn first_row(s: &mut Listing, t: &[&str], operand: &str, words: usize) {
    emit!(s, "mulx {}, {}, {}", t[1], t[0], at(operand, 0));
    for i in 1..words {
        emit!(s, "mulx {}, rax, {}", t[i + 1], at(operand, i));
        emit!(s, "{} {}, rax", if i == 1 { "add" } else { "adc" }, t[i]);
    }
    emit!(s, "adc {}, 0", t[words]);
}

/// Divides `t` by 2^64 modulo p. The lowest register, now zero, becomes the highest.
fn reduce_word(s: &mut Listing, t: &mut [&str]) {
    s.comment("add the multiple of p that clears the lowest word");
    emit!(s, "mov rdx, {}", t[0]);
    emit!(s, "imul rdx, {}", at(P, N));
    add_row(s, t, P, N);
    t.rotate_left(1);
}

/// The registers of `add` and `sub`. rsi comes last, because it points at `a` until then.
const SUM: [&str; N] = ["rbx", "rcx", "r8", "r9", "r10", "r11", "rax", "rsi"];

fn additive(summary: &str, body: impl FnOnce(&mut Listing)) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "push rbx");
    chain(&mut s, "mov", "mov", &SUM, "rsi");
    body(&mut s);
    store(&mut s, "rdi", &SUM);
    emit!(s, "mov rax, rdi");
    emit!(s, "pop rbx");
    emit!(s, "ret");
    s
}

fn add() -> Listing {
    additive("[rdi] = [rsi] + [rdx] mod p", |s| {
        chain(s, "add", "adc", &SUM, "rdx");
        subtract_p_once(s, "rdi", &SUM);
    })
}

fn sub() -> Listing {
    additive("[rdi] = [rsi] - [rdx] mod p", |s| {
        chain(s, "sub", "sbb", &SUM, "rdx");
        s.comment("adding p carries exactly if the difference was negative");
        store(s, "rdi", &SUM);
        chain(s, "add", "adc", &SUM, P);
        chain(s, "cmovnc", "cmovnc", &SUM, "rdi");
    })
}

/// `t += rdx * operands`, in one word more than there are operands. With `fresh`, that word is new.
fn row(s: &mut Listing, t: &[&str], operands: &[String], fresh: bool) {
    let top = t[operands.len()];
    emit!(s, "xor edi, edi");
    for (i, operand) in operands.iter().enumerate() {
        let is_new = fresh && i + 1 == operands.len();
        mulx(s, if is_new { top } else { "rbx" }, operand);
        emit!(s, "adox {}, rax", t[i]);
        emit!(s, "adcx {}, {}", t[i + 1], if is_new { ZERO } else { "rbx" });
    }
    emit!(s, "adox {top}, {ZERO}");
}

fn words(base: &str) -> Vec<String> {
    (0..N).map(|i| at(base, i)).collect()
}

/// Divides `t` by 2^64 modulo p, and leaves it as long as it was.
fn fold_word(s: &mut Listing, t: &mut [&str]) {
    s.comment("fold the lowest word");
    emit!(s, "mov rdx, {}", t[0]);
    t.rotate_left(1);
    row(s, t, &words(RECIPROCAL), true);
}

/// Alternates the rows of `product` with those of a reduction, and returns the result to `[rdi]`.
/// `scratch` words of stack are the product's.
fn montgomery(
    summary: &str,
    scratch: usize,
    product: impl Fn(&mut Listing, usize, &[&str]),
) -> Listing {
    let (mut s, mut t) = (Listing::new(summary), ACCUMULATOR[..=N].to_vec());
    enter(&mut s);
    emit!(s, "push rdi");
    if scratch > 0 {
        emit!(s, "sub rsp, {}", 8 * scratch);
    }
    for i in 0..N {
        product(&mut s, i, &t);
        if i + 1 < N {
            fold_word(&mut s, &mut t);
        }
    }
    reduce_word(&mut s, &mut t);
    if scratch > 0 {
        emit!(s, "add rsp, {}", 8 * scratch);
    }
    emit!(s, "pop rax");
    leave(&mut s, &t);
    s
}

fn mul() -> Listing {
    let summary = "[rdi] = [rsi] * [rdx] / 2^512 mod p; the result may overwrite an operand";
    montgomery(summary, 0, |s, i, t| {
        s.comment(&format!("add a[{i}] * b"));
        if i == 0 {
            emit!(s, "mov rcx, rdx");
        }
        emit!(s, "mov rdx, {}", at("rsi", i));
        if i == 0 { first_row(s, t, "rcx", N) } else { row(s, t, &words("rcx"), false) }
    })
}

/// Row i is a[i] times itself and twice the words above it.
fn square() -> Listing {
    montgomery("[rdi] = [rsi]^2 / 2^512 mod p", N, |s, i, t| {
        if i == 0 {
            s.comment("twice a[1..]; the top bit is free");
            emit!(s, "mov rdx, {}", at("rsi", 0));
            emit!(s, "mov {}, rdx", at("rsp", 0));
            for j in 1..N {
                emit!(s, "mov rax, {}", at("rsi", j));
                emit!(s, "{} rax, rax", if j == 1 { "add" } else { "adc" });
                emit!(s, "mov {}, rax", at("rsp", j));
            }
            return first_row(s, t, "rsp", N);
        }
        s.comment(&format!("add a[{i}] * (a[{i}] + 2 a[{}..])", i + 1));
        emit!(s, "mov rdx, {}", at("rsi", i));
        let mut operands = vec!["rdx".to_owned()];
        if i + 1 < N {
            // Without the bit that the doubling carried up from a[i].
            emit!(s, "mov rcx, {}", at("rsi", i + 1));
            emit!(s, "add rcx, rcx");
            operands.push("rcx".into());
        }
        operands.extend((i + 2..N).map(|j| at("rsp", j)));
        row(s, &t[i..], &operands, false);
    })
}

/// The sum grows on the stack, at double length, and is reduced at the end.
fn dot() -> Listing {
    let mut s =
        Listing::new("[rdi] = the sum of [rsi][k] * [rdx][k] / 2^512 mod p, for k below rcx");
    let (left, terms, high) = (at("rsp", 2 * N), at("rsp", 2 * N + 1), format!("rsp + {}", 8 * N));
    // Leaves the low half on the stack, and the high half in the registers that it returns.
    let product = |s: &mut Listing, accumulate: bool| {
        let mut t = ACCUMULATOR[..=N].to_vec();
        for i in 0..N {
            s.comment(&format!("add a[k][{i}] * b[k]"));
            emit!(s, "mov rdx, {}", at("rsi", i));
            if i == 0 && !accumulate {
                first_row(s, &t, "rcx", N);
            } else {
                if i == 0 {
                    chain(s, "mov", "mov", &t[..N], "rsp");
                }
                row(s, &t, &words("rcx"), true);
            }
            emit!(s, "mov {}, {}", at("rsp", i), t[0]);
            t.rotate_left(1);
        }
        t
    };
    enter(&mut s);
    for register in ["rdi", "rcx", "rcx"] {
        emit!(s, "push {register}");
    }
    emit!(s, "sub rsp, {}", 16 * N);
    emit!(s, "mov rcx, rdx");
    product(&mut s, false);
    emit!(s, "jmp 3f");
    s.label(2);
    emit!(s, "add rsi, 64");
    emit!(s, "add rcx, 64");
    let sum = product(&mut s, true);
    chain(&mut s, "add", "adc", &sum[..N], &high);
    s.label(3);
    store(&mut s, &high, &sum[..N]);
    emit!(s, "dec {left}");
    emit!(s, "jnz 2b");

    let mut t = ACCUMULATOR[..=N].to_vec();
    chain(&mut s, "mov", "mov", &t[..N], "rsp");
    emit!(s, "xor {0}, {0}", t[N]);
    // The low half's share ends below p + 2^448. After one more fold it could be 1.4p.
    (0..N - 2).for_each(|_| fold_word(&mut s, &mut t));
    (0..2).for_each(|_| reduce_word(&mut s, &mut t));
    chain(&mut s, "add", "adc", &t[..N], &high);
    emit!(s, "adc {}, 0", t[N]);
    s.comment("the sum is below 3p, or below 2p for up to two terms");
    emit!(s, "cmp {terms}, 2");
    emit!(s, "jbe 4f");
    subtract_p_once(&mut s, "rsp", &t);
    s.label(4);
    emit!(s, "add rsp, {}", 16 * N + 16);
    emit!(s, "pop rax");
    leave(&mut s, &t);
    s
}
