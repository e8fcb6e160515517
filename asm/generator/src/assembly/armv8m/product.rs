//! Double-length products in the frame. Each routine ends by jumping to the reduction.

use super::pass::{COPY, Pass, RESULT, frame, load, store};
use super::words::N;
use crate::assembly::listing::Listing;
use crate::assembly::thumb::{REGISTERS, at, list};

/// Where each pass starts in the held operand, and how many words it holds.
const PASSES: [(usize, usize); 3] = [(0, 5), (5, 5), (10, 6)];
const A: usize = RESULT + 1;
const B: usize = RESULT + 2;
const TERMS: usize = RESULT + 3;

/// Makes the frame, and saves the first `arguments` of r0 to r3 in it.
///
/// These listings are templates that name the reduction, so their other braces are doubled.
fn enter(summary: &str, arguments: usize) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "push.w {{{{r4-r11, lr}}}}");
    emit!(s, "sub.w sp, sp, #{}", 4 * (TERMS + 2));
    store(&mut s, &REGISTERS[..arguments], |i| frame(RESULT + i));
    s
}

pub fn leave(s: &mut Listing) {
    emit!(s, "add.w sp, sp, #{}", 4 * (TERMS + 2));
    emit!(s, "pop.w {{r4-r11, pc}}");
}

/// The product of `[r1]` and `[r2]` replaces the frame's, or is added to it if `accumulate`.
///
/// The last pass has no register for a pointer, so the first leaves it a copy of `[r2]`.
fn multiply(s: &mut Listing, accumulate: bool) {
    for (start, width) in PASSES {
        s.comment(&format!("pass with a[{start}..{}]", start + width));
        let mut pass = Pass::new(width);
        // The last pass's words replace the pointer to them.
        emit!(s, "ldm.w r1{}, {{{}}}", if width == 6 { "" } else { "!" }, list(pass.held));
        pass.clear_window(s);
        for j in 0..N {
            let source = if width == 6 { frame(COPY + j) } else { at("r2", j) };
            emit!(s, "ldr.w {}, {source}", pass.streamed);
            pass.take_carry(s, (accumulate || start > 0).then_some(start + j));
            if start == 0 {
                emit!(s, "str.w {}, {}", pass.streamed, frame(COPY + j));
            }
            pass.row(s, Some(frame(start + j)));
        }
        if accumulate {
            pass.merge(s, start + N, width, start == 0);
        } else {
            store(s, &pass.window, |i| frame(start + N + i));
        }
    }
}

pub fn mul() -> Listing {
    let mut s = enter("[r0] = [r1] * [r2] / 2^544 mod p; the result may overwrite an operand", 1);
    multiply(&mut s, false);
    emit!(s, "b.w {{reduce}}");
    s
}

pub fn dot() -> Listing {
    let mut s = enter("[r0] = the sum of [r1][k] * [r2][k] / 2^544 mod p, for k below r3", 4);
    multiply(&mut s, false);
    s.label(2);
    load(&mut s, &["r3", "r1", "r2"], |i| frame([TERMS, A, B][i]));
    emit!(s, "subs.w r3, r3, #1");
    emit!(s, "beq.w 3f");
    emit!(s, "add.w r1, r1, #{}", 4 * N);
    emit!(s, "add.w r2, r2, #{}", 4 * N);
    store(&mut s, &["r1", "r2", "r3"], |i| frame(A + i));
    multiply(&mut s, true);
    emit!(s, "b.w 2b");
    s.label(3);
    emit!(s, "b.w {{reduce}}");
    s
}

/// A square in 136 products: row j is a[j] times itself and twice the words below it.
///
/// Those words are held doubled, which loses the top bit of a[j − 1]. That bit's share is a[j] or
/// zero, and is added to the square of a[j].
pub fn square() -> Listing {
    let mut s = enter("[r0] = [r1]^2 / 2^544 mod p", 1);
    for (start, width) in PASSES {
        s.comment(&format!("the square of a[{start}..{}]", start + width));
        let mut pass = Pass::new(width);
        // Nothing is streamed past the last six words, so that register can point to them.
        let a = if width == 6 { pass.streamed } else { "r1" };
        if width == 6 {
            emit!(s, "mov.w {a}, r1");
        }
        let (held, mut unused) = (pass.held, std::mem::take(&mut pass.window));
        let double = |s: &mut Listing, i: usize| {
            emit!(s, "{}.w {1}, {1}, {1}", if start + i == 0 { "adds" } else { "adcs" }, held[i]);
        };
        if start > 0 {
            emit!(s, "ldr.w {}, {}", unused[width - 1], at(a, start - 1));
        }
        load(&mut s, held, |i| at(a, start + i));
        for (i, word) in held.iter().enumerate() {
            let (share, column) = (unused.pop().expect("a register"), 2 * start + i);
            pass.take_carry(&mut s, (start > 0).then_some(column));
            match (start, i) {
                (0, 0) => emit!(s, "mov.w {share}, #0"),
                (_, 0) => emit!(s, "and.w {share}, {word}, {share}, asr #31"),
                _ => {
                    emit!(s, "and.w {share}, {word}, {}, asr #31", held[i - 1]);
                    double(&mut s, i - 1);
                }
            }
            pass.window.push(share);
            let mut triangle = Pass { streamed: word, window: pass.window, ..pass };
            triangle.row(&mut s, Some(frame(column)));
            (pass.window, pass.carry) = (triangle.window, triangle.carry);
        }
        if start + width < N {
            s.comment("twice those words, times the rest");
            double(&mut s, width - 1);
        }
        for j in start + width..N {
            emit!(s, "ldr.w {}, {}", pass.streamed, at(a, j));
            pass.take_carry(&mut s, (start > 0).then_some(start + j));
            pass.row(&mut s, Some(frame(start + j)));
        }
        store(&mut s, &pass.window, |i| frame(start + N + i));
    }
    emit!(s, "b.w {{reduce}}");
    s
}
