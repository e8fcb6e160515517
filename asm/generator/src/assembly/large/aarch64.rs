//! AArch64. x18 is left to the platform.

use super::karatsuba::{Flag, Karatsuba};
use super::machine::{
    Address, Base, Chain, Link, Machine, Pointer, Row, SCRATCH, SIGN, loop_label,
};
use crate::assembly::aarch64::{ACCUMULATOR, OPERAND as HELD, transfer};
use crate::assembly::listing::{Listing, MODULUS};

pub struct Aarch64;

const WINDOW: &[&str] = ACCUMULATOR.split_at(HELD.len()).0;
const COLUMNS: &str = "x0";
const STREAMED: &str = "x1";
const HALVES: [&str; 3] = ["x3", "x4", "x5"];
/// These two are a row's streamed word and its finished column, and a chain's mask and top.
const WORD: &str = "x6";
const FINISHED: &str = "x7";
const MASK: &str = "x6";
const TOP: &str = "x7";
const SPARE: &str = "x17";
/// The frame's words for the window's registers and the return address.
const SAVED: usize = WINDOW.len() + 2;

fn at(base: &str, word: usize) -> String {
    format!("[{base}, #{}]", 8 * word)
}

fn register(pointer: Pointer) -> &'static str {
    match pointer {
        Pointer::Columns => COLUMNS,
        Pointer::Streamed => STREAMED,
    }
}

fn address(s: &mut Listing, register: &str, Address(base, word): Address) {
    match base {
        Base::Argument(argument) => emit!(s, "ldr {register}, {}", at("sp", argument)),
        Base::Frame => emit!(s, "mov {register}, sp"),
        Base::Modulus => emit!(s, "adr {register}, {MODULUS}f"),
    }
    if word > 0 {
        emit!(s, "add {register}, {register}, #{}", 8 * word);
    }
}

/// The row of `WORD`. The chain of high halves moves the window down, and that of low halves follows.
/// Multiplications are issued two ahead of their use, for in-order cores.
fn multiply(s: &mut Listing, width: usize, addend: &str) {
    let window = &WINDOW[..width];
    emit!(s, "adds {FINISHED}, {}, {addend}", window[0]);
    for step in 0..2 * width + 2 {
        if step < 2 * width {
            let op = ["umulh", "mul"][step / width];
            emit!(s, "{op} {}, {WORD}, {}", HALVES[step % 3], HELD[step % width]);
        }
        let Some(ready) = step.checked_sub(2) else { continue };
        let (half, i) = (HALVES[ready % 3], ready % width);
        match (ready < width, i) {
            (true, _) => {
                emit!(s, "adcs {}, {}, {half}", window[i], window.get(i + 1).unwrap_or(&"xzr"));
            }
            (false, 0) => emit!(s, "adds {FINISHED}, {FINISHED}, {half}"),
            (false, _) => emit!(s, "adcs {0}, {0}, {half}", window[i - 1]),
        }
    }
    emit!(s, "adc {0}, {0}, xzr", window[width - 1]);
}

impl Machine for Aarch64 {
    const NAME: &str = "aarch64";
    const WORD_BITS: usize = 64;
    const WIDTH: usize = WINDOW.len();

    fn rows_in_loop(_: usize, _: bool) -> usize {
        8
    }

    fn enter(s: &mut Listing, frame: usize) {
        emit!(s, "sub sp, sp, #{}", 8 * (frame + SAVED));
        transfer(s, "stp", &["x0", "x1", "x2", "xzr"], "sp", 0);
        transfer(s, "stp", &[WINDOW, &["x29", "x30"]].concat(), "sp", frame);
    }

    fn leave(s: &mut Listing, frame: usize) {
        transfer(s, "ldp", &[WINDOW, &["x29", "x30"]].concat(), "sp", frame);
        emit!(s, "add sp, sp, #{}", 8 * (frame + SAVED));
        emit!(s, "ret");
    }

    fn repeat(s: &mut Listing, counter: usize, times: usize, body: impl FnOnce(&mut Listing)) {
        emit!(s, "mov {SPARE}, #{times}");
        s.label(loop_label(counter));
        emit!(s, "str {SPARE}, {}", at("sp", counter));
        body(s);
        emit!(s, "ldr {SPARE}, {}", at("sp", counter));
        emit!(s, "subs {SPARE}, {SPARE}, #1");
        emit!(s, "b.ne {}b", loop_label(counter));
    }

    fn point(s: &mut Listing, pointer: Pointer, at: Address) {
        address(s, register(pointer), at);
    }

    fn advance(s: &mut Listing, pointer: Pointer, words: usize) {
        emit!(s, "add {0}, {0}, #{1}", register(pointer), 8 * words);
    }

    fn advance_argument(s: &mut Listing, argument: usize, words: usize) {
        address(s, SPARE, Address(Base::Argument(argument), words));
        emit!(s, "str {SPARE}, {}", at("sp", argument));
    }

    fn hold(s: &mut Listing, at: Address, width: usize) {
        address(s, "x2", at);
        transfer(s, "ldp", &HELD[..width], "x2", 0);
    }

