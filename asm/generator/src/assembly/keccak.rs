//! Keccak-f[1600] (FIPS 202) for Cortex-M, with no rotation instruction and no multiplication.
//!
//! A lane is two words, of its even bits and its odd ones, as Keccak's designers suggest. A word's
//! rotation is put off until it is the shifted operand of another instruction (Adomnicăi, 2023).
//! Here each word owes the same rotation after every round, so the state is simply kept that way,
//! and the loop has only two rounds: one from the state to the stack, and one back.

use std::array;

use super::listing::Listing;
use super::schedule::schedule;
use super::thumb::{REGISTERS, at};
use crate::files::{File, HEADER};

const ROUNDS: usize = 24;
/// The frame, in words: a second state, θ's ten sums, and two addresses in the round constants.
const SUMS: usize = 50;
const NEXT: usize = SUMS + 10;
const END: usize = NEXT + 1;
const FRAME: usize = END + 2;
/// The order in which χ makes its rows, as y and half. Each needs at most two of θ's sums that the
/// one before did not, and the last two are in one half, so their parities never leave registers.
const ROWS: [(usize, usize); 10] =
    [(1, 1), (2, 0), (0, 0), (3, 0), (4, 1), (1, 0), (3, 1), (4, 0), (2, 1), (0, 1)];
/// The registers that values are planned for. r0 is the state's, and one is left to the scheduler.
const PLANNED: usize = 12;

/// By how much ρ rotates the lane that π moves to (x, y), and the lane's old x and y.
fn source(x: usize, y: usize) -> (usize, usize, usize) {
    let from = ((x + 3 * y) % 5, x);
    let walk = std::iter::successors(Some((1, 0)), |&(x, y)| Some((y, (2 * x + 3 * y) % 5)));
    let step = walk.take(24).position(|lane| lane == from);
    (step.map_or(0, |t| (t + 1) * (t + 2) / 2 % 64), from.0, from.1)
}

fn round_constants() -> [[u32; 2]; ROUNDS] {
    let mut register = 1u8;
    array::from_fn(|_| {
        let mut halves = [0; 2];
        for bit in (0..7).map(|j| (1 << j) - 1) {
            halves[bit % 2] |= u32::from(register & 1) << (bit / 2);
            register = (register << 1) ^ ((register >> 7) * 0x71);
        }
        halves
    })
}

/// A value, and how far it has yet to be rotated left.
#[derive(Clone, Copy)]
struct Word {
    value: usize,
    owed: usize,
}

/// What the half of a lane owes, if the lane owes `bits`.
fn owed(bits: usize, half: usize) -> usize {
    (bits + 1 - half) / 2 % 32
}

/// One half of a lane that is rotated left.
fn rotated(lane: [Word; 2], bits: usize, half: usize) -> Word {
    let word = lane[half ^ (bits % 2)];
    Word { owed: (word.owed + owed(bits, half)) % 32, ..word }
}

/// What each of θ's sums owes. A lane owes that and its ρ, and each sum takes over the debt of one
/// lane in the column after it. This finds lanes for which that comes round to where it began.
fn debts_of_sums() -> [usize; 5] {
    let settle = |choice: usize| {
        let next = |debts: [usize; 5]| {
            array::from_fn(|x| {
                let (bits, from, _) = source((x + 1) % 5, choice / 5usize.pow(x as u32) % 5);
                (debts[from] + bits + 1) % 64
            })
        };
        let debts = (0..5).fold([0; 5], |debts, _| {
            let [_, b, c, d, e] = next(debts);
            [0, b, c, d, e]
        });
        (next(debts) == debts).then_some(debts)
    };
    (0..5usize.pow(5)).find_map(settle).expect("a few choices do")
}

/// What each word of the state owes between rounds.
fn debts() -> [usize; 50] {
    let sums = debts_of_sums();
    array::from_fn(|i| {
        let (bits, from, _) = source(i / 2 % 5, i / 10);
        owed(sums[from] + bits, i % 2)
    })
}

/// A value's place in memory, if it has one, and the instruction and operands that make it.
#[derive(Default)]
struct Value {
    home: Option<String>,
    made_by: Option<(String, Vec<usize>)>,
    /// Whether it must reach its home even if it never leaves its register.
    is_result: bool,
}

