//! What a circuit's file leaves unsaid.

/// Whose its inputs are, and how its values lie on its wires. Both parties must choose the same.
/// Start from [`Default`], and change the fields that you need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wiring {
    /// Whether each value has its most significant bit on its lowest wire. By default its least is there.
    pub msb_first: bool,
    /// The garbler holds this many inputs, the first, and the evaluator the rest. The default is 1.
    pub garbler_inputs: usize,
}

impl Default for Wiring {
    fn default() -> Self {
        Self { msb_first: false, garbler_inputs: 1 }
    }
}

impl Wiring {
    /// The wires of values that lie side by side from wire 0, each from its least significant bit.
    pub(super) fn order(self, widths: &[usize]) -> Vec<usize> {
        let mut wires = Vec::new();
        for &width in widths {
            let start = wires.len();
            wires.extend(start..start + width);
            if self.msb_first {
                wires[start..].reverse();
            }
        }
        wires
    }
}
