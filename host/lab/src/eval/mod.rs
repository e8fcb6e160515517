//! Known answers: a query is a line with one JSON object.

mod chs;
mod fields;
mod large;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fields::{Fields, exponents};
use serde_json::Value;
use velu_core::CurveFault;
use velu_device::{Query, Size};

use crate::engine::Engine;
use crate::error::classify;
use crate::{Error, highctidh};

/// The most bytes in a query.
pub const MAX_LINE: usize = 1 << 16;

/// The result of one query.
pub fn answer(line: &[u8], engine: &mut Engine) -> crate::Result<Value> {
    dispatch(line, engine).map_err(classify(Error::Request))
}

fn dispatch(line: &[u8], engine: &mut Engine) -> Result<Value> {
    ensure!(line.len() <= MAX_LINE, "the line is longer than {MAX_LINE} bytes");
    let fields = Fields::parse(line)?;
    let bits = if fields.has("prime") { fields.get("prime").unwrap_or(0) } else { 512 };
    let result = match Size::from_bits(bits) {
        Some(size) => large::answer(size, &fields, engine),
        None if bits == 512 => compute(&fields, engine),
        None => bail!("`prime` must be the number 512, 1024 or 2048"),
    };
    result.map_err(|error| match fields.curve(bits) {
        Ok(curve) if is_about_curve(&error) && highctidh::is_theirs(&curve) => anyhow!(
            "the curve looks like a key of highctidh or CIRCL, which is its coefficient times 2^{bits}"
        ),
        _ => error,
    })
}

/// A device's error is only text.
fn is_about_curve(error: &anyhow::Error) -> bool {
    error.to_string().contains(&CurveFault::Ordinary.to_string())
}

fn compute(fields: &Fields, engine: &mut Engine) -> Result<Value> {
    let curve = || anyhow::Ok(fields.curve(512)?[..].try_into()?);
    let bytes = match &*fields.get::<String>("op")? {
        "csidh-validate" => {
            return Ok((engine.ask(Query::Validate(&curve()?))? == [1]).into());
        }
        "csidh-key" => return Ok(exponents(engine.ask(Query::Key(&fields.hex("seed")?))?)),
        "csidh-dh" => engine.ask(Query::Dh(&fields.hex("seed")?, &curve()?))?,
        "csidh-act" => match (fields.has("exponents"), fields.has("element")) {
            (true, false) => engine.ask(Query::ActByExponents(&curve()?, &fields.exponents()?))?,
            (false, true) => {
                engine.ask(Query::ActByElement(&curve()?, fields.element()?.to_bytes().expose()))?
            }
            _ => bail!("csidh-act takes either `exponents` or `element`"),
        },
        "prf-key" => {
            let (length, seed) = (fields.length()?, fields.hex("seed")?);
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
        "chs" => return chs::answer(fields, engine),
        op => bail!(
            "this version has no `op` {op:?}; it has csidh-validate, csidh-key, csidh-dh, csidh-act, prf-key, prf, x25519 and chs"
        ),
    };
    Ok(hex::encode(bytes).into())
}