/// The values of two rounds, in the order in which they are made.
#[derive(Default)]
struct Program(Vec<Value>);

impl Program {
    fn push(&mut self, value: Value, owed: usize) -> Word {
        self.0.push(value);
        Word { value: self.0.len() - 1, owed }
    }

    fn input(&mut self, home: String, owed: usize) -> Word {
        self.push(Value { home: Some(home), ..Value::default() }, owed)
    }

    /// The result owes what `a` does.
    fn op(&mut self, mnemonic: &str, a: Word, b: Word) -> Word {
        let mut text = format!("{mnemonic} %{}, %{}, %{}", self.0.len(), a.value, b.value);
        if a.owed != b.owed {
            text += &format!(", ror #{}", (32 + a.owed - b.owed) % 32);
        }
        self.push(
            Value { made_by: Some((text, vec![a.value, b.value])), ..Value::default() },
            a.owed,
        )
    }

    /// Adds a word to a parity, which is to end up owing `wanted`.
    fn include(&mut self, parity: &mut Option<Word>, word: Word, wanted: usize) {
        *parity = Some(match *parity {
            None => word,
            Some(sum) if word.owed == wanted => self.op("eor", word, sum),
            Some(sum) => self.op("eor", sum, word),
        });
    }

    /// θ's sums. `begun` has the parities of the last two rows, if the round before has left them.
    fn sums(&mut self, state: &[Word; 50], begun: [Option<Word>; 5]) -> [[Word; 2]; 5] {
        let (debts, mut parities) = (debts_of_sums(), [[None; 2]; 5]);
        let mut sums = [[state[0]; 2]; 5];
        // Each sum is of two neighbours in this cycle of parities.
        for (i, (x, half)) in (0..=10).map(|i| (2 * i % 5, (i + 1) % 2)).enumerate() {
            if i < 10 {
                let mut parity = begun[x].filter(|_| half == ROWS[9].1);
                let rows = &ROWS[..if parity.is_some() { 8 } else { 10 }];
                for (y, _) in rows.iter().rev().filter(|row| row.1 == half) {
                    let wanted = owed(debts[(x + 4) % 5] + 63, half);
                    self.include(&mut parity, state[10 * y + 2 * x + half], wanted);
                }
                parities[x][half] = parity;
            }
            if let (Some(left), Some(right)) = (parities[(x + 3) % 5][1 - half], parities[x][half])
            {
                let (x, half) = ((x + 4) % 5, 1 - half);
                sums[x][half] = self.op("eor", rotated([right; 2], 1, half), left);
                self.0[sums[x][half].value].home = Some(at("sp", SUMS + 2 * x + half));
            }
        }
        sums
    }

    fn add_constant(&mut self, word: Word, index: usize) -> Word {
        let table = self.input(at("sp", NEXT), 0).value;
        let load = format!("ldr %{}, {}", self.0.len(), at(&format!("%{table}"), index));
        let constant =
            self.push(Value { made_by: Some((load, vec![table])), ..Value::default() }, 0);
        self.op("eor", word, constant)
    }

    /// The first or the second round of the loop.
    fn round(&mut self, round: usize, state: &mut [Word; 50], begun: &mut [Option<Word>; 5]) {
        let (old, sums) = (*state, self.sums(state, std::mem::take(begun)));
        let debts = debts_of_sums();
        for (row, (y, half)) in ROWS.into_iter().enumerate() {
            let b: [Word; 5] = array::from_fn(|x| {
                let (bits, x, y) = source(x, y);
                let from = half ^ (bits % 2);
                rotated([self.op("eor", sums[x][from], old[10 * y + 2 * x + from]); 2], bits, half)
            });
            for x in 0..5 {
                let product = self.op("bic", b[(x + 2) % 5], b[(x + 1) % 5]);
                let (mut word, i) = (self.op("eor", b[x], product), 10 * y + 2 * x + half);
                if i < 2 {
                    word = self.add_constant(word, 2 * round + half);
                }
                assert_eq!(word.owed, old[i].owed);
                let value = &mut self.0[word.value];
                (value.home, value.is_result) = (Some(at(["sp", "r0"][round], i)), round == 1);
                state[i] = word;
                if round == 0 && row >= 8 {
                    self.include(&mut begun[x], word, owed(debts[(x + 4) % 5] + 63, half));
                }
            }
        }
    }

