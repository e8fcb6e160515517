//! Garbling and evaluating gates (section 4.1 of the paper).
//!
//! Row e = 2a + b of gate j's table is for the left label with
//! signal a and the right one with signal b, and holds the output's label plus
//! AES(left, j‖e‖0‖0) ‖ AES(left, j‖e‖0‖1) and AES(right, j‖e‖1‖0) ‖ AES(right, j‖e‖1‖1).
//! One output label is chosen to make row 0 zero, so that row is not sent (Naor, Pinkas and Sumner).

use std::array::from_fn;
use std::slice;

use bytemuck::{cast_mut, cast_slice_mut};
use velu_aes::{Generator, Key, accelerated, encrypt_under_each};
use velu_core::{Context, Secret};
use wide::u64x2;
use zeroize::Zeroizing;

use super::circuit::{Circuit, Gate, Operation};
use super::label::{Label, Wire};

/// A gate's garbled table: rows 1 to 3.
pub type Table = [Key; 3];

/// The most tables in one message.
pub const RUN: usize = crate::routine::MAX_BODY / size_of::<Table>();

/// The block that AES encrypts for row e of gate j: j ‖ e ‖ side ‖ half, where j takes eight bytes
/// and the others one each.
#[inline(always)]
fn tweak(index: u64, row: u8, side: usize, half: usize) -> u64x2 {
    let rest = u64::from(row) | (side as u64) << 8 | (half as u64) << 16;
    u64x2::from_array([index.to_le(), rest.to_le()])
}

pub struct Garbler<'a> {
    gates: slice::Iter<'a, Gate>,
    pub wires: Zeroizing<Vec<Wire>>,
    generator: Generator,
    fresh: Zeroizing<[Key; RUN]>,
    /// The gate's number j, which counts from 1 and runs on across instances.
    index: u64,
}

impl<'a> Garbler<'a> {
    pub fn new(circuit: &Circuit, cx: &mut Context) -> Self {
        Self {
            gates: [].iter(),
            wires: vec![Wire::default(); circuit.slots].into(),
            generator: Generator::new(cx.secret().expose()),
            fresh: [[0; 32]; RUN].into(),
            index: 0,
        }
    }

    fn random_label(&mut self) -> Label {
        let mut bytes = Secret::zero();
        self.generator.fill(bytes.expose_mut().as_chunks_mut().0);
        Label::from_bytes(bytes.expose())
    }

    pub fn random_wire(&mut self) -> Wire {
        Wire::new(0, self.random_label(), self.random_label())
    }

    /// Starts an instance, whose input wires the caller sets.
    pub fn start(&mut self, circuit: &'a Circuit) {
        self.gates = circuit.gates.iter();
    }

    /// Garbles gates until it has filled `tables`, at most [`RUN`], and needs another.
    pub fn garble(&mut self, tables: &mut [Table]) {
        self.generator.fill(cast_slice_mut(&mut self.fresh[..tables.len()]));
        accelerated(
            #[inline(always)]
            || self.garble_gates(tables),
        );
    }

    #[inline(always)]
    fn garble_gates(&mut self, tables: &mut [Table]) {
        let mut done = 0;
        while let Some(&Gate { operation, inputs, output }) = self.gates.as_slice().first() {
            let [left, right] = inputs.map(|slot| &self.wires[slot as usize]);
            self.wires[output as usize] = match operation {
                Operation::Table(_) if done == tables.len() => return,
                Operation::Table(truth) => {
                    let (fresh, table) = (Label::from_bytes(&self.fresh[done]), &mut tables[done]);
                    (done, self.index) = (done + 1, self.index + 1);
                    garble_gate(self.index, truth, left, right, fresh, table)
                }
                Operation::Copy(inverted) => Wire { flip: left.flip ^ u8::from(inverted), ..*left },
                // The evaluator knows the value, so its label may as well be zeros.
                Operation::Constant(value) => {
                    Wire::new(value.into(), Label::default(), self.random_label())
                }
            };
            self.gates.next();
        }
    }
}

