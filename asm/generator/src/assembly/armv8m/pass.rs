//! A pass holds five or six words of one operand in registers, and streams the other past them.
//!
//! UMAAL adds two words to each product, so a pass needs no carry flag, and that flag can link the
//! tops of several passes.

use super::words::N;
use crate::assembly::listing::Listing;
use crate::assembly::thumb::{REGISTERS, at};

// The frame, in words: a double-length product, a copy of the streamed operand, and r0 to r3.
pub const COPY: usize = 2 * N;
pub const RESULT: usize = 3 * N;

/// The address of a word of the frame.
pub fn frame(word: usize) -> String {
    at("sp", word)
}

/// Loads consecutive words one by one, which no core does more slowly than in pairs.
pub fn load(s: &mut Listing, registers: &[&str], address: impl Fn(usize) -> String) {
    for (i, register) in registers.iter().enumerate() {
        emit!(s, "ldr.w {register}, {}", address(i));
    }
}

pub fn store(s: &mut Listing, registers: &[&str], address: impl Fn(usize) -> String) {
    for (i, register) in registers.iter().enumerate() {
        emit!(s, "str.w {register}, {}", address(i));
    }
}

pub struct Pass {
    pub held: &'static [&'static str],
    /// The columns that are still growing, lowest first.
    pub window: Vec<&'static str>,
    pub streamed: &'static str,
    /// A second word for the lowest column before a row, and that column, finished, after it.
    pub carry: &'static str,
}

impl Pass {
    /// Five held words leave r1 and r2 alone, and six take every register.
    pub fn new(width: usize) -> Self {
        const SPARING: [&str; 12] =
            ["r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "lr", "r0"];
        let registers: &[&str] = if width == 6 { &REGISTERS } else { &SPARING };
        let (held, rest) = registers.split_at(width);
        Self { held, window: rest[..width].to_vec(), streamed: rest[width], carry: rest[width + 1] }
    }

    /// Adds `streamed * held + carry` to the window, stores its lowest column, and slides it.
    pub fn row(&mut self, s: &mut Listing, finished: Option<String>) {
        for (i, (column, held)) in self.window.iter().zip(self.held).enumerate() {
            emit!(s, "umaal {column}, {}, {held}, {}", self.carry, self.streamed);
            if let Some(address) = finished.as_ref().filter(|_| i == 1.min(self.window.len() - 1)) {
                emit!(s, "str.w {}, {address}", self.window[0]);
            }
        }
        self.window.push(self.carry);
        self.carry = self.window.remove(0);
    }

    /// A product of zeros clears two registers in one cycle.
    pub fn clear_window(&self, s: &mut Listing) {
        let (zero, rest) = (self.window[0], &self.window[1..]);
        emit!(s, "mov.w {zero}, #0");
        for registers in rest.chunks(2) {
            match registers {
                [low, high] => emit!(s, "umull {low}, {high}, {zero}, {zero}"),
                _ => emit!(s, "mov.w {}, #0", registers[0]),
            }
        }
    }

    /// Makes the carry a column of the frame, or zero.
    pub fn take_carry(&self, s: &mut Listing, column: Option<usize>) {
        match column {
            Some(column) => emit!(s, "ldr.w {}, {}", self.carry, frame(column)),
            None => emit!(s, "mov.w {}, #0", self.carry),
        }
    }

    /// Adds the window's lowest `words` to the frame. The carry flag comes from the pass before,
    /// unless this is the `first`.
    pub fn merge(&self, s: &mut Listing, column: usize, words: usize, first: bool) {
        let sums = &self.held[..words];
        load(s, sums, |i| frame(column + i));
        for (i, (sum, word)) in sums.iter().zip(&self.window).enumerate() {
            emit!(s, "{}.w {sum}, {sum}, {word}", if first && i == 0 { "adds" } else { "adcs" });
        }
        store(s, sums, |i| frame(column + i));
    }
}
