//! Queries with a `prime` of 1024 or 2048.

use anyhow::{Context, Result, bail};
use serde_json::Value;
use velu_core::large::{Csidh1024, Csidh2048, Size as _};
use velu_core::oprf::Evaluator;
use velu_device::{Size, Task};

use super::fields::{Fields, exponents};
use crate::engine::Engine;

pub fn answer(size: Size, fields: &Fields, engine: &mut Engine) -> Result<Value> {
    let (bits, curve) = (size.bits(), || fields.curve(size.bits()));
    let bytes = match &*fields.get::<String>("op")? {
        "csidh-validate" => {
            return Ok((engine.ask_at(size, Task::Validate(&curve()?))? == [1]).into());
        }
        "csidh-key" => return Ok(exponents(engine.ask_at(size, Task::Key(&fields.hex("seed")?))?)),
        "csidh-dh" => engine.ask_at(size, Task::Dh(&fields.hex("seed")?, &curve()?))?,
        "csidh-act" if fields.has("element") => {
            bail!(
                "nobody knows the class group of CSIDH-{bits}, so csidh-act takes only `exponents`"
            )
        }
        "csidh-act" => {
            engine.ask_at(size, Task::ActByExponents(&curve()?, &small_exponents(size, fields)?))?
        }
        "prf-key" => {
            let (length, seed) = (fields.length()?, fields.hex("seed")?);
            let part =
                |index| Ok(exponents(engine.ask_at(size, Task::PrfKey(&seed, length, index))?));
            return (0..=length.bits() as u16).map(part).collect();
        }
        "prf" => {
            let (seed, input, via) =
                (fields.hex("seed")?, fields.bits()?, fields.get::<String>("via")?);
            match via.parse() {
                Ok(Evaluator::Opus(window)) => engine.opus_at(size, seed.into(), input, window)?,
                _ if via == "plain" => engine.ask_at(size, Task::Prf(&seed, input))?,
                _ => bail!(
                    "CSIDH-{bits} has no `via` {via:?}; it has plain, opus-1, opus-2 and opus-4, since NR-OT needs the class group"
                ),
            }
        }
        op => bail!(
            "CSIDH-{bits} has no `op` {op:?}; it has csidh-validate, csidh-key, csidh-dh, csidh-act, prf-key and prf"
        ),
    };
    Ok(hex::encode(bytes).into())
}

fn small_exponents(size: Size, fields: &Fields) -> Result<Vec<u8>> {
    let count = match size {
        Size::Bits1024 => Csidh1024::PRIME_COUNT,
        Size::Bits2048 => Csidh2048::PRIME_COUNT,
    };
    let small = |exponent: i64| (-127..=127).contains(&exponent).then_some(exponent as u8);
    let exponents: Option<Vec<_>> =
        fields.get::<Vec<i64>>("exponents")?.into_iter().map(small).collect();
    let exponents = exponents.filter(|exponents| exponents.len() == count);
    exponents.with_context(|| format!("`exponents` must be {count} integers from -127 to 127"))
}
