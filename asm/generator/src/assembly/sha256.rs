//! SHA-256's compression function (FIPS 180-4) for Cortex-M, as two short loops.
//!
//! Each Σ is a rotation of x ^ x′ ^ x″, so its last rotation is a shifted operand of the sum.

use super::listing::Listing;
use super::schedule::schedule;
use super::thumb::REGISTERS;
use crate::files::File;

const ROUNDS: usize = 64;
/// The words of the schedule that one turn of its loop makes.
const WORDS: usize = 2;

/// Closes a loop in which r1 walks the schedule, which is the frame.
fn repeat_until(s: &mut Listing, step: usize, end: usize) {
    emit!(s, "adds r1, #{}", 4 * step);
    emit!(s, "add r0, sp, #{}", 4 * end);
    emit!(s, "cmp r0, r1");
    emit!(s, "bne 1b");
}

/// Word 16 + `i` from r1.
fn extend(i: usize) -> Vec<String> {
    let word = |back: usize| format!("[r1, #{}]", 4 * (16 + i - back));
    let mut lines = vec![format!("ldr %w, {}", word(16)), format!("ldr %x, {}", word(7))];
    lines.push("add %w, %w, %x".into());
    for (back, [first, second, shift]) in [(15, [7, 18, 3]), (2, [17, 19, 10])] {
        lines.extend([
            format!("ldr %x, {}", word(back)),
            format!("eor %t, %x, %x, ror #{}", second - first),
            format!("lsr %x, %x, #{shift}"),
            format!("eor %x, %x, %t, ror #{first}"),
            "add %w, %w, %x".into(),
        ]);
    }
    lines.push(format!("str %w, {}", word(0)));
    lines
}

/// Round `i` of eight, after which the names have gone once round the registers.
fn round(i: usize) -> Vec<String> {
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|k| REGISTERS[4 + (8 + k - i) % 8]);
    let sigma = |x: &str, [first, second, third]: [usize; 3]| {
        [
            format!("eor %t, {x}, {x}, ror #{}", second - first),
            format!("eor %t, %t, {x}, ror #{}", third - first),
            format!("add {h}, {h}, %t, ror #{first}"),
        ]
    };
    let add = format!("add {h}, {h}, %t");
    let mut lines = Vec::new();
    for table in ["r1", "r2"] {
        lines.extend([format!("ldr %t, [{table}, #{}]", 4 * i), add.clone()]);
    }
    lines.extend([format!("eor %t, {f}, {g}"), format!("and %t, %t, {e}")]);
    lines.extend([format!("eor %t, %t, {g}"), add.clone()]);
    lines.extend(sigma(e, [6, 11, 25]));
    lines.push(format!("add {d}, {d}, {h}"));
    lines.extend(sigma(a, [2, 13, 22]));
    // The majority is b ^ (a ^ b) & (b ^ c), and this round's a ^ b is the next one's b ^ c.
    let [now, before] = [i, i + 1].map(|i| ["%even", "%odd"][i % 2]);
    lines.extend((i == 0).then(|| format!("eor {before}, {b}, {c}")));
    lines.extend([format!("eor {now}, {a}, {b}"), format!("and %t, {now}, {before}")]);
    lines.extend([format!("eor %t, %t, {b}"), add]);
    lines
}

pub(super) fn file() -> File {
    let mut s =
        Listing::new("Compresses the block at r1 into the state at r0, by the constants at r2");
    emit!(s, "push {{r0, r4-r11, lr}}");
    emit!(s, "sub sp, sp, #{}", 4 * ROUNDS);
    s.comment("the block's words, which may be unaligned");
    emit!(s, "mov r3, r1");
    emit!(s, "mov r1, sp");
    s.label(1);
    (0..4).for_each(|i| emit!(s, "ldr r{}, [r3, #{}]", 4 + i, 4 * i));
    emit!(s, "adds r3, #16");
    (4..8).for_each(|i| emit!(s, "rev r{i}, r{i}"));
    emit!(s, "stm r1, {{r4-r7}}");
    repeat_until(&mut s, 4, 16);

    s.comment("the rest of the schedule");
    emit!(s, "mov r1, sp");
    s.label(1);
    schedule(&mut s, &(0..WORDS).flat_map(extend).collect::<Vec<_>>(), &REGISTERS[3..]);
    repeat_until(&mut s, WORDS, ROUNDS - 16);

    s.comment("eight rounds");
    emit!(s, "ldr r0, [sp, #{}]", 4 * ROUNDS);
    emit!(s, "mov r1, sp");
    emit!(s, "ldm r0, {{r4-r11}}");
    s.label(1);
    schedule(&mut s, &(0..8).flat_map(round).collect::<Vec<_>>(), &["r0", "r3", "r12", "lr"]);
    emit!(s, "adds r2, #32");
    repeat_until(&mut s, 8, ROUNDS);

    s.comment("add the old state, and wipe the schedule");
    emit!(s, "ldr r0, [r1]");
    for half in REGISTERS[4..12].chunks(4) {
        emit!(s, "ldm r0, {{r2, r3, r12, lr}}");
        s.chain(["add"; 2], half, &["r2", "r3", "r12", "lr"]);
        emit!(s, "stm r0!, {{{}}}", half.join(", "));
    }
    emit!(s, "mov r1, sp");
    (2..10).for_each(|i| emit!(s, "movs r{i}, #0"));
    s.label(1);
    emit!(s, "stm r1, {{r2-r9}}");
    repeat_until(&mut s, 8, ROUNDS);
    emit!(s, "mov sp, r1");
    emit!(s, "pop {{r0, r4-r11, pc}}");
    File::new("asm/src/sha256/armv8m/compress.s", s.0)
}
