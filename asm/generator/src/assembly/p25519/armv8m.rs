//! UMAAL products whose low half waits in s8 to s15, so that nothing is spilled to the stack.

use super::curve::A24;
use crate::assembly::listing::Listing;
use crate::assembly::schedule::reorder;
use crate::assembly::thumb::{REGISTERS, fetch, list, span};

/// The floating-point register of a product's lowest word.
const LOW: usize = 8;

pub(super) fn routines() -> [(&'static str, Listing); 5] {
    [
        ("add", add()),
        ("sub", sub()),
        ("mul", reorder(&mul())),
        ("square", reorder(&square())),
        ("add_a24_times", reorder(&add_a24_times())),
    ]
}

/// Leaves `[r1] op [r2]` in the registers that it returns, and the flags of its top word.
fn additive(summary: &str, ops: [&str; 2]) -> (Listing, &'static [&'static str]) {
    let mut s = Listing::new(summary);
    let (words, other) = (&REGISTERS[4..12], ["r1", "r3", "r12", "lr"]);
    emit!(s, "push {{r4-r11, lr}}");
    emit!(s, "ldm r1, {}", list(words));
    for (half, ops) in words.chunks(4).zip([ops, [ops[1]; 2]]) {
        emit!(s, "ldm r2!, {}", list(&other));
        s.chain3(ops, half, &other);
    }
    s.comment("a carry is worth 38, and a second one cannot pass the lowest word");
    (s, words)
}

