//! The `chs` query.

use anyhow::{Context, Result, bail, ensure};
use num_bigint::BigUint;
use serde_json::Value;
use serde_json::value::RawValue;
use velu_core::internal::chs::Chain;
use velu_device::Agreement;

use super::fields::Fields;
use crate::engine::Engine;

pub fn answer(fields: &Fields, engine: &mut Engine) -> Result<Value> {
    let chain = match &*fields.get::<String>("chain")? {
        "ladder" => Chain::Ladder,
        "bernstein" => Chain::Bernstein,
        "ak" => Chain::AkVartime,
        "prac" => Chain::PracVartime,
        chain => bail!("there is no `chain` {chain:?}; there are ladder, bernstein, ak and prac"),
    };
    let scalar = |name: &str, bits| integer(&fields.get::<Box<RawValue>>(name)?, name, bits);
    let pair = if chain == Chain::Ladder {
        ensure!(!fields.has("n") || scalar("n", 0).is_ok(), "the ladder needs `n` to be 0");
        scalar("m", 256)?
    } else {
        [scalar("m", 127)?, scalar("n", 127)?].concat()
    };
    let [re, im] = fields.get::<[Box<RawValue>; 2]>("x")?;
    let x = [integer(&re, "x", 127)?, integer(&im, "x", 127)?].concat();

    let product = engine.agree(Agreement::Chs(chain, pair[..].try_into()?, x[..].try_into()?))?;
    ensure!(!product.is_empty(), "the result is the point at infinity, which has no x");
    Ok(product.chunks(16).map(|part| BigUint::from_bytes_le(part).to_string()).collect())
}

/// A decimal integer, quoted or not, in as many little-endian bytes as `bits` take.
fn integer(value: &RawValue, name: &str, bits: u64) -> Result<Vec<u8>> {
    let digits = value.get().trim_matches('"');
    let mut bytes = (digits.parse::<BigUint>().ok())
        .filter(|value| value.bits() <= bits && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .with_context(|| format!("`{name}` must be in decimal, from 0 to 2^{bits} - 1"))?
        .to_bytes_le();
    bytes.resize(bits.div_ceil(8) as usize, 0);
    Ok(bytes)
}
