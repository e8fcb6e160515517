//! ML-KEM's ring on Cortex-M, two coefficients to a word, by Plantard's reduction as Huang and
//! others adapted it to signed numbers (2022). A product comes out within q/2 of zero.
//!
//! The loops are short, so that they run from a flash cache. r0 walks the polynomial, r1 the roots,
//! and r2 counts. r3 and r4 hold q and 8q.

use super::listing::Listing;
use super::schedule::schedule;
use super::thumb::{REGISTERS, list};
use crate::files::File;

const Q: u32 = 3329;
/// 1/q modulo 2^32.
const Q_INVERSE: u32 = 0x6ba8_f301;
const WORDS: usize = 128;
/// The forward transform's passes: how many layers each does, and the words between its operands.
const PASSES: [(usize, usize); 4] = [(2, 32), (2, 8), (2, 2), (1, 1)];

fn enter(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    emit!(s, "push {{r4-r11, lr}}");
    emit!(s, "movw r3, #{Q}");
    emit!(s, "movw r4, #{}", 8 * Q);
    s
}

fn constant(s: &mut Listing, register: &str, value: u32) {
    emit!(s, "movw {register}, #{}", value & 0xffff);
    emit!(s, "movt {register}, #{}", value >> 16);
}

/// Multiplies both coefficients of the value `x` by a prepared constant.
fn multiply(x: &str, factor: &str) -> [String; 5] {
    [
        format!("smulwb %low, {factor}, {x}"),
        format!("smulwt %high, {factor}, {x}"),
        "smlabb %low, %low, r3, r4".into(),
        "smlabb %high, %high, r3, r4".into(),
        format!("pkhtb {x}, %high, %low, asr #16"),
    ]
}

/// The butterflies on one set of words, which are `stride` apart.
fn butterflies(layers: usize, stride: usize, roots: &[&str], back: bool) -> Vec<String> {
    let each =
        |op| (0..1 << layers).map(move |i| format!("{op} %0x{i}, [r0, #{}]", 4 * stride * i));
    let mut lines: Vec<_> = each("ldr").collect();
    let pairs = match (layers, back) {
        (1, _) => vec![(0, 1, 0)],
        (_, false) => vec![(0, 2, 0), (1, 3, 0), (0, 1, 1), (2, 3, 2)],
        (_, true) => vec![(0, 1, 2), (2, 3, 1), (0, 2, 0), (1, 3, 0)],
    };
    // Each butterfly gives its first word a new name.
    let mut versions = [0; 4];
    for (i, j, root) in pairs {
        let [a, b] = [i, j].map(|k| format!("%{}x{k}", versions[k]));
        versions[i] += 1;
        let sum = format!("uadd16 %{}x{i}, {a}, {b}", versions[i]);
        if back {
            lines.extend([sum, format!("usub16 {b}, {b}, {a}")]);
            lines.extend(multiply(&b, roots[root]));
        } else {
            lines.extend(multiply(&b, roots[root]));
            lines.extend([sum, format!("usub16 {b}, {a}, {b}")]);
        }
    }
    for i in (0..1 << layers).rev() {
        let word = format!("%{}x{i}", versions[i]);
        // Only this one is a sum of sums, and multiplying by one reduces it.
        if back && i == 0 && stride < PASSES[0].1 {
            lines.push("ldr %one, [sp, #0]".into());
            lines.extend(multiply(&word, "%one"));
        }
        lines.push(format!("str {word}, [r0, #{}]", 4 * stride * i));
    }
    lines
}

/// The top of r2 counts a block's sets of words, and its bottom the blocks.
fn pass(s: &mut Listing, (layers, stride): (usize, usize), back: bool) {
    let (roots, free) = REGISTERS[5..].split_at((1 << layers) - 1);
    s.comment(&format!("{} words at a time, {stride} apart", 1 << layers));
    emit!(s, "movs r2, #{}", WORDS / (stride << layers));
    s.label(1);
    match (roots, back) {
        ([root], false) => emit!(s, "ldr {root}, [r1], #4"),
        ([root], true) => emit!(s, "ldr {root}, [r1, #-4]!"),
        _ => emit!(s, "{} r1!, {}", if back { "ldmdb" } else { "ldm" }, list(roots)),
    }
    s.label(2);
    schedule(s, &butterflies(layers, stride, roots, back), free);
    if stride > 1 {
        emit!(s, "adds r0, #4");
        emit!(s, "adds r2, r2, #{:#x}", (1 << 32) / stride as u64);
        emit!(s, "bcc 2b");
    }
    emit!(s, "add r0, r0, #{}", 4 * ((stride << layers) - if stride > 1 { stride } else { 0 }));
    emit!(s, "subs r2, #1");
    emit!(s, "bne 1b");
    emit!(s, "sub r0, r0, #{}", 4 * WORDS);
}

