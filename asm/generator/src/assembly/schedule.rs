//! Orders straight-line Cortex-M code for both pipelines, and gives its values registers.
//!
//! A value is written `%name`, and a name may be used again for a later value. Registers that are
//! named outright stay as they are. Two addresses are the same word only if they are the same text.

use std::collections::HashMap;

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::listing::Listing;

/// How many moves are tried for each instruction, and the most places that one goes.
const TRIES: usize = 400;
const REACH: usize = 10;

struct Instruction {
    mnemonic: String,
    /// Each operand's text, and its value if it is one.
    operands: Vec<(String, Option<usize>)>,
    /// Values, registers and words of memory, all numbered together.
    reads: Vec<usize>,
    writes: Vec<usize>,
    /// Those that a Cortex-M33 needs in the first cycle.
    early: Vec<usize>,
}

impl Instruction {
    fn is_load(&self) -> bool {
        self.mnemonic == "ldr"
    }

    /// Whether a Cortex-M33 has the result a cycle late.
    fn is_slow(&self) -> bool {
        let shifts = |(text, _): &(String, _)| text.contains(" #") && !text.starts_with('[');
        self.is_load()
            || self.mnemonic.contains("mu")
            || self.mnemonic.starts_with("smla")
            || self.mnemonic.starts_with("um")
            || self.mnemonic == "vmov"
            || self.operands.iter().any(shifts)
    }

    fn depends_on(&self, earlier: &Self) -> bool {
        let meet = |a: &[usize], b: &[usize]| a.iter().any(|place| b.contains(place));
        meet(&self.reads, &earlier.writes)
            || meet(&self.writes, &earlier.reads)
            || meet(&self.writes, &earlier.writes)
    }

    /// The cycles that an M4 and an M33 together lose when this follows `before`. An M4's loads
    /// overlap only with each other.
    fn stalls_after(&self, before: &Self) -> usize {
        let forwards = self.mnemonic != "vmov" && before.mnemonic != "vmov";
        let needed = if forwards { &self.early } else { &self.reads };
        let waits = before.is_slow() && before.writes.iter().any(|place| needed.contains(place));
        usize::from(waits) + usize::from(self.is_load() && !before.is_load())
    }

    fn values(&self) -> impl Iterator<Item = usize> {
        self.operands.iter().filter_map(|operand| operand.1)
    }
}

/// How many of an instruction's first operands are results, and whether it reads them as well. Only
/// registers that are named outright may be in a pair of results.
fn results(mnemonic: &str, operands: usize) -> (usize, bool) {
    match mnemonic {
        "str" | "strd" => (0, false),
        "umull" => (2, false),
        "umlal" | "umaal" => (2, true),
        "movt" => (1, true),
        "vmov" => (operands / 2, false),
        _ => (1, false),
    }
}

fn parse(lines: &[String]) -> Vec<Instruction> {
    let (mut numbers, mut count) = (HashMap::new(), 0);
    let mut number = |name: &str, is_new: bool| {
        if is_new || !numbers.contains_key(name) {
            assert!(is_new || !name.starts_with('%'), "{name} is used before it is made");
            numbers.insert(name.to_owned(), count);
            count += 1;
        }
        numbers[name]
    };
    let parse_line = |line: &String| {
        let (mnemonic, rest) = line.split_once(' ').expect("an operand");
        let (registers, address) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        let mut operands: Vec<_> =
            registers.split_terminator(", ").map(|text| (text.to_owned(), None)).collect();
        let (mut reads, mut writes, mut early) = (Vec::new(), Vec::new(), Vec::new());
        let (results, accumulates) = results(mnemonic, operands.len());
        let is_store = results == 0;
        reads.extend(mnemonic.starts_with("adc").then(|| number("carry", false)));
        writes.extend(["adds", "adcs"].contains(&mnemonic).then(|| number("carry", false)));
        if !address.is_empty() {
            let base = address[1..].split([',', ']']).next().expect("a base");
            let place = number(base, false);
            reads.push(place);
            early.push(place);
            operands.push((address.to_owned(), base.starts_with('%').then_some(place)));
            if is_store { &mut writes } else { &mut reads }.push(number(address, false));
        }
        for (i, (text, value)) in operands.iter_mut().enumerate().rev() {
            if text.contains(['#', '[']) {
                continue;
            }
            let is_result = i < results;
            let place = number(text, is_result && text.starts_with('%'));
            *value = text.starts_with('%').then_some(place);
            if is_result { &mut writes } else { &mut reads }.push(place);
            reads.extend((is_result && accumulates).then_some(place));
            if !is_result && !is_store {
                early.push(place);
            }
        }
        Instruction { mnemonic: mnemonic.into(), operands, reads, writes, early }
    };
    lines.iter().map(parse_line).collect()
}

/// An order of the instructions, with what a move needs to know of it.
struct Order<'a> {
    code: Vec<&'a Instruction>,
    /// How many values are live after each instruction.
    live: Vec<usize>,
    /// The position of each value's last use.
    last_use: Vec<usize>,
}

