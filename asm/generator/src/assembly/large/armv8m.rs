//! Armv8-M Mainline with the DSP extension; a Cortex-M4 runs it too. A pass takes every register.

use super::machine::{Address, Base, Chain, Link, Machine, Pointer, Row, SCRATCH, loop_label};
use crate::assembly::listing::{Listing, MODULUS};
use crate::assembly::thumb::{at, list};

pub struct Armv8m;

const HELD: [&str; 5] = ["r3", "r4", "r5", "r6", "r7"];
const WINDOW: [&str; 5] = ["r8", "r9", "r10", "r11", "r12"];
const COLUMNS: &str = "r1";
const STREAMED: &str = "r2";
/// A row's streamed word, and its finished column. Both are free between rows.
const WORD: &str = "lr";
const FINISHED: &str = "r0";

/// A chain's registers, beside its pointers in r0 to r2 and its counter in lr.
const X: [&str; 4] = ["r4", "r5", "r6", "r7"];
const Y: [&str; 4] = ["r8", "r9", "r10", "r11"];
const MASK: &str = "r3";
/// The words in each turn of a chain's loop.
const TURN: usize = 16;

fn register(pointer: Pointer) -> &'static str {
    match pointer {
        Pointer::Columns => COLUMNS,
        Pointer::Streamed => STREAMED,
    }
}

fn address(s: &mut Listing, register: &str, Address(base, word): Address) {
    match base {
        Base::Argument(argument) => {
            emit!(s, "ldr.w {register}, {}", at("sp", argument));
            if word > 0 {
                emit!(s, "add.w {register}, {register}, #{}", 4 * word);
            }
        }
        Base::Frame => emit!(s, "add.w {register}, sp, #{}", 4 * word),
        Base::Modulus => emit!(s, "adr.w {register}, {MODULUS}f + {}", 4 * word),
    }
}

/// The row of `WORD`, with its addend in `FINISHED`. Each UMAAL's low half lands one register down.
fn multiply(s: &mut Listing, width: usize, finished: Option<usize>) {
    for i in 0..width {
        let below = if i == 0 { FINISHED } else { WINDOW[i - 1] };
        emit!(s, "umaal {below}, {}, {}, {WORD}", WINDOW[i], HELD[i]);
        if let Some(word) = finished.filter(|_| i == 1.min(width - 1)) {
            emit!(s, "str.w {FINISHED}, {}", at(COLUMNS, word));
        }
    }
}

/// Runs `body` several times, counting in lr, and keeps the carry.
fn turns(s: &mut Listing, times: usize, body: impl FnOnce(&mut Listing)) {
    if times == 1 {
        return body(s);
    }
    emit!(s, "mov.w lr, #{times}");
    s.label(2);
    emit!(s, "sub.w lr, lr, #1");
    body(s);
    emit!(s, "teq.w lr, #0");
    emit!(s, "bne.w 2b");
}

impl Machine for Armv8m {
    const NAME: &str = "armv8m";
    const WORD_BITS: usize = 32;
    const WIDTH: usize = WINDOW.len();

    /// A loop of 32 rows takes half of an nRF52840's cache. Passes that run once get short loops,
    /// so that all the routines together fit an RP2350's.
    fn rows_in_loop(rows: usize, repeated: bool) -> usize {
        if repeated { rows / rows.div_ceil(32) } else { 10 }
    }

    fn enter(s: &mut Listing, frame: usize) {
        emit!(s, "push.w {{r4-r11, lr}}");
        emit!(s, "sub.w sp, sp, #{}", 4 * frame);
        emit!(s, "stm.w sp, {{r0-r2}}");
    }

    fn leave(s: &mut Listing, frame: usize) {
        emit!(s, "add.w sp, sp, #{}", 4 * frame);
        emit!(s, "pop.w {{r4-r11, pc}}");
    }

    fn repeat(s: &mut Listing, counter: usize, times: usize, body: impl FnOnce(&mut Listing)) {
        emit!(s, "mov.w {WORD}, #{times}");
        s.label(loop_label(counter));
        emit!(s, "str.w {WORD}, {}", at("sp", counter));
        body(s);
        emit!(s, "ldr.w {WORD}, {}", at("sp", counter));
        emit!(s, "subs.w {WORD}, {WORD}, #1");
        emit!(s, "bne.w {}b", loop_label(counter));
    }

