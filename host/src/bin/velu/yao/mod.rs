//! `velu yao`.

mod job;

use std::io::ErrorKind;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use job::{Job, Side};
use serde_json::{Value, json};
use velu_mpc::yao::{self, Number};
use velu_net::{Connection, Error};

use crate::{listen, output};

/// How long the evaluator tries to reach a garbler that may still be reading its circuit.
const GARBLER_START: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(50);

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
    /// Hold the circuit's other inputs, and print each output in hex
    Evaluate {
        #[command(flatten)]
        job: Job,
        /// The garbler, as HOST:PORT; it gets 10 seconds to start listening
        #[arg(long, value_name = "ADDR")]
        connect: String,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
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
            let (circuit, inputs) = job.read(Side::Garbler)?;
            let (stream, _) =
                listen::announce(listen)?.accept().context("cannot accept a connection")?;
            let mut connection = Connection::accept(stream)?;
            connection.batch();
            let mut garbler = yao::garbler(&circuit, &inputs, job.base_ot, cx);
            Ok(velu_net::run(&mut garbler, &mut connection, cx)
                .inspect_err(|error| connection.refuse(error))?)
        }
        Command::Evaluate { job, connect, json } => {
            let (circuit, inputs) = job.read(Side::Evaluator { json: *json })?;
            let mut connection = reach(connect)?;
            connection.batch();
            let mut evaluator = yao::evaluator(&circuit, &inputs, job.base_ot, cx);
            let instances = velu_net::run(&mut evaluator, &mut connection, cx)?;
            connection.flush()?;
            let outputs =
                instances.iter().map(|outputs| outputs.iter().map(Number::to_hex_vartime));
            if *json {
                let mut result = json!({ "ok": true });
                result["outputs"] = outputs.map(Value::from_iter).collect();
                return listen::print_json(result, connection.traffic());
            }
            outputs.flatten().try_for_each(output::line)
        }
    }
}

fn reach(garbler: &str) -> Result<Connection> {
    let start = Instant::now();
    loop {
        let result = Connection::open(garbler);
        match &result {
            Err(Error::Connect { cause, .. }) if cause.kind() == ErrorKind::ConnectionRefused => {}
            _ => return Ok(result?),
        }
        if start.elapsed() >= GARBLER_START {
            return result.context(format!("no garbler came within {GARBLER_START:?}"));
        }
        thread::sleep(RETRY);
    }
}