fn correct(mut s: Listing, ops: [&str; 2], words: &[&str], carry_to_38: &[&str]) -> Listing {
    for length in [8, 1] {
        carry_to_38.iter().for_each(|instruction| emit!(s, "{instruction}"));
        s.chain3(ops, &words[..length], &[&["r1"][..], &["#0"; 7]].concat()[..length]);
    }
    emit!(s, "stm r0, {}", list(words));
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

fn add() -> Listing {
    let (mut s, words) = additive("[r0] = [r1] + [r2]", ["adds", "adcs"]);
    emit!(s, "mov r2, #38");
    correct(s, ["adds", "adcs"], words, &["sbc r1, r1, r1", "bic r1, r2, r1"])
}

fn sub() -> Listing {
    let (s, words) = additive("[r0] = [r1] - [r2]", ["subs", "sbcs"]);
    correct(s, ["subs", "sbcs"], words, &["sbc r1, r1, r1", "and r1, r1, #38"])
}

/// Adds `factor` times `high` to the low half, and returns that. `saved` arguments lie on the
/// stack, the result's address first.
fn fold(mut s: Listing, high: &[&str], factor: u32, saved: usize) -> Listing {
    let free: Vec<_> = REGISTERS.into_iter().filter(|name| !high.contains(name)).collect();
    let [result, k, carry, top, even, odd] = free[..] else {
        panic!("eight of fourteen are taken")
    };
    s.comment(&format!("add {factor} times the high half"));
    emit!(s, "ldr {result}, [sp], #{}", 4 * saved);
    emit!(s, "movw {k}, #{}", factor & 0xffff);
    if factor >> 16 != 0 {
        emit!(s, "movt {k}, #{}", factor >> 16);
    }
    fetch(&mut s, &[top], &[LOW + 7]);
    emit!(s, "mov {carry}, #0");
    emit!(s, "umlal {top}, {carry}, {k}, {}", high[7]);
    s.chain3(["adds", "adc"], &[top, carry], &[top, carry]);
    emit!(s, "mov {even}, #19");
    emit!(s, "mul {carry}, {carry}, {even}");
    for i in [0, 2, 4, 6] {
        let words = &[even, odd][..2.min(7 - i)];
        fetch(&mut s, words, &span(LOW + i, words.len()));
        for (word, high) in words.iter().zip(&high[i..]) {
            emit!(s, "umaal {word}, {carry}, {k}, {high}");
        }
        if i == 6 {
            emit!(s, "add {odd}, {carry}, {top}, lsr #1");
        }
        emit!(s, "strd {even}, {odd}, [{result}, #{}]", 4 * i);
    }
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

/// A product. Four words of b at a time are held in registers, and a's words stream past them from
/// s0 to s7.
fn mul() -> Listing {
    let mut s = Listing::new("[r0] = [r1] * [r2]");
    let (t, held, words) = (&REGISTERS[4..12], &REGISTERS[..4], &REGISTERS[12..]);
    let row = |s: &mut Listing, window: &[&str], carry: &str, word: &str| {
        for (column, held) in window.iter().zip(held) {
            emit!(s, "umaal {column}, {carry}, {held}, {word}");
        }
    };
    // Column c of the first pass is in t[c % 8].
    let columns = |start: usize| (start..start + 5).map(|c| t[c % 8]).collect::<Vec<_>>();
    emit!(s, "push {{r0, r2, r4-r11, lr}}");
    emit!(s, "vldm r1, {{s0-s7}}");
    emit!(s, "ldm r2, {}", list(held));
    for i in 0..8 {
        s.comment(&format!("add a[{i}] * b[..4]"));
        let (window, word) = (columns(i), words[i % 2]);
        if i % 2 == 0 {
            fetch(&mut s, words, &span(i, 2));
        }
        if i == 0 {
            emit!(s, "umull {}, {}, {}, {word}", t[0], t[1], held[0]);
            for j in 1..4 {
                emit!(s, "mov {}, #0", t[j + 1]);
                emit!(s, "umlal {}, {}, {}, {word}", t[j], t[j + 1], held[j]);
            }
        } else {
            emit!(s, "mov {}, #0", window[4]);
            row(&mut s, &window, window[4], word);
        }
        if i == 1 || i == 3 {
            emit!(s, "vmov s{}, s{}, {}, {}", LOW + i - 1, LOW + i, t[i - 1], t[i]);
        }
    }

    emit!(s, "ldr r0, [sp, #4]");
    emit!(s, "add r0, r0, #16");
    emit!(s, "ldm r0, {}", list(held));
    let (mut window, mut spare) = (t[4..].to_vec(), words[1]);
    for i in 0..8 {
        s.comment(&format!("add a[{i}] * b[4..]"));
        fetch(&mut s, &words[..1], &[i]);
        // Columns 8 to 11 of the first pass come in as the last four rows' carries.
        let carry = if i < 4 { spare } else { t[i - 4] };
        if i < 4 {
            emit!(s, "mov {carry}, #0");
        }
        row(&mut s, &window[window.len() - 4..], carry, words[0]);
        window.push(carry);
        if i < 4 {
            spare = window.remove(0);
            emit!(s, "vmov s{}, {spare}", LOW + 4 + i);
        }
    }
    fold(s, &window, 38, 2)
}

/// A square, column by column, with all of a in registers.
///
/// Each UMAAL takes in two words of its column and
/// gives one back, and one to the next; the carry flag doubles the columns as they finish.
fn square() -> Listing {
    let mut s = Listing::new("[r0] = [r1]^2");
    let (a, mut free) = (&REGISTERS[..8], REGISTERS[8..].to_vec());
    let take = |free: &mut Vec<&'static str>| free.pop().expect("fourteen registers are enough");
    let zero = |s: &mut Listing, free: &mut Vec<&'static str>| {
        let register = take(free);
        emit!(s, "mov {register}, #0");
        register
    };
    emit!(s, "push {{r0, r4-r11, lr}}");
    emit!(s, "ldm r1, {}", list(a));
    let (squares, lowest) = (take(&mut free), free[0]);
    emit!(s, "umull {lowest}, {squares}, {0}, {0}", a[0]);
    emit!(s, "vmov s{LOW}, {lowest}");

    let (mut carries, mut high) = (Vec::new(), Vec::new());
    for c in 1..15usize {
        s.comment(&format!("column {c}"));
        let mut words = std::mem::take(&mut carries);
        for i in c.saturating_sub(7)..c.div_ceil(2) {
            let (op, low, carry) = match (words.pop(), words.pop()) {
                (Some(low), Some(carry)) => ("umaal", low, carry),
                (Some(low), None) => ("umlal", low, zero(&mut s, &mut free)),
                _ => ("umull", take(&mut free), take(&mut free)),
            };
            emit!(s, "{op} {low}, {carry}, {}, {}", a[i], a[c - i]);
            words.push(low);
            carries.push(carry);
        }
        let [word] = words[..] else { panic!("each column comes down to one word") };
        emit!(s, "{} {word}, {word}, {word}", if c == 1 { "adds" } else { "adcs" });
        if c % 2 == 0 {
            emit!(s, "umaal {word}, {squares}, {0}, {0}", a[c / 2]);
        }
        free.extend(c.checked_sub(7).map(|done| a[done]));
        if c % 2 == 1 {
            let nothing = zero(&mut s, &mut free);
            emit!(s, "umaal {word}, {squares}, {nothing}, {nothing}");
            free.push(nothing);
        }
        if c < 8 {
            emit!(s, "vmov s{}, {word}", LOW + c);
            free.push(word);
        } else {
            high.push(word);
        }
    }
    emit!(s, "adc {squares}, {squares}, #0");
    high.push(squares);
    fold(s, &high, 38, 1)
}

fn add_a24_times() -> Listing {
    let mut s = Listing::new("[r0] = [r1] + (A + 2) / 4 * [r2]");
    emit!(s, "push {{r0, r4-r11, lr}}");
    emit!(s, "vldm r1, {{s8-s15}}");
    emit!(s, "ldm r2, {}", list(&REGISTERS[..8]));
    fold(s, &REGISTERS[..8], A24, 1)
}
