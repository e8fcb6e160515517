//! Reading Bristol Fashion, and the older Bristol format.

use std::str::FromStr;

use super::circuit::{Circuit, Gate, Operation};
use super::wiring::Wiring;

/// The most gates in a circuit, and the most wires.
pub const MAX_GATES: usize = 1 << 25;
/// The most bits in all inputs together, and in all outputs together.
pub const MAX_WIDTH: usize = 1 << 20;

const AND: Operation = Operation::Table(0b1000);

/// What is wrong with a circuit's text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    line: usize,
    cause: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// A line that is not blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn fail<T>(self, cause: impl Into<String>) -> Result<T> {
        Err(ParseError { line: self.number, cause: cause.into() })
    }

    fn numbers(self) -> Result<Vec<usize>> {
        let number = |word: &str| match word.bytes().all(|byte| byte.is_ascii_digit()) {
            // Whatever overflows is above every limit.
            true => Ok(word.parse().unwrap_or(usize::MAX)),
            false => self.fail(format!("{} is not a whole number", quoted(word))),
        };
        self.text.split_whitespace().map(number).collect()
    }

    /// Splits a gate's line into its numbers and its operation's name.
    fn split_gate(self) -> Option<(Self, &'a str)> {
        let (text, name) = self.text.rsplit_once(char::is_whitespace)?;
        name.starts_with(char::is_alphabetic).then_some((Self { text, ..self }, name))
    }

    /// Reads a header line of Bristol Fashion: a count of values, and then their widths.
    fn widths(self, of: &str) -> Result<Vec<usize>> {
        match self.numbers()?.split_first() {
            Some((&count, widths)) if count == widths.len() => self.limit(widths.to_vec(), of),
            _ => self.fail(format!("expected the number of {of}, and then that many widths")),
        }
    }

    fn limit(self, widths: Vec<usize>, of: &str) -> Result<Vec<usize>> {
        match widths.iter().fold(0, |sum: usize, &width| sum.saturating_add(width)) {
            1..=MAX_WIDTH if widths.len() <= MAX_WIDTH => Ok(widths),
            _ => self.fail(format!("the {of} must have 1 to {MAX_WIDTH} bits in all")),
        }
    }
}

fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(20).collect::<String>())
}

/// The gates so far, on wires numbered in the order in which they are set.
struct Builder {
    /// For each of the file's wires: 0 until it is set, and then one more than its number.
    numbers: Vec<u32>,
    inputs: usize,
    gates: Vec<Gate>,
}

impl Builder {
    fn entry(&mut self, line: Line, wire: usize) -> Result<&mut u32> {
        let wires = self.numbers.len();
        let beyond = || line.fail(format!("wire {wire} is beyond the header's {wires} wires"));
        self.numbers.get_mut(wire).map_or_else(beyond, Ok)
    }

    fn read(&mut self, line: Line, wire: usize) -> Result<u32> {
        let unset = || line.fail(format!("wire {wire} is read before it is set"));
        self.entry(line, wire)?.checked_sub(1).map_or_else(unset, Ok)
    }

    fn push(
        &mut self,
        line: Line,
        operation: Operation,
        reads: &[usize],
        wire: usize,
    ) -> Result<()> {
        let mut gate =
            Gate { operation, inputs: [0; 2], output: (self.inputs + self.gates.len()) as u32 };
        for (input, &read) in gate.inputs.iter_mut().zip(reads) {
            *input = self.read(line, read)?;
        }
        match self.entry(line, wire)? {
            number @ 0 => *number = gate.output + 1,
            _ => return line.fail(format!("wire {wire} is set twice")),
        }
        self.gates.push(gate);
        Ok(())
    }

