//! Armv8-M Mainline with the DSP and floating-point extensions; a Cortex-M4F runs it too.
//!
//! A pass holds five or six words of one operand in registers and streams the other past them
//! from the floating-point registers, which cost one cycle where a load costs two. UMAAL adds two
//! words to each product, so a pass needs no carry flag, and that flag can link the passes' tops.
//! There is no IT block: a skipped instruction need not take the time of an executed one.

use super::listing::Listing;

const N: usize = 16;
/// Where each pass starts in the held operand, and how many words it holds.
const PASSES: [(usize, usize); 3] = [(0, 6), (6, 5), (11, 5)];
pub(super) const REGISTERS: [&str; 14] =
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr"];
/// The floating-point register of p's lowest word during a reduction.
const P: usize = 16;

// The frame, in words: a double-length product, room for s16 to s31, and the arguments r0 to r3.
const RESULT: usize = 3 * N;
const A: usize = RESULT + 1;
const TERMS: usize = RESULT + 3;

pub(super) fn routines(minus_inverse: u32) -> [Listing; 5] {
    let finish = |s| reduce_and_leave(s, minus_inverse);
    [add(), sub(), finish(mul()), finish(square()), finish(dot())]
}

pub(super) fn list(registers: &[&str]) -> String {
    format!("{{{}}}", registers.join(", "))
}

/// Loads or stores consecutive words of the frame, in pairs where it can.
fn frame(s: &mut Listing, op: &str, registers: &[&str], word: usize) {
    for (i, pair) in registers.chunks(2).enumerate() {
        let double = if pair.len() == 2 { "d" } else { "" };
        emit!(s, "{op}{double} {}, [sp, #{}]", pair.join(", "), 4 * (word + 2 * i));
    }
}

/// Reads floating-point registers, in pairs where they are neighbours.
pub(super) fn fetch(s: &mut Listing, registers: &[&str], sources: &[usize]) {
    for (registers, sources) in registers.chunks(2).zip(sources.chunks(2)) {
        match *sources {
            [a, b] if b == a + 1 => emit!(s, "vmov {}, s{a}, s{b}", registers.join(", ")),
            _ => (registers.iter().zip(sources)).for_each(|(r, a)| emit!(s, "vmov {r}, s{a}")),
        }
    }
}

pub(super) fn span(start: usize, length: usize) -> Vec<usize> {
    (start..start + length).collect()
}

/// The registers of one pass. Five held words leave room to move two words at a time.
struct Pass {
    held: &'static [&'static str],
    /// The columns that are still growing, lowest first.
    window: Vec<&'static str>,
    streamed: &'static [&'static str],
    carries: Vec<&'static str>,
}

impl Pass {
    fn new(width: usize) -> Self {
        let (held, rest) = REGISTERS.split_at(width);
        let (window, rest) = rest.split_at(width);
        let (streamed, carries) = rest.split_at(rest.len() / 2);
        Self { held, window: window.to_vec(), streamed, carries: carries.to_vec() }
    }

    /// Adds `word * held + carry` to the window, and slides it. Returns the finished column.
    fn step(&mut self, s: &mut Listing, word: &str, carry: &'static str) -> &'static str {
        for (column, held) in self.window.iter().zip(self.held) {
            emit!(s, "umaal {column}, {carry}, {held}, {word}");
        }
        self.window.push(carry);
        self.window.remove(0)
    }

    /// Streams `sources` past the held words into the frame from `column` on, adding what is
    /// there if `accumulate`. Returns the window's column.
    fn stream(
        &mut self,
        s: &mut Listing,
        sources: &[usize],
        mut column: usize,
        accumulate: bool,
    ) -> usize {
        for sources in sources.chunks(self.streamed.len()) {
            let n = sources.len();
            fetch(s, &self.streamed[..n], sources);
            if accumulate {
                frame(s, "ldr", &self.carries[..n], column);
            } else {
                self.carries[..n].iter().for_each(|carry| emit!(s, "mov {carry}, #0"));
            }
            for i in 0..n {
                self.carries[i] = self.step(s, self.streamed[i], self.carries[i]);
            }
            frame(s, "str", &self.carries[..n], column);
            column += n;
        }
        column
    }

    /// Adds the window to the frame. The carry flag comes from the pass before, unless `first`.
    fn merge(&self, s: &mut Listing, column: usize, first: bool) {
        frame(s, "ldr", self.held, column);
        for (i, (sum, word)) in self.held.iter().zip(&self.window).enumerate() {
            emit!(s, "{} {sum}, {sum}, {word}", if first && i == 0 { "adds" } else { "adcs" });
        }
        frame(s, "str", self.held, column);
    }
}

/// Multiplies each block of `a` by the words that `streams` names for it, from the column it
/// names. The product replaces the frame's, or is added to it if `accumulate`.
fn product(
    s: &mut Listing,
    accumulate: bool,
    streams: impl Fn(usize, usize) -> (usize, Vec<usize>),
) {
    for (start, width) in PASSES {
        s.comment(&format!("pass with a[{start}..{}]", start + width));
        let mut pass = Pass::new(width);
        frame(s, "ldr", &["r0"], A);
        if start > 0 {
            emit!(s, "add r0, r0, #{}", 4 * start);
        }
        emit!(s, "ldm r0, {}", list(pass.held));
        pass.window.iter().for_each(|column| emit!(s, "mov {column}, #0"));
        let (column, sources) = streams(start, width);
        let top = pass.stream(s, &sources, column, accumulate || start > 0);
        if accumulate {
            pass.merge(s, top, start == 0);
        } else {
            frame(s, "str", &pass.window, top);
        }
    }
}

fn multiply(s: &mut Listing, accumulate: bool) {
    emit!(s, "vldm r2, {{s0-s15}}");
    product(s, accumulate, |start, _| (start, span(0, N)));
}

fn enter(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "push {{r0-r11, lr}}");
    emit!(s, "vpush {{s16-s31}}");
    emit!(s, "sub sp, sp, #{}", 8 * N);
    s
}

