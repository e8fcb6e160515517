//! The fields of a query.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use num_bigint::BigUint;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use velu_core::csidh::{Element, PRIME_COUNT};
use velu_core::prf::{Input, Length};
use velu_net::internal::text;

/// A query's fields. Values stay as text until they are asked for, so that large integers keep their digits.
pub struct Fields(HashMap<String, Box<RawValue>>);

impl Fields {
    pub fn parse(line: &[u8]) -> Result<Self> {
        const NOT_JSON: &str = "the line is not a JSON object in UTF-8";
        let line = text::decode_line(line).context(NOT_JSON)?;
        serde_json::from_str(&line).map(Self).context(NOT_JSON)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn text(&self, name: &str) -> Result<&str> {
        self.0
            .get(name)
            .map(|value| value.get())
            .with_context(|| format!("the field `{name}` is missing"))
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(self.text(name)?)
            .with_context(|| format!("the field `{name}` has the wrong type or range"))
    }

    pub fn hex<const N: usize>(&self, name: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        hex::decode_to_slice(self.get::<String>(name)?, &mut bytes)
            .with_context(|| format!("`{name}` must be {N} bytes in hex"))?;
        Ok(bytes)
    }

    /// The field `curve`, for the prime with this many bits.
    pub fn curve(&self, bits: usize) -> Result<Vec<u8>> {
        let wrong = format!("`curve` must be {} bytes in hex", bits / 8);
        let curve = hex::decode(self.get::<String>("curve")?).context(wrong.clone())?;
        match 8 * curve.len() {
            found if found == bits => Ok(curve),
            found @ (512 | 1024 | 2048) => {
                bail!(
                    "{wrong} for CSIDH-{bits}, and has the length of CSIDH-{found}'s, which needs \"prime\": {found}"
                )
            }
            _ => bail!(wrong),
        }
    }

    /// The field `n`.
    pub fn length(&self) -> Result<Length> {
        Length::new(self.get("n")?).ok().context("`n` must be a multiple of 4, from 4 to 512")
    }

    /// The field `exponents`, as little-endian 32-bit integers.
    pub fn exponents(&self) -> Result<[u8; 4 * PRIME_COUNT]> {
        let bytes: Vec<u8> =
            self.get::<Vec<i32>>("exponents")?.into_iter().flat_map(i32::to_le_bytes).collect();
        bytes.try_into().ok().with_context(|| format!("`exponents` must be {PRIME_COUNT} integers"))
    }

    /// The field `element`: a decimal integer, quoted or not.
    pub fn element(&self) -> Result<Element> {
        let text = self.text("element")?.trim_matches('"');
        let digits = text.strip_prefix('-').unwrap_or(text);
        let magnitude = digits
            .parse::<BigUint>()
            .ok()
            .filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let magnitude = Element::from_bytes(
            &magnitude.context("`element` must be a decimal integer")?.to_bytes_le(),
        );
        if digits == text {
            return Ok(magnitude);
        }
        let mut negated = Element::ZERO;
        negated -= &magnitude;
        Ok(negated)
    }

    pub fn bits(&self) -> Result<Input> {
        let bit = |character: char| character.to_digit(2).map(|digit| digit == 1);
        let bits: Option<Vec<bool>> = self.get::<String>("bits")?.chars().map(bit).collect();
        let input = bits.and_then(|bits| Input::from_bits(&bits).ok());
        input.context("`bits` must be 4 to 512 characters 0 or 1, and a multiple of 4 of them")
    }
}

/// A device's exponents, as a result.
pub fn exponents(bytes: Vec<u8>) -> serde_json::Value {
    bytes.into_iter().map(|byte| byte as i8).collect()
}
