//! x86-64 with MULX, ADCX and ADOX, under the System V convention.
//!
//! A row adds `rdx` times an operand to the accumulator on two carry chains at once. Products
//! and reduction alternate row by row, so the accumulator never leaves the registers.

use super::listing::Listing;

const N: usize = 8;
pub(super) const SAVED: [&str; 6] = ["rbx", "rbp", "r12", "r13", "r14", "r15"];
/// The accumulator's registers. They leave rax and rbx for the halves of each product.
pub(super) const ACCUMULATOR: [&str; 10] =
    ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rbp", "rdi"];
const P: &str = "rip + 9f";

pub(super) fn routines() -> [Listing; 5] {
    [add(), sub(), mul(), square(), dot()]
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

/// Writes `t`, which is below 2p, to the result at rax, and returns.
fn leave(s: &mut Listing, t: &[&str]) {
    subtract_p_once(s, "rax", &t[..N]);
    store(s, "rax", &t[..N]);
    for register in SAVED.iter().rev() {
        emit!(s, "pop {register}");
    }
    emit!(s, "ret");
}

/// `t += rdx * operand[..words]`. `t` is one or two words longer, and wide enough for the sum.
pub(super) fn add_row(s: &mut Listing, t: &[&str], operand: &str, words: usize) {
    emit!(s, "xor eax, eax");
    for i in 0..words {
        emit!(s, "mulx rbx, rax, {}", at(operand, i));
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

fn mul() -> Listing {
    let mut s =
        Listing::new("[rdi] = [rsi] * [rdx] / 2^512 mod p; the result may overwrite an operand");
    let mut t = ACCUMULATOR[..=N].to_vec();
    enter(&mut s);
    emit!(s, "mov rcx, rdx");
    for i in 0..N {
        s.comment(&format!("add a[{i}] * b"));
        emit!(s, "mov rdx, {}", at("rsi", i));
        if i == 0 {
            first_row(&mut s, &t, "rcx", N);
        } else {
            add_row(&mut s, &t, "rcx", N);
        }
        reduce_word(&mut s, &mut t);
    }
    emit!(s, "mov rax, rdi");
    leave(&mut s, &t);
    s
}

fn square() -> Listing {
    let mut s = Listing::new("[rdi] = [rsi]^2 / 2^512 mod p");
    let mut t = ACCUMULATOR[..=N].to_vec();
    enter(&mut s);
    emit!(s, "sub rsp, {}", 16 * N);

    // Row i reaches from column 2i + 1 to column i + 8, and completes its lowest two.
    let column = |c: usize| ACCUMULATOR[c % (N + 1)];
    for i in 0..N - 1 {
        s.comment(&format!("add a[{i}] * a[{}..]", i + 1));
        let row: Vec<_> = (2 * i + 1..=i + N).map(column).collect();
        let operand = format!("rsi + {}", 8 * (i + 1));
        emit!(s, "mov rdx, {}", at("rsi", i));
        if i == 0 {
            first_row(&mut s, &row, &operand, N - 1);
        } else {
            emit!(s, "xor {0}, {0}", column(i + N));
            add_row(&mut s, &row, &operand, N - 1 - i);
        }
        store(&mut s, &format!("rsp + {}", 8 * (2 * i + 1)), &row[..2]);
    }

    s.comment("double those and add the squares; the high half stays on the stack");
    emit!(s, "xor {0}, {0}", t[N]);
    for c in 0..2 * N {
        let register = if c < N { t[c] } else { "rcx" };
        if c % 2 == 0 {
            emit!(s, "mov rdx, {}", at("rsi", c / 2));
            emit!(s, "mulx rbx, rax, rdx");
        }
        if c == 0 || c == 2 * N - 1 {
            emit!(s, "mov {register}, 0");
        } else {
            emit!(s, "mov {register}, {}", at("rsp", c));
        }
        emit!(s, "adcx {register}, {register}");
        emit!(s, "adox {register}, {}", ["rax", "rbx"][c % 2]);
        if c >= N {
            emit!(s, "mov {}, rcx", at("rsp", c));
        }
    }

    for _ in 0..N {
        reduce_word(&mut s, &mut t);
    }
    s.comment("add the high half");
    chain(&mut s, "add", "adc", &t[..N], &format!("rsp + {}", 8 * N));
    emit!(s, "add rsp, {}", 16 * N);
    emit!(s, "mov rax, rdi");
    leave(&mut s, &t);
    s
}

fn dot() -> Listing {
    let mut s =
        Listing::new("[rdi] = the sum of [rsi][k] * [rdx][k] / 2^512 mod p, for k below rcx");
    let mut t = ACCUMULATOR;
    let (end_of_a, length) = (at("rsp", 0), at("rsp", 1));
    enter(&mut s);
    emit!(s, "push rdi");
    emit!(s, "shl rcx, 6");
    emit!(s, "push rcx");
    emit!(s, "add rcx, rsi");
    emit!(s, "push rcx");
    emit!(s, "mov rcx, rdx");
    for register in t {
        emit!(s, "xor {register}, {register}");
    }
    for i in 0..N {
        s.comment(&format!("add a[k][{i}] * b[k] for each k"));
        s.label(2);
        emit!(s, "mov rdx, {}", at("rsi", i));
        add_row(&mut s, &t, "rcx", N);
        emit!(s, "add rsi, 64");
        emit!(s, "add rcx, 64");
        emit!(s, "cmp rsi, {end_of_a}");
        emit!(s, "jne 2b");
        emit!(s, "sub rsi, {length}");
        emit!(s, "sub rcx, {length}");
        reduce_word(&mut s, &mut t);
    }
    s.comment("the sum is below 3p, or below 2p for up to two terms");
    for register in ["rcx", "rcx", "rax"] {
        emit!(s, "pop {register}");
    }
    emit!(s, "cmp rcx, 128");
    emit!(s, "jbe 3f");
    subtract_p_once(&mut s, "rax", &t[..=N]);
    s.label(3);
    leave(&mut s, &t);
    s
}