#[inline(always)]
fn garble_gate(
    index: u64,
    truth: u8,
    left: &Wire,
    right: &Wire,
    fresh: Label,
    table: &mut Table,
) -> Wire {
    // Each of the four labels takes part in two rows.
    let blocks = |side: usize, [first, second]: [u8; 2]| {
        let block = |row: u8, half: usize| tweak(index, 0, 0, 0) | tweak(0, row, side, half);
        [block(first, 0), block(first, 1), block(second, 0), block(second, 1)]
    };
    let mut pads = [blocks(0, [0, 1]), blocks(0, [2, 3]), blocks(1, [0, 2]), blocks(1, [1, 3])];
    let keys = [&left.labels[0], &left.labels[1], &right.labels[0], &right.labels[1]];
    encrypt_under_each::<4, 4>(keys.map(Label::as_bytes), cast_mut(&mut pads));
    let pad = |a: usize, b: usize| {
        Label([pads[a][2 * b], pads[a][2 * b + 1]])
            ^ Label([pads[2 + b][2 * a], pads[2 + b][2 * a + 1]])
    };
    let value =
        |a: usize, b: usize| truth >> ((a as u8 ^ left.flip) << 1 | b as u8 ^ right.flip) & 1;

    let wire = Wire::new(value(0, 0), pad(0, 0), fresh);
    let row = |a: usize, b: usize| {
        *(pad(a, b) ^ pad(0, 0) ^ wire.difference().only_if(value(a, b) ^ value(0, 0))).as_bytes()
    };
    *table = [row(0, 1), row(1, 0), row(1, 1)];
    wire
}

pub struct Evaluator<'a> {
    gates: slice::Iter<'a, Gate>,
    pub labels: Zeroizing<Vec<Label>>,
    index: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(circuit: &Circuit) -> Self {
        Self { gates: [].iter(), labels: vec![Label::default(); circuit.slots].into(), index: 0 }
    }

    /// Starts an instance, whose input labels the caller sets.
    pub fn start(&mut self, circuit: &'a Circuit) {
        self.gates = circuit.gates.iter();
    }

    /// Evaluates gates until it has used `tables` and needs another.
    pub fn evaluate(&mut self, tables: &[Table]) {
        accelerated(
            #[inline(always)]
            || self.evaluate_gates(tables),
        );
    }

    #[inline(always)]
    fn evaluate_gates(&mut self, mut tables: &[Table]) {
        while let Some(&Gate { operation, inputs, output }) = self.gates.as_slice().first() {
            let [left, right] = inputs.map(|slot| &self.labels[slot as usize]);
            self.labels[output as usize] = match operation {
                Operation::Table(_) => {
                    let Some(table) = tables.split_off_first() else { return };
                    self.index += 1;
                    evaluate_gate(self.index, left, right, table)
                }
                Operation::Copy(_) => *left,
                Operation::Constant(_) => Label::default(),
            };
            self.gates.next();
        }
    }
}

/// Decrypts one row of a table. The row would tell the garbler the wires' values, so all are read.
#[inline(always)]
fn evaluate_gate(index: u64, left: &Label, right: &Label, table: &Table) -> Label {
    let (a, b) = (left.signal(), right.signal());
    let mut pads: [[u64x2; 2]; 2] =
        from_fn(|side| from_fn(|half| tweak(index, a << 1 | b, side, half)));
    encrypt_under_each::<2, 2>([left.as_bytes(), right.as_bytes()], cast_mut(&mut pads));
    let row = |row: usize, chosen: u8| Label::from_bytes(&table[row - 1]).only_if(chosen);
    Label(pads[0]) ^ Label(pads[1]) ^ row(1, !a & b) ^ row(2, a & !b) ^ row(3, a & b)
}
