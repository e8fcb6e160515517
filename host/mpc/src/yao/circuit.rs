//! A checked circuit, with its wires packed into as few slots as are ever live at once.

use velu_core::internal::hash::Xof;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    /// A gate of two inputs, which needs a table. Bit 2·left + right is its output.
    Table(u8),
    /// The left input, inverted if the flag is set.
    Copy(bool),
    Constant(bool),
}

#[derive(Clone, Copy)]
pub(super) struct Gate {
    pub operation: Operation,
    pub inputs: [u32; 2],
    pub output: u32,
}

impl Gate {
    fn reads(&self) -> usize {
        match self.operation {
            Operation::Table(_) => 2,
            Operation::Copy(_) => 1,
            Operation::Constant(_) => 0,
        }
    }
}

/// A Boolean circuit of two parties' inputs. [`str::parse`] reads one in Bristol Fashion, or in the
/// older Bristol format.
pub struct Circuit {
    input_widths: [usize; 2],
    value_widths: [Vec<usize>; 2],
    output_widths: Vec<usize>,
    /// The gates, which read and write slots. The inputs start in the lowest slots.
    pub(super) gates: Vec<Gate>,
    pub(super) outputs: Vec<u32>,
    pub(super) slots: usize,
    pub(super) tables: usize,
    /// A hash that is the same for every spelling of a circuit and numbering of its inner wires.
    pub(super) digest: [u8; 32],
}

impl Circuit {
    /// Gives slots to a circuit's wires, which are numbered in the order in which they are set.
    pub(super) fn new(
        value_widths: [Vec<usize>; 2],
        output_widths: Vec<usize>,
        mut gates: Vec<Gate>,
        mut outputs: Vec<u32>,
    ) -> Self {
        let input_widths = value_widths.each_ref().map(|widths| widths.iter().sum());
        let digest = digest(&input_widths, &output_widths, &gates, &outputs);
        let inputs = input_widths[0] + input_widths[1];
        let mut readers = vec![0u32; inputs + gates.len()];
        let reads = gates.iter().flat_map(|gate| &gate.inputs[..gate.reads()]);
        reads.chain(&outputs).for_each(|&wire| readers[wire as usize] += 1);

        let (mut slot_of, mut free): (Vec<u32>, Vec<u32>) =
            ((0..inputs as u32).collect(), Vec::new());
        let mut slots = inputs as u32;
        for gate in &mut gates {
            let (reads, is_read) = (gate.reads(), readers[gate.output as usize] > 0);
            gate.output = free.pop().unwrap_or(slots);
            slots = slots.max(gate.output + 1);
            slot_of.push(gate.output);
            for input in &mut gate.inputs[..reads] {
                let wire = *input as usize;
                *input = slot_of[wire];
                readers[wire] -= 1;
                free.extend((readers[wire] == 0).then_some(*input));
            }
            free.extend((!is_read).then_some(gate.output));
        }
        outputs.iter_mut().for_each(|wire| *wire = slot_of[*wire as usize]);
        let tables = gates.iter().filter(|gate| gate.reads() == 2).count();
        Self {
            input_widths,
            value_widths,
            output_widths,
            gates,
            outputs,
            slots: slots as usize,
            tables,
            digest,
        }
    }

    /// The bits in the garbler's input, and in the evaluator's.
    pub fn input_widths(&self) -> [usize; 2] {
        self.input_widths
    }

    /// The bits in each of the garbler's values, and of the evaluator's. A party's input is the bits
    /// of its values end to end, the first value's lowest.
    pub fn value_widths(&self) -> [&[usize]; 2] {
        self.value_widths.each_ref().map(Vec::as_slice)
    }

    /// The bits in each output.
    pub fn output_widths(&self) -> &[usize] {
        &self.output_widths
    }
}

fn digest(inputs: &[usize; 2], widths: &[usize], gates: &[Gate], outputs: &[u32]) -> [u8; 32] {
    let counts = [inputs[0], inputs[1], widths.len(), gates.len()];
    let header = counts.iter().chain(widths).map(|&count| count as u32);
    let gates = gates.iter().flat_map(|&Gate { operation, inputs: [left, right], .. }| {
        let code = match operation {
            Operation::Table(truth) => truth.into(),
            Operation::Copy(inverted) => 16 + u32::from(inverted),
            Operation::Constant(value) => 18 + u32::from(value),
        };
        [code, left, right]
    });
    let words = header.chain(gates).chain(outputs.iter().copied());
    *words
        .fold(Xof::new("velu circuit 1"), |xof, word| xof.and(&word.to_le_bytes()))
        .finish()
        .expose()
}
