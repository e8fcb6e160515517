//! BLAKE2b's rounds (RFC 7693), and Argon2's variant of them (RFC 9106), for Cortex-M.
//!
//! The function that mixes four words is a subroutine, so that each routine fits a small flash
//! cache. Two multiplications by a power of two rotate a word, in half the instructions of shifts.

use super::listing::Listing;
use crate::files::File;

/// The low and the high register of each of the four words, as they are loaded.
const WORDS: [[&str; 2]; 4] = [["r2", "r3"], ["r4", "r5"], ["r6", "r7"], ["r8", "r9"]];
const SPARE: &str = "r10";
/// These hold 2^8 and 2^16.
const POWERS: [&str; 2] = ["r11", "r12"];

/// The subroutine, as it is written, and where its words are by now.
struct Mix {
    s: Listing,
    words: [[&'static str; 2]; 4],
    spare: &'static str,
}

impl Mix {
    fn add(&mut self, target: usize, other: usize) {
        self.s.chain3(["adds", "adc"], &self.words[target], &self.words[other]);
    }

    /// Also adds twice the product of the low halves.
    fn add_with_product(&mut self, target: usize, other: usize) {
        let ([low, high], [other_low, other_high]) = (self.words[target], self.words[other]);
        emit!(self.s, "adds {}, {low}, {other_low}", self.spare);
        emit!(self.s, "adc {high}, {high}, {other_high}");
        (0..2).for_each(|_| emit!(self.s, "umlal {}, {high}, {low}, {other_low}", self.spare));
        std::mem::swap(&mut self.words[target][0], &mut self.spare);
    }

    /// Adds the word of the message whose offset is next at r1.
    fn add_message(&mut self) {
        let (spare, borrowed) = (self.spare, POWERS[1]);
        emit!(self.s, "ldrb {spare}, [r1], #1");
        emit!(self.s, "add {spare}, {spare}, r0");
        emit!(self.s, "ldrd {spare}, {borrowed}, [{spare}]");
        self.s.chain3(["adds", "adc"], &self.words[0], &[spare, borrowed]);
        emit!(self.s, "mov {borrowed}, #0x10000");
    }

    fn xor_and_rotate(&mut self, target: usize, other: usize, bits: usize) {
        let ([low, high], spare) = (self.words[target], self.spare);
        self.s.chain3(["eors"; 2], &[low, high], &self.words[other]);
        match bits {
            32 => self.words[target] = [high, low],
            63 => {
                self.s.chain3(["adds", "adcs"], &[low, high], &[low, high]);
                emit!(self.s, "adc {low}, {low}, #0");
            }
            _ => {
                let power = POWERS[(24 - bits) / 8];
                emit!(self.s, "umull {spare}, {low}, {low}, {power}");
                emit!(self.s, "umlal {low}, {spare}, {high}, {power}");
                (self.words[target], self.spare) = ([low, spare], high);
            }
        }
    }
}

/// The subroutine, at label 8. `add` adds the second word that it is given to the first.
fn mix(add: impl Fn(&mut Mix, usize, usize)) -> Mix {
    let mut mix = Mix { s: Listing(String::new()), words: WORDS, spare: SPARE };
    mix.s.comment("mix four words");
    mix.s.label(8);
    for (i, bits) in [32, 24, 16, 63].into_iter().enumerate() {
        let [sum, addend, rotated] = [[0, 1, 3], [2, 3, 1]][i % 2];
        add(&mut mix, sum, addend);
        mix.xor_and_rotate(rotated, sum, bits);
    }
    emit!(mix.s, "bx lr");
    mix
}

fn enter(summary: &str) -> Listing {
    let mut s = Listing::new(summary);
    // r3's place holds a loop's end.
    emit!(s, "push {{r3-r11, lr}}");
    emit!(s, "mov {}, #0x100", POWERS[0]);
    emit!(s, "mov {}, #0x10000", POWERS[1]);
    s
}

/// Mixes the columns of sixteen words, and then their diagonals. `place` says where each is.
fn round(s: &mut Listing, mix: &Mix, place: impl Fn(usize) -> usize) {
    for step in 0..8 {
        let each = |s: &mut Listing, op: &str, words: [[&str; 2]; 4]| {
            for (row, [low, high]) in words.into_iter().enumerate() {
                let word = place(4 * row + (step + step / 4 * row) % 4);
                emit!(s, "{op} {low}, {high}, [r0, #{}]", 8 * word);
            }
        };
        each(s, "ldrd", WORDS);
        emit!(s, "bl 8f");
        each(s, "strd", mix.words);
    }
}

fn leave(mut s: Listing, mix: &Mix) -> Listing {
    emit!(s, "pop {{r3-r11, pc}}");
    s.0 += &mix.s.0;
    s
}

fn argon2() -> Listing {
    let (mut s, mix) =
        (enter("Argon2's P on the rows of [r0], then on its columns"), mix(Mix::add_with_product));
    for (name, pair_stride, step) in [("rows", 2, 16), ("columns", 16, 2)] {
        s.comment(name);
        emit!(s, "movs r1, #8");
        s.label(1);
        round(&mut s, &mix, |word| word / 2 * pair_stride + word % 2);
        emit!(s, "adds r0, #{}", 8 * step);
        emit!(s, "subs r1, #1");
        emit!(s, "bne 1b");
        emit!(s, "sub r0, r0, #{}", 64 * step);
    }
    leave(s, &mix)
}

fn blake2b() -> Listing {
    let mut s = enter("BLAKE2b's rounds on [r0 + 128], of the message at r0, by the offsets at r1");
    let mix = mix(|mix, sum, addend| {
        if sum == 0 {
            mix.add_message();
        }
        mix.add(sum, addend);
    });
    emit!(s, "add r2, r1, #{}", 12 * 16);
    emit!(s, "str r2, [sp]");
    s.label(1);
    round(&mut s, &mix, |word| 16 + word);
    emit!(s, "ldr r2, [sp]");
    emit!(s, "cmp r1, r2");
    emit!(s, "bne 1b");
    leave(s, &mix)
}

pub(super) fn files() -> [File; 2] {
    [("argon2", argon2()), ("blake2b", blake2b())]
        .map(|(name, listing)| File::new(&format!("asm/src/blake/armv8m/{name}.s"), listing.0))
}