fn load_p(s: &mut Listing) {
    emit!(s, "adr.w r0, 9f");
    emit!(s, "vldm r0, {{s16-s31}}");
}

/// Writes the frame's high half, less p unless that borrows, to the address in lr.
fn subtract_p_once(s: &mut Listing) {
    s.comment("subtract p, and add it back if that borrowed");
    let (words, p) = (&REGISTERS[..8], &REGISTERS[8..10]);
    let with_p = |s: &mut Listing, half: usize, op: &dyn Fn(usize, &str, &str) -> String| {
        for (i, word) in words.iter().enumerate() {
            if i % 2 == 0 {
                fetch(s, p, &span(P + 8 * half + i, 2));
            }
            s.instruction(op(8 * half + i, word, p[i % 2]));
        }
    };
    emit!(s, "add r12, sp, #{}", 4 * N);
    for half in 0..2 {
        emit!(s, "ldm r12, {}", list(words));
        with_p(s, half, &|i, word, p| {
            format!("{} {word}, {word}, {p}", if i == 0 { "subs" } else { "sbcs" })
        });
        emit!(s, "stm r12!, {}", list(words));
    }
    emit!(s, "sub r12, r12, #{}", 4 * N);
    borrow_to_bit(s, "r10", "r11");
    for half in 0..2 {
        emit!(s, "ldm r12!, {}", list(words));
        with_p(s, half, &|_, word, p| format!("umaal {word}, r11, r10, {p}"));
        emit!(s, "stm lr!, {}", list(words));
    }
}

/// Sets `bit` to 1 after a borrow and to 0 otherwise, and clears `carry`.
fn borrow_to_bit(s: &mut Listing, bit: &str, carry: &str) {
    emit!(s, "mov {carry}, #0");
    emit!(s, "adc {bit}, {carry}, #0");
    emit!(s, "eor {bit}, {bit}, #1");
}