    fn point(s: &mut Listing, pointer: Pointer, at: Address) {
        address(s, register(pointer), at);
    }

    fn advance(s: &mut Listing, pointer: Pointer, words: usize) {
        emit!(s, "add.w {0}, {0}, #{1}", register(pointer), 4 * words);
    }

    fn advance_argument(s: &mut Listing, argument: usize, words: usize) {
        address(s, WORD, Address(Base::Argument(argument), words));
        emit!(s, "str.w {WORD}, {}", at("sp", argument));
    }

    fn hold(s: &mut Listing, at: Address, width: usize) {
        address(s, WORD, at);
        emit!(s, "ldm.w {WORD}, {}", list(&HELD[..width]));
    }

    fn clear_window(s: &mut Listing, width: usize) {
        WINDOW[..width].iter().for_each(|column| emit!(s, "mov.w {column}, #0"));
    }

    fn load_window(s: &mut Listing, width: usize) {
        emit!(s, "ldm.w {COLUMNS}, {}", list(&WINDOW[..width]));
    }

    fn store_window(s: &mut Listing, width: usize, column: usize) {
        for (i, word) in (column..).zip(&WINDOW[..width]) {
            emit!(s, "str.w {word}, {}", at(COLUMNS, i));
        }
    }

    fn row(s: &mut Listing, Row { width, streamed, addend, finished }: Row) {
        emit!(s, "ldr.w {WORD}, {}", at(STREAMED, streamed));
        match addend {
            Some(word) => emit!(s, "ldr.w {FINISHED}, {}", at(COLUMNS, word)),
            None => emit!(s, "mov.w {FINISHED}, #0"),
        }
        multiply(s, width, Some(finished));
    }

    fn clearing_rows(s: &mut Listing, width: usize, modulus_words: usize) {
        emit!(s, "ldr.w {STREAMED}, {}", at(WORD, modulus_words));
        // Each finished column is zero, which is what the next row's addend must be.
        emit!(s, "mov.w {FINISHED}, #0");
        for i in 0..width {
            emit!(s, "mul {WORD}, {STREAMED}, {}", WINDOW[0]);
            emit!(s, "str.w {WORD}, {}", at("sp", SCRATCH + i));
            multiply(s, width, None);
        }
    }

    /// The flag carries the doubling, and r0 the sum. r3 is zero.
    fn add_squares(s: &mut Listing, words: usize) {
        emit!(s, "mov.w r3, #0");
        emit!(s, "adds.w r0, r3, r3");
        turns(s, words / Y.len(), |s| {
            emit!(s, "ldm.w {STREAMED}!, {}", list(&Y));
            for pair in Y.chunks(2) {
                emit!(s, "ldm.w {COLUMNS}, {}", list(&X));
                s.chain3(["adcs.w"; 2], &X, &X);
                for (column, word) in X.iter().zip([pair[0], "r3", pair[1], "r3"]) {
                    emit!(s, "umaal {column}, r0, {word}, {word}");
                }
                emit!(s, "stm.w {COLUMNS}!, {}", list(&X));
            }
        });
    }

    fn chain(s: &mut Listing, Chain { result, first, link, words }: Chain) {
        let (Some(first), Link::Add(second) | Link::Subtract(second) | Link::AddIf(second)) =
            (first, link)
        else {
            unreachable!("only Karatsuba's method has the other chains");
        };
        for (register, at) in [("r0", result), ("r1", first), ("r2", second)] {
            address(s, register, at);
        }
        let (clear, op) = if matches!(link, Link::Subtract(_)) {
            ("cmp.w", "sbcs.w")
        } else {
            ("cmn.w", "adcs.w")
        };
        emit!(s, "{clear} r0, #0");
        turns(s, words / TURN, |s| {
            for _ in 0..TURN / X.len() {
                emit!(s, "ldm.w r2!, {}", list(&Y));
                emit!(s, "ldm.w r1!, {}", list(&X));
                if matches!(link, Link::AddIf(_)) {
                    s.chain3(["and.w"; 2], &Y, &[MASK; 4]);
                }
                s.chain3([op; 2], &X, &Y);
                emit!(s, "stm.w r0!, {}", list(&X));
            }
        });
    }

    fn mask_from_borrow(s: &mut Listing) {
        emit!(s, "sbc.w {MASK}, r0, r0");
    }
}