    /// The instructions, with loads and stores by Belady's rule: when the registers are full, the
    /// value that is needed last gives way.
    fn lines(&self) -> Vec<String> {
        let mut users = vec![Vec::new(); self.0.len()];
        for (user, value) in self.0.iter().enumerate() {
            value.made_by.iter().flat_map(|made| &made.1).for_each(|&used| users[used].push(user));
        }
        let home = |value: usize| self.0[value].home.as_ref().expect("only those give way");
        let mut stored: Vec<_> = self.0.iter().map(|value| value.is_result).collect();
        let (mut held, mut loads) = (Vec::<usize>::new(), vec![Vec::new(); self.0.len()]);
        for (now, value) in self.0.iter().enumerate() {
            let Some((_, operands)) = &value.made_by else { continue };
            let next_use = |value: usize, from| users[value].iter().find(|&&user| user >= from);
            let mut admit = |held: &mut Vec<usize>, value, from| {
                held.retain(|&other| next_use(other, from).is_some());
                if held.len() == PLANNED {
                    let homed = held.iter().copied().filter(|&other| self.0[other].home.is_some());
                    let victim = homed.max_by_key(|&other| next_use(other, from)).expect("a home");
                    held.retain(|&other| other != victim);
                    stored[victim] = true;
                }
                held.push(value);
            };
            for &operand in operands {
                if !held.contains(&operand) {
                    admit(&mut held, operand, now);
                    loads[now].push(format!("ldr %{operand}, {}", home(operand)));
                }
            }
            admit(&mut held, now, now + 1);
        }
        let mut lines = Vec::new();
        for (now, value) in self.0.iter().enumerate() {
            let Some((text, _)) = &value.made_by else { continue };
            lines.append(&mut loads[now]);
            lines.push(text.clone());
            lines.extend(stored[now].then(|| format!("str %{now}, {}", home(now))));
        }
        lines
    }
}

fn permutation() -> Listing {
    let (mut program, debts, mut begun) = (Program::default(), debts(), [None; 5]);
    let mut state = array::from_fn(|i| program.input(at("r0", i), debts[i]));
    (0..2).for_each(|round| program.round(round, &mut state, &mut begun));

    let mut s = Listing::new("Keccak-f[1600] on [r0]");
    emit!(s, "push {{r4-r11, lr}}");
    emit!(s, "sub sp, sp, #{}", 4 * FRAME);
    emit!(s, "adr r1, 9f");
    emit!(s, "add r2, r1, #{}", 8 * ROUNDS);
    emit!(s, "str r2, {}", at("sp", END));
    emit!(s, "b 1f");
    s.comment("the round constants");
    emit!(s, ".p2align 2");
    s.label(9);
    for [even, odd] in round_constants() {
        emit!(s, ".word {even:#010x}, {odd:#010x}");
    }
    s.comment("two rounds");
    s.label(1);
    emit!(s, "str r1, {}", at("sp", NEXT));
    schedule(&mut s, &program.lines(), &REGISTERS[1..]);
    emit!(s, "ldr r1, {}", at("sp", NEXT));
    emit!(s, "ldr r2, {}", at("sp", END));
    emit!(s, "adds r1, #16");
    emit!(s, "cmp r1, r2");
    emit!(s, "bne 1b");

    s.comment("wipe the frame");
    emit!(s, "mov r0, sp");
    (1..7).for_each(|i| emit!(s, "movs r{i}, #0"));
    (0..NEXT / 6).for_each(|_| emit!(s, "stm r0!, {{r1-r6}}"));
    emit!(s, "add sp, sp, #{}", 4 * FRAME);
    emit!(s, "pop {{r4-r11, pc}}");
    s
}

pub(super) fn files() -> [File; 2] {
    let mut table = format!(
        "// {HEADER}\n\n/// How far each lane's two words have yet to be rotated left.\n\
         #[rustfmt::skip]\npub(super) static OWED: [[u8; 2]; 25] = [\n"
    );
    for plane in debts().chunks(10) {
        let lanes: Vec<_> = plane.chunks(2).map(|lane| format!("{lane:?},")).collect();
        table += &format!("    {}\n", lanes.join(" "));
    }
    [
        File::new("asm/src/keccak/armv8m/permute.s", permutation().0),
        File::new("asm/src/keccak/rotations.rs", table + "];\n"),
    ]
}