    fn add(&mut self, line: Line) -> Result<()> {
        let Some((wires, name)) = line.split_gate() else {
            return line.fail("expected a gate, such as `2 1 0 1 2 XOR`");
        };
        let numbers = wires.numbers()?;
        let (reads, writes) = match &numbers[..] {
            [reads, writes, wires @ ..] if reads.checked_add(*writes) == Some(wires.len()) => {
                wires.split_at(*reads)
            }
            _ => return line.fail("the gate's counts disagree with the wires that it lists"),
        };
        let operation = match (&*name.to_ascii_uppercase(), reads, writes.len()) {
            ("AND", [_, _], 1) => AND,
            ("XOR", [_, _], 1) => Operation::Table(0b0110),
            ("OR", [_, _], 1) => Operation::Table(0b1110),
            ("INV" | "NOT", [_], 1) => Operation::Copy(true),
            ("EQW", [_], 1) => Operation::Copy(false),
            ("EQ", &[value @ (0 | 1)], 1) => {
                return self.push(line, Operation::Constant(value == 1), &[], writes[0]);
            }
            ("EQ", [_], 1) => return line.fail("EQ sets a wire to 0 or 1"),
            ("MAND", _, count @ 1..) if reads.len() == 2 * count => {
                return (0..count).try_for_each(|i| {
                    self.push(line, AND, &[reads[i], reads[count + i]], writes[i])
                });
            }
            ("AND" | "XOR" | "OR" | "INV" | "NOT" | "EQW" | "EQ" | "MAND", ..) => {
                return line.fail(format!(
                    "{name} cannot have {} inputs and {} outputs",
                    reads.len(),
                    writes.len()
                ));
            }
            _ => {
                return line.fail(format!(
                    "{} is not XOR, AND, OR, INV, NOT, EQ, EQW or MAND",
                    quoted(name)
                ));
            }
        };
        self.push(line, operation, reads, writes[0])
    }
}

impl FromStr for Circuit {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, Wiring::default())
    }
}

impl Circuit {
    /// Reads a circuit whose values are wired in another way than [`str::parse`] takes them to be.
    pub fn parse(text: &str, wiring: Wiring) -> Result<Self> {
        // `fs::read_to_string` leaves a file's leading U+FEFF in the text.
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let lines = (1..).zip(lines).map(|(number, text)| Line { number, text: text.trim() });
        let mut lines = lines.filter(|line| !line.text.is_empty()).peekable();

        let header = lines.next().unwrap_or(Line { number: 1, text: "" });
        let [gates, wires] = header.numbers()?[..] else {
            return header.fail("expected the number of gates and the number of wires");
        };
        if gates.max(wires) > MAX_GATES {
            return header.fail(format!("the limit is {MAX_GATES} gates, and as many wires"));
        }
        let Some(second) = lines.next() else {
            return header.fail("the file ends after this line");
        };
        // The older format has both inputs and its one output on the second line, and then gates.
        let (inputs, output_widths) = match lines.next_if(|line| line.split_gate().is_none()) {
            Some(third) => (second.widths("inputs")?, third.widths("outputs")?),
            None => match second.numbers()?[..] {
                [a, b, out] => {
                    (second.limit(vec![a, b], "inputs")?, second.limit(vec![out], "outputs")?)
                }
                _ => return second.fail("expected the widths of two inputs and an output"),
            },
        };
        let Some((garbler, evaluator)) = inputs.split_at_checked(wiring.garbler_inputs) else {
            let (count, wanted) = (inputs.len(), wiring.garbler_inputs);
            return second.fail(format!("the garbler is to hold {wanted} inputs, of only {count}"));
        };
        let (value_widths, input_wires) =
            ([garbler, evaluator].map(Vec::from), wiring.order(&inputs));
        let (inputs, outputs) = (inputs.iter().sum::<usize>(), output_widths.iter().sum::<usize>());
        if wires < inputs.max(outputs) {
            return header.fail(format!("{wires} wires are too few for the inputs and outputs"));
        }

        let mut builder = Builder { numbers: Vec::new(), inputs, gates: Vec::new() };
        if builder.numbers.try_reserve_exact(wires).is_err() {
            return header.fail(format!("this process has no memory for {wires} wires"));
        }
        builder.numbers.resize(wires, 0);
        input_wires.into_iter().zip(1..).for_each(|(wire, number)| builder.numbers[wire] = number);
        for found in 0..gates {
            let short =
                || header.fail(format!("the header has {gates} gates, but the file has {found}"));
            builder.add(lines.next().map_or_else(short, Ok)?)?;
        }
        if let Some(extra) = lines.next() {
            return extra.fail(format!("the file goes on after the header's {gates} gates"));
        }
        let output = |wire: usize| {
            let unset = || {
                header.fail(format!("no gate sets wire {wire}, which the header makes an output"))
            };
            builder.numbers[wire].checked_sub(1).map_or_else(unset, Ok)
        };
        let output_wires =
            wiring.order(&output_widths).into_iter().map(|wire| wires - outputs + wire);
        let outputs = output_wires.map(output).collect::<Result<_>>()?;
        Ok(Self::new(value_widths, output_widths, builder.gates, outputs))
    }
}