impl<'a> Order<'a> {
    fn new(code: &'a [Instruction]) -> Self {
        let values = code.iter().flat_map(Instruction::values).max().map_or(0, |last| last + 1);
        let mut order = Self {
            code: code.iter().collect(),
            live: vec![0; code.len()],
            last_use: vec![0; values],
        };
        order.recount(0, code.len() - 1);
        order
    }

    /// The values that an instruction is the last to use.
    fn freed(&self, at: usize) -> impl Iterator<Item = usize> {
        let all = move || self.code[at].values();
        let is_first = move |i, value| all().position(|other| other == value) == Some(i);
        let ends =
            move |&(i, value): &(usize, usize)| self.last_use[value] == at && is_first(i, value);
        all().enumerate().filter(ends).map(|(_, value)| value)
    }

    /// Catches up with a change among these positions, and returns the most values live there.
    fn recount(&mut self, first: usize, last: usize) -> usize {
        for at in first..=last {
            for value in self.code[at].values() {
                if self.last_use[value] <= last {
                    self.last_use[value] = at;
                }
            }
        }
        let (mut live, mut most) = (first.checked_sub(1).map_or(0, |at| self.live[at]), 0);
        for at in first..=last {
            let it = self.code[at];
            live += usize::from(it.operands[0].1.is_some_and(|value| it.writes.contains(&value)));
            live -= self.freed(at).count();
            (self.live[at], most) = (live, most.max(live));
        }
        most
    }

    fn stalls(&self, first: usize, last: usize) -> usize {
        let around = &self.code[first.saturating_sub(1)..self.code.len().min(last + 2)];
        around.windows(2).map(|pair| pair[1].stalls_after(pair[0])).sum()
    }

    /// Moves an instruction, unless that breaks a dependency, needs too many registers, or adds
    /// more than `slack` stalls.
    fn try_move(&mut self, from: usize, to: usize, registers: usize, slack: usize) {
        let (first, last, it) = (from.min(to), from.max(to), self.code[from]);
        if (first..=last).any(|at| at != from && it.depends_on(self.code[at])) {
            return;
        }
        let steps = if from < to { 1 } else { last - first };
        let before = self.stalls(first, last);
        self.code[first..=last].rotate_left(steps);
        if self.stalls(first, last) > before + slack {
            self.code[first..=last].rotate_right(steps);
        } else if self.recount(first, last) > registers {
            self.code[first..=last].rotate_right(steps);
            self.recount(first, last);
        }
    }
}

/// Appends `lines`, whose values must fit `registers` in the order given. The search is seeded.
pub(super) fn schedule(s: &mut Listing, lines: &[String], registers: &[&str]) {
    let code = parse(lines);
    let (mut order, mut rng) = (Order::new(&code), ChaCha8Rng::seed_from_u64(0));
    let mut below = |bound: usize| rng.next_u32() as usize % bound;
    for left in (0..TRIES * code.len()).rev() {
        let from = below(code.len());
        let to = (from + below(2 * REACH + 1)).saturating_sub(REACH).min(code.len() - 1);
        // A move for the worse is taken less and less often, and never in the last quarter.
        let slack = usize::from(below(12 * TRIES) + TRIES / 4 < left / code.len());
        order.try_move(from, to, registers.len(), slack);
    }

    let (mut held, mut names) = (vec![None; registers.len()], HashMap::new());
    for (at, it) in order.code.iter().enumerate() {
        for value in order.freed(at) {
            held.iter_mut().for_each(|holder| *holder = holder.filter(|&other| other != value));
        }
        let mut name = |(text, value): &(String, Option<usize>)| {
            let Some(value) = *value else { return text.clone() };
            let register = *names.entry(value).or_insert_with(|| {
                let free = held.iter().position(Option::is_none).expect("a free register");
                held[free] = Some(value);
                registers[free]
            });
            match text.split_once(',') {
                Some((_, offset)) => format!("[{register},{offset}"),
                None => register.into(),
            }
        };
        let operands: Vec<_> = it.operands.iter().map(&mut name).collect();
        emit!(s, "{} {}", it.mnemonic, operands.join(", "));
    }
}

/// Reorders each run of a routine's instructions between those that move many words or the stack.
/// It loses the comments among them.
pub(super) fn reorder(listing: &Listing) -> Listing {
    let (header, body) = listing.0.split_at(listing.0.find("    ").expect("an instruction"));
    let (mut s, mut run) = (Listing(header.into()), Vec::new());
    for line in body.lines().map(str::trim).filter(|line| line.starts_with(char::is_alphabetic)) {
        if line.contains('{') || line.contains("[sp") {
            if !run.is_empty() {
                schedule(&mut s, &std::mem::take(&mut run), &[]);
            }
            emit!(s, "{line}");
        } else {
            run.push(line.to_owned());
        }
    }
    s
}