/// Reduces the frame's product, whose high half is below p, with p loaded, and returns.
fn reduce_and_leave(mut s: Listing, minus_inverse: u32) -> Listing {
    emit!(s, "movw r0, #{:#x}", minus_inverse & 0xffff);
    emit!(s, "movt r0, #{:#x}", minus_inverse >> 16);
    emit!(s, "vmov s15, r0");
    for (start, width) in PASSES {
        s.comment(&format!(
            "find the multiple of p that clears columns {start}..{}",
            start + width
        ));
        let mut pass = Pass::new(width);
        fetch(&mut s, pass.held, &span(P, width));
        frame(&mut s, "ldr", &pass.window, start);
        emit!(s, "mov {}, #0", pass.carries[0]);
        let multiple = pass.streamed[0];
        let inverse = pass.streamed[pass.streamed.len() - 1];
        for i in 0..width {
            if i == 0 || inverse == multiple {
                emit!(s, "vmov {inverse}, s15");
            }
            emit!(s, "mul {multiple}, {inverse}, {}", pass.window[0]);
            emit!(s, "vmov s{i}, {multiple}");
            // The finished column is zero, which is what the next step's carry must be.
            pass.carries[0] = pass.step(&mut s, multiple, pass.carries[0]);
        }
        s.comment("hold that multiple, and stream the rest of p");
        fetch(&mut s, pass.held, &span(0, width));
        let top = pass.stream(&mut s, &span(P + width, N - width), start + width, true);
        pass.merge(&mut s, top, start == 0);
    }
    frame(&mut s, "ldr", &["lr"], RESULT);
    subtract_p_once(&mut s);
    emit!(s, "add sp, sp, #{}", 8 * N);
    emit!(s, "vpop {{s16-s31}}");
    emit!(s, "add sp, sp, #16");
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

fn mul() -> Listing {
    let mut s = enter("[r0] = [r1] * [r2] / 2^512 mod p; the result may overwrite an operand");
    multiply(&mut s, false);
    load_p(&mut s);
    s
}

/// A square, block by block: with `a = L + H` split after a block `L`, that block contributes
/// `L * (L + 2H)`.
fn square() -> Listing {
    let mut s = enter("[r0] = [r1]^2 / 2^512 mod p");
    let [_, (second, _), (third, _)] = PASSES;
    let doubled = |word: usize| N + word - second;
    let doubled_alone = doubled(N);
    emit!(s, "vldm r1, {{s0-s15}}");

    s.comment("double the words after the first block; the top bit is free");
    let words = &REGISTERS[2..2 + N - second];
    emit!(s, "add r1, r1, #{}", 4 * second);
    emit!(s, "ldm r1, {}", list(words));
    emit!(s, "lsl r0, {}, #1", words[third - second]);
    emit!(s, "vmov s{doubled_alone}, r0");
    for (i, word) in words.iter().enumerate() {
        emit!(s, "{} {word}, {word}, {word}", if i == 0 { "adds" } else { "adcs" });
    }
    for (i, pair) in words.chunks(2).enumerate() {
        emit!(s, "vmov s{}, s{}, {}", N + 2 * i, N + 2 * i + 1, pair.join(", "));
    }

    product(&mut s, false, |start, width| {
        let mut sources = span(start, width);
        sources.extend((start + width..N).map(doubled));
        if start == second {
            sources[width] = doubled_alone;
        }
        (2 * start, sources)
    });
    load_p(&mut s);
    s
}

fn dot() -> Listing {
    let mut s = enter("[r0] = the sum of [r1][k] * [r2][k] / 2^512 mod p, for k below r3");
    multiply(&mut s, false);
    frame(&mut s, "ldr", &["r3"], TERMS);
    emit!(s, "vmov s16, r3");
    emit!(s, "b 3f");

    s.label(2);
    frame(&mut s, "str", &["r3"], TERMS);
    frame(&mut s, "ldr", &["r1", "r2"], A);
    emit!(s, "add r1, r1, #64");
    emit!(s, "add r2, r2, #64");
    frame(&mut s, "str", &["r1", "r2"], A);
    multiply(&mut s, true);
    frame(&mut s, "ldr", &["r3"], TERMS);
    s.label(3);
    emit!(s, "subs r3, r3, #1");
    emit!(s, "bne 2b");

    s.comment("the high half is below 2p, or below p for up to two terms");
    emit!(s, "vmov r3, s16");
    load_p(&mut s);
    emit!(s, "cmp r3, #2");
    emit!(s, "bls 4f");
    emit!(s, "add lr, sp, #{}", 4 * N);
    subtract_p_once(&mut s);
    s.label(4);
    s
}

/// Four words at a time, writes `first`'s result to `[r0]`, and then adds p if it borrowed.
fn additive(summary: &str, first: impl Fn(&mut Listing, usize, &[&str], &[&str])) -> Listing {
    let mut s = Listing::new(summary);
    let (x, y) = (&REGISTERS[4..8], &REGISTERS[8..12]);
    emit!(s, "push {{r4-r11, lr}}");
    for chunk in 0..N / 4 {
        emit!(s, "ldm r1!, {}", list(x));
        emit!(s, "ldm r2!, {}", list(y));
        first(&mut s, chunk, x, y);
        for (i, (x, y)) in x.iter().zip(y).enumerate() {
            emit!(s, "{} {x}, {x}, {y}", if chunk + i == 0 { "subs" } else { "sbcs" });
        }
        emit!(s, "stm r0!, {}", list(x));
    }
    s.comment("add p if that borrowed");
    borrow_to_bit(&mut s, "r1", "r2");
    emit!(s, "sub r0, r0, #{}", 4 * N);
    emit!(s, "adr.w r3, 9f");
    for _ in 0..N / 4 {
        emit!(s, "ldm r0, {}", list(x));
        emit!(s, "ldm r3!, {}", list(y));
        x.iter().zip(y).for_each(|(x, y)| emit!(s, "umaal {x}, r2, r1, {y}"));
        emit!(s, "stm r0!, {}", list(x));
    }
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

/// A sum modulo p. Its carries go through UMAAL, which leaves the flag to the subtraction of p.
fn add() -> Listing {
    additive("[r0] = [r1] + [r2] mod p", |s, chunk, x, y| {
        if chunk == 0 {
            emit!(s, "adr.w r3, 9f");
            emit!(s, "mov r12, #0");
            emit!(s, "mov lr, #1");
        }
        x.iter().zip(y).for_each(|(x, y)| emit!(s, "umaal {x}, r12, lr, {y}"));
        emit!(s, "ldm r3!, {}", list(y));
    })
}

fn sub() -> Listing {
    additive("[r0] = [r1] - [r2] mod p", |_, _, _, _| {})
}
