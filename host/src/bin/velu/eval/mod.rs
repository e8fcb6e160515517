//! `velu eval`: known answers, one JSON object a line.

mod chs;
mod engine;
mod fields;

use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, bail, ensure};
pub use engine::Engine;
use fields::Fields;
use serde_json::{Map, Value};
use velu_core::prf::Length;
use velu_device::Query;

use crate::output;

const MAX_LINE: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// Compute in firmware: qemu-m33, qemu-m4, qemu-a53, or a board's serial port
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
            Err(error) => ("error".into(), format!("{error:#}").into()),
        }]);
        output::add_cost(&mut object, cost);
        output::line(Value::from(object))?;
    }
}

fn answer(line: &[u8], engine: &mut Engine) -> Result<Value> {
    ensure!(line.len() <= MAX_LINE, "the line is longer than {MAX_LINE} bytes");
    let fields = Fields::parse(line)?;
    let exponents = |bytes: Vec<u8>| bytes.into_iter().map(|byte| byte as i8).collect::<Value>();
    let bytes = match &*fields.get::<String>("op")? {
        "csidh-validate" => {
            return Ok((engine.ask(Query::Validate(&fields.hex("curve")?))? == [1]).into());
        }
        "csidh-key" => return Ok(exponents(engine.ask(Query::Key(&fields.hex("seed")?))?)),
        "csidh-dh" => engine.ask(Query::Dh(&fields.hex("seed")?, &fields.hex("curve")?))?,
        "csidh-act" => match (fields.has("exponents"), fields.has("element")) {
            (true, false) => {
                engine.ask(Query::ActByExponents(&fields.hex("curve")?, &fields.exponents()?))?
            }
            (false, true) => engine.ask(Query::ActByElement(
                &fields.hex("curve")?,
                fields.element()?.to_bytes().expose(),
            ))?,
            _ => bail!("csidh-act takes either `exponents` or `element`"),
        },
        "prf-key" => {
            let length = Length::new(fields.get("n")?)
                .ok()
                .context("`n` must be a multiple of 4, from 4 to 512")?;
            let seed = fields.hex("seed")?;
            let part = |index: usize| {
                Ok(exponents(engine.ask(Query::PrfKey(&seed, length, index as u16))?))
            };
            return (0..=length.bits()).map(part).collect();
        }
        "prf" => {
            let (seed, input) = (fields.hex("seed")?, fields.bits()?);
            match &*fields.get::<String>("via")? {
                "plain" => engine.ask(Query::Prf(&seed, input))?,
                "ot-bfv" => engine.evaluate_over_bfv(seed.into(), input)?,
                via => {
                    let evaluator = via.parse().ok().with_context(|| {
                        format!("this version has no `via` {via:?}; it has plain, ot, ot-bfv, opus-1, opus-2 and opus-4")
                    })?;
                    engine.evaluate_obliviously(seed.into(), input, evaluator)?
                }
            }
        }
        "x25519" => engine.ask(Query::X25519(&fields.hex("scalar")?, &fields.hex("u")?))?,
        "chs" => return chs::answer(&fields, engine),
        op => bail!(
            "this version has no `op` {op:?}; it has csidh-validate, csidh-key, csidh-dh, csidh-act, prf-key, prf, x25519 and chs"
        ),
    };
    Ok(hex::encode(bytes).into())
}