    fn clear_window(s: &mut Listing, width: usize) {
        WINDOW[..width].iter().for_each(|column| emit!(s, "mov {column}, xzr"));
    }

    fn load_window(s: &mut Listing, width: usize) {
        transfer(s, "ldp", &WINDOW[..width], COLUMNS, 0);
    }

    fn store_window(s: &mut Listing, width: usize, column: usize) {
        match width {
            1 => emit!(s, "str {}, {}", WINDOW[0], at(COLUMNS, column)),
            _ => transfer(s, "stp", &WINDOW[..width], COLUMNS, column),
        }
    }

    fn row(s: &mut Listing, Row { width, streamed, addend, finished }: Row) {
        addend.into_iter().for_each(|word| emit!(s, "ldr {FINISHED}, {}", at(COLUMNS, word)));
        emit!(s, "ldr {WORD}, {}", at(STREAMED, streamed));
        multiply(s, width, addend.map_or("xzr", |_| FINISHED));
        emit!(s, "str {FINISHED}, {}", at(COLUMNS, finished));
    }

    fn clearing_rows(s: &mut Listing, width: usize, modulus_words: usize) {
        emit!(s, "ldr {STREAMED}, {}", at("x2", modulus_words));
        for i in 0..width {
            emit!(s, "mul {WORD}, {}, {STREAMED}", WINDOW[0]);
            emit!(s, "str {WORD}, {}", at("sp", SCRATCH + i));
            multiply(s, width, "xzr");
        }
    }

    fn add_squares(s: &mut Listing, words: usize) {
        emit!(s, "cmn xzr, xzr");
        for i in 0..words {
            let (low, high) = (HELD[0], HELD[1 + i % 2]);
            let below = if i == 0 { "xzr" } else { HELD[2 - i % 2] };
            emit!(s, "ldr {WORD}, {}", at(STREAMED, i));
            transfer(s, "ldp", &[low, high], COLUMNS, 2 * i);
            emit!(s, "mul x2, {WORD}, {WORD}");
            emit!(s, "umulh x3, {WORD}, {WORD}");
            emit!(s, "extr x4, {low}, {below}, #63");
            emit!(s, "extr x5, {high}, {low}, #63");
            s.chain3(["adcs"; 2], &["x4", "x5"], &["x2", "x3"]);
            transfer(s, "stp", &["x4", "x5"], COLUMNS, 2 * i);
        }
    }

    fn chain(s: &mut Listing, Chain { result, first, link, words }: Chain) {
        address(s, "x0", result);
        first.into_iter().for_each(|first| address(s, "x1", first));
        link.operand().into_iter().for_each(|second| address(s, "x2", second));
        match link {
            Link::Subtract(_) => emit!(s, "cmp xzr, xzr"),
            Link::AddSigned(_) => emit!(s, "cmn {MASK}, {MASK}"),
            _ => emit!(s, "cmn xzr, xzr"),
        }
        for start in (0..words).step_by(WINDOW.len()) {
            first.into_iter().for_each(|_| transfer(s, "ldp", WINDOW, "x1", start));
            link.operand().into_iter().for_each(|_| transfer(s, "ldp", &HELD, "x2", start));
            match link {
                Link::AddIf(_) => s.chain3(["and"; 2], &HELD, &[MASK; 8]),
                Link::AddSigned(_) => s.chain3(["eor"; 2], &HELD, &[MASK; 8]),
                _ => {}
            }
            for (i, (sum, second)) in (start..).zip(WINDOW.iter().zip(HELD)) {
                let op = if matches!(link, Link::Subtract(_)) { "sbcs" } else { "adcs" };
                let second = link.operand().map_or([TOP, "xzr"][i.min(1)], |_| second);
                emit!(s, "{op} {sum}, {}, {second}", first.map_or("xzr", |_| sum));
            }
            transfer(s, "stp", WINDOW, "x0", start);
        }
    }

    fn mask_from_borrow(s: &mut Listing) {
        emit!(s, "sbc {MASK}, xzr, xzr");
    }
}

impl Karatsuba for Aarch64 {
    fn call(s: &mut Listing, label: u32, arguments: [Address; 3]) {
        arguments.iter().enumerate().for_each(|(i, &at)| address(s, &format!("x{i}"), at));
        emit!(s, "bl {label}f");
    }

    fn flag(s: &mut Listing, flag: Flag) {
        match flag {
            Flag::SaveSign => emit!(s, "str {MASK}, {}", at("sp", SIGN)),
            Flag::FlipSign => {
                emit!(s, "ldr {SPARE}, {}", at("sp", SIGN));
                emit!(s, "eor {SPARE}, {SPARE}, {MASK}");
                emit!(s, "str {SPARE}, {}", at("sp", SIGN));
            }
            Flag::LoadSign => {
                emit!(s, "ldr {MASK}, {}", at("sp", SIGN));
                emit!(s, "mov {TOP}, {MASK}");
            }
            Flag::AddCarryToTop => emit!(s, "adc {TOP}, {TOP}, xzr"),
        }
    }
}
