//! `velu eval`: known answers, one JSON object a line.

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use velu_lab::internal::Engine;
use velu_lab::internal::eval::{MAX_LINE, answer};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compute in firmware: qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
    /// Use the portable twin of the field arithmetic, not the assembly
    #[arg(long, value_parser = ["portable"])]
    backend: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = arguments.logs.open(arguments.device.as_deref())?;
    let mut engine = Engine::new(device, arguments.backend.is_some())?;
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if (&mut stdin)
            .take(MAX_LINE as u64 + 1)
            .read_until(b'\n', &mut line)
            .context("cannot read stdin")?
            == 0
        {
            return Ok(());
        }
        if line.len() > MAX_LINE && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n').context("cannot read stdin")?;
        } else if line.trim_ascii().is_empty() {
            continue;
        }
        let (result, cost) = (answer(&line, &mut engine), engine.take_cost());
        let mut object = Map::from_iter([match result {
            Ok(result) => ("result".into(), result),
            Err(error) => ("error".into(), error.to_string().into()),
        }]);
        output::add_cost(&mut object, cost);
        output::line(Value::from(object))?;
    }
}
