//! `velu yao`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use velu::link::{self, Connection};
use velu_mpc::yao::{self, BaseOt, Circuit, MAX_INSTANCES, Number};
use velu_net::internal::text;
use zeroize::Zeroizing;

use crate::{listen, output};

const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Hold the circuit's first input, and garble it for one evaluator
    Garble {
        #[command(flatten)]
        job: Job,
        /// Where to listen, as HOST:PORT; port 0 picks a free one
        #[arg(long, value_name = "ADDR")]
        listen: String,
    },
    /// Hold the circuit's second input, and print each output in hex
    Evaluate {
        #[command(flatten)]
        job: Job,
        /// The garbler, as HOST:PORT
        #[arg(long, value_name = "ADDR")]
        connect: String,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
pub struct Job {
    /// A file in Bristol Fashion, or in the older Bristol format
    circuit: PathBuf,
    /// This party's input, lowest bit on the lowest wire; repeat it to run a batch
    #[arg(long, value_name = "HEX", required_unless_present = "inputs")]
    input: Vec<String>,
    /// A file with an input on each line, which other users of this machine cannot see as they can --input
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    inputs: Option<PathBuf>,
    /// What the OT extension starts from; both parties must give the same
    #[arg(long, value_name = "OT", default_value = "ml-kem")]
    #[arg(value_parser = PossibleValuesParser::new(["ml-kem", "bfv"]).map(|name| if name == "bfv" { BaseOt::Bfv } else { BaseOt::MlKem }))]
    base_ot: BaseOt,
}

impl Command {
    pub fn json(&self) -> bool {
        matches!(self, Self::Evaluate { json: true, .. })
    }
}

pub fn run(command: &Command) -> Result<()> {
    let cx = &mut velu::context()?;
    match command {
        Command::Garble { job, listen } => {
            let (circuit, inputs) = job.read(0)?;
            let (stream, _) =
                listen::announce(listen)?.accept().context("cannot accept a connection")?;
            let mut connection = Connection::accept(stream)?;
            let mut garbler = yao::garbler(&circuit, &inputs, job.base_ot, cx);
            Ok(link::run(&mut garbler, &mut connection, cx)
                .inspect_err(|error| connection.refuse(error))?)
        }
        Command::Evaluate { job, connect, json } => {
            let (circuit, inputs) = job.read(1)?;
            let mut connection = Connection::open(connect)?;
            let mut evaluator = yao::evaluator(&circuit, &inputs, job.base_ot, cx);
            let instances = link::run(&mut evaluator, &mut connection, cx)?;
            let outputs =
                instances.iter().map(|outputs| outputs.iter().map(Number::to_hex_vartime));
            if *json {
                let outputs: Vec<Vec<_>> = outputs.map(Iterator::collect).collect();
                return listen::print_json(json!({ "ok": true, "outputs": outputs }), &connection);
            }
            outputs.flatten().try_for_each(output::line)
        }
    }
}

impl Job {
    fn read(&self, party: usize) -> Result<(Circuit, Vec<Number>)> {
        ensure!(cfg!(feature = "seal") || self.base_ot != BaseOt::Bfv, velu_mpc::ot::NO_SEAL);
        let circuit: Circuit =
            read_text(&self.circuit)?.parse().context(self.circuit.display().to_string())?;
        let number = |text: &str| Number::from_hex_vartime(text, circuit.input_widths()[party]);
        let inputs: Result<Vec<_>> = match &self.inputs {
            None => self.input.iter().map(|text| number(text).context("--input")).collect(),
            Some(path) => (1..)
                .zip(read_text(path)?.lines())
                .filter(|(_, text)| !text.trim().is_empty())
                .map(|(line, text)| {
                    number(text).with_context(|| format!("{}: line {line}", path.display()))
                })
                .take(MAX_INSTANCES + 1)
                .collect(),
        };
        let (inputs, digits) = (inputs?, circuit.input_widths()[party].div_ceil(4));
        let is_nearly_full = |text: &String| {
            (digits.saturating_sub(2)..digits).contains(&text.trim().trim_start_matches("0x").len())
        };
        if digits >= 32 && self.input.iter().any(is_nearly_full) {
            output::note(format_args!(
                "warning: --input has fewer than {digits} digits, so zeros go before it"
            ));
        }
        ensure!(
            (1..=MAX_INSTANCES).contains(&inputs.len()),
            "a batch has 1 to {MAX_INSTANCES} inputs"
        );
        Ok((circuit, inputs))
    }
}

fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    let text = text::read(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => anyhow!("the limit is 1 GiB"),
        _ => error.into(),
    });
    text.with_context(|| format!("cannot read {}", path.display()))
}