fn leave(mut s: Listing) -> Listing {
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

fn transform() -> Listing {
    let mut s = enter("The transform of [r0], by the roots at r1");
    PASSES.into_iter().for_each(|shape| pass(&mut s, shape, false));
    leave(s)
}

fn transform_back() -> Listing {
    let mut s = enter("128 times the inverse transform of [r0], by the roots at r1");
    constant(&mut s, "r2", (Q - ((1 << 32) % u64::from(Q)) as u32).wrapping_mul(Q_INVERSE));
    emit!(s, "push {{r2}}");
    emit!(s, "add r1, r1, #{}", 4 * (WORDS - 1));
    PASSES.into_iter().rev().for_each(|shape| pass(&mut s, shape, true));
    emit!(s, "add sp, sp, #4");
    leave(s)
}

/// Repeats `body` until it has covered a polynomial, with each of `pointers` going on by `words`.
fn repeat(
    mut s: Listing,
    body: &[String],
    words: usize,
    pointers: &[&str],
    free: &[&str],
) -> Listing {
    schedule(&mut s, body, free);
    pointers.iter().for_each(|pointer| emit!(s, "adds {pointer}, #{}", 4 * words));
    emit!(s, "subs r2, #{words}");
    emit!(s, "bne 1b");
    leave(s)
}

fn scale() -> Listing {
    let mut s = enter("[r0] *= r1, which is prepared as the roots are");
    emit!(s, "movs r2, #{WORDS}");
    s.label(1);
    let mut body = Vec::new();
    for offset in [0, 4] {
        body.push(format!("ldr %x, [r0, #{offset}]"));
        body.extend(multiply("%x", "r1"));
        body.push(format!("str %x, [r0, #{offset}]"));
    }
    repeat(s, &body, 2, &["r0"], &REGISTERS[5..])
}

fn add_product() -> Listing {
    let mut s = Listing::new("[r0] += [r2] * [r3] / -2^32, by the last layer's roots at r1");
    emit!(s, "push {{r4-r11, lr}}");
    emit!(s, "mov r5, r2");
    emit!(s, "mov r6, r3");
    emit!(s, "movw r3, #{Q}");
    emit!(s, "movw r4, #{}", 8 * Q);
    constant(&mut s, "r7", Q_INVERSE);
    emit!(s, "movs r2, #{WORDS}");
    s.label(1);
    emit!(s, "ldr r8, [r1], #4");
    let mut body = Vec::new();
    // The second pair's root is the negative of the first's.
    for (offset, low) in [(0, "smuad"), (4, "smusd")] {
        body.extend([
            format!("ldr %b, [r6, #{offset}]"),
            format!("ldr %a, [r5, #{offset}]"),
            "smulwt %t, r8, %b".into(),
            "smuadx %high, %a, %b".into(),
            "smlabb %t, %t, r3, r4".into(),
            "pkhbt %t, %b, %t".into(),
            format!("{low} %low, %a, %t"),
            "mul %high, %high, r7".into(),
            "mul %low, %low, r7".into(),
            "smlatb %high, %high, r3, r4".into(),
            "smlatb %low, %low, r3, r4".into(),
            "pkhtb %t, %high, %low, asr #16".into(),
            format!("ldr %sum, [r0, #{offset}]"),
            "uadd16 %sum, %sum, %t".into(),
            format!("str %sum, [r0, #{offset}]"),
        ]);
    }
    repeat(s, &body, 2, &["r0", "r5", "r6"], &REGISTERS[9..])
}

pub(super) fn files() -> [File; 4] {
    assert_eq!(Q.wrapping_mul(Q_INVERSE), 1);
    [
        ("transform", transform()),
        ("transform_back", transform_back()),
        ("scale", scale()),
        ("add_product", add_product()),
    ]
    .map(|(name, listing)| File::new(&format!("asm/src/ring/armv8m/{name}.s"), listing.0))
}
