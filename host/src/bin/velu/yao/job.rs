//! One party's circuit and inputs.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use velu_mpc::internal::working_bytes;
use velu_mpc::yao::{BaseOt, Circuit, MAX_INSTANCES, Number, Wiring};
use velu_net::internal::memory::{self, BLOCK};
use velu_net::internal::text;
use zeroize::Zeroizing;

use crate::output;

const MAX_FILE_BYTES: u64 = 1 << 30;
/// More than parsing a circuit takes for each byte of its text, and for each of its longest line.
const BYTES_PER_BYTE: usize = 4;
const BYTES_PER_BYTE_OF_LINE: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Garbler,
    Evaluator { json: bool },
}

impl Side {
    fn index(self) -> usize {
        usize::from(self != Self::Garbler)
    }
}

#[derive(clap::Args)]
pub struct Job {
    /// A file in Bristol Fashion, or in the older Bristol format
    circuit: PathBuf,
    /// This party's input, or its several inputs between commas; repeat it to run a batch
    #[arg(long, value_name = "HEX", required_unless_present = "inputs")]
    input: Vec<String>,
    /// A file with the same on each line, which other users of this machine cannot see as they can --input
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    inputs: Option<PathBuf>,
    /// Put each value's most significant bit on its lowest wire, and not its least; both parties must give the same
    #[arg(long)]
    msb_first: bool,
    /// The garbler holds the first N inputs and the evaluator the rest; both parties must give the same
    #[arg(long, value_name = "N", default_value_t = Wiring::default().garbler_inputs)]
    garbler_inputs: usize,
    /// What the OT extension starts from; both parties must give the same
    #[arg(long, value_name = "OT", default_value = "ml-kem")]
    #[arg(value_parser = PossibleValuesParser::new(["ml-kem", "bfv"]).map(|name| if name == "bfv" { BaseOt::Bfv } else { BaseOt::MlKem }))]
    pub base_ot: BaseOt,
}

impl Job {
    pub fn read(&self, side: Side) -> Result<(Circuit, Vec<Number>)> {
        ensure!(cfg!(feature = "seal") || self.base_ot != BaseOt::Bfv, velu_mpc::ot::NO_SEAL);
        let circuit = self.read_circuit()?;
        let widths = circuit.value_widths()[side.index()];
        let inputs = match &self.inputs {
            None => {
                self.warn_of_lost_digits(widths);
                let mut inputs = reserve(self.input.len(), &circuit, side)?;
                for text in &self.input {
                    inputs.push(number(text, widths).context("--input")?);
                }
                inputs
            }
            Some(path) => {
                let (text, name) = (read_text(path)?, path.display());
                let lines = || (1..).zip(lines(&text)).filter(|(_, text)| !text.trim().is_empty());
                let count = lines().take(MAX_INSTANCES + 1).count();
                let mut inputs = reserve(count, &circuit, side).context(name.to_string())?;
                for (line, text) in lines() {
                    inputs.push(
                        number(text, widths).with_context(|| format!("{name}: line {line}"))?,
                    );
                }
                inputs
            }
        };
        Ok((circuit, inputs))
    }

    fn read_circuit(&self) -> Result<Circuit> {
        let (text, mut wiring) = (read_text(&self.circuit)?, Wiring::default());
        (wiring.msb_first, wiring.garbler_inputs) = (self.msb_first, self.garbler_inputs);
        let parse = || {
            let longest = lines(&text).map(str::len).max().unwrap_or(0);
            memory::check(BYTES_PER_BYTE * text.len() + BYTES_PER_BYTE_OF_LINE * longest)?;
            anyhow::Ok(Circuit::parse(&text, wiring)?)
        };
        parse().context(self.circuit.display().to_string())
    }

    fn warn_of_lost_digits(&self, widths: &[usize]) {
        let mut values = self.input.iter().flat_map(|text| text.split(',').zip(widths));
        let nearly_full = values.find_map(|(text, width)| {
            let (digits, given) = (width.div_ceil(4), text.trim().trim_start_matches("0x").len());
            (digits >= 32 && (digits - 2..digits).contains(&given)).then_some(digits)
        });
        if let Some(digits) = nearly_full {
            output::note(format_args!(
                "warning: --input has fewer than {digits} digits, so zeros go before it"
            ));
        }
    }
}

/// Lines that end in LF, CR LF or CR.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Room for a batch's inputs, if there is memory for those and for its outputs.
fn reserve(instances: usize, circuit: &Circuit, side: Side) -> Result<Vec<Number>> {
    ensure!((1..=MAX_INSTANCES).contains(&instances), "a batch has 1 to {MAX_INSTANCES} inputs");
    let bytes = |width: &usize| size_of::<Number>() + BLOCK + width.div_ceil(8);
    let mut each = bytes(&circuit.input_widths()[side.index()]);
    if let Side::Evaluator { json } = side {
        // Their JSON is twice as large as they are.
        let outputs = 2 * BLOCK + circuit.output_widths().iter().map(bytes).sum::<usize>();
        each += outputs * if json { 3 } else { 1 };
    }
    let total = instances.saturating_mul(each).saturating_add(working_bytes(circuit));
    memory::check(total).context("the batch is too large")?;
    Ok(Vec::with_capacity(instances))
}

/// A party's values as one input.
fn number(text: &str, widths: &[usize]) -> Result<Number> {
    if widths.iter().all(|&width| width == 0) {
        let zero = Number::from_hex_vartime(text, 0).ok();
        return zero.context("this party holds none of the circuit's inputs, so it gives 0");
    }
    let (count, given) = (widths.len(), text.split(',').count());
    ensure!(
        given == count,
        "this party holds {count} of the circuit's inputs, and gives {given} between commas; see --garbler-inputs"
    );
    if let [width] = *widths {
        return Ok(Number::from_hex_vartime(text, width)?);
    }
    let mut bits = Zeroizing::new(Vec::with_capacity(widths.iter().sum()));
    for (position, (text, &width)) in (1..).zip(text.split(',').zip(widths)) {
        let value = Number::from_hex_vartime(text, width);
        bits.extend(value.with_context(|| format!("value {position}"))?.bits());
    }
    Ok(Number::from_bits(bits.iter().copied()))
}

fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    let text = text::read(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => anyhow!("the limit is 1 GiB"),
        _ => error.into(),
    });
    text.with_context(|| format!("cannot read {}", path.display()))
}
