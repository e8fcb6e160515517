//! The values of `--argon2`.

use std::str::FromStr;

use anyhow::{Context, Error, Result};
use velu::stretch;
use velu_core::opaque::Stretch;

/// Argon2id's memory in KiB, its passes and its lanes.
#[derive(Clone, Copy, PartialEq)]
pub struct Costs([u32; 3]);

const PRESETS: [(&str, Costs); 5] = [
    ("small", Costs::SMALL),
    ("device", Costs::DEVICE),
    ("standard", Costs([19 << 10, 2, 1])),
    ("strong", Costs([64 << 10, 3, 4])),
    ("maximum", Costs([2 << 20, 1, 4])),
];

impl Costs {
    pub const SMALL: Self = Self([8, 32, 1]);
    pub const DEVICE: Self = Self([32, 8, 1]);

    pub fn stretch(self) -> velu::Result<Stretch> {
        match self {
            Self::SMALL => Ok(stretch::SMALL),
            Self::DEVICE => Ok(stretch::DEVICE),
            Self([kib, passes, lanes]) => stretch::argon2id(kib, passes, lanes),
        }
    }

    /// As a PHC string has them, in any order.
    fn explicit(text: &str) -> Option<Self> {
        let parts: [&str; 3] =
            text.split(',').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        let cost = |key| parts.iter().find_map(|part| part.strip_prefix(key)?.parse().ok());
        Some(Self([cost("m=")?, cost("t=")?, cost("p=")?]))
    }
}

impl FromStr for Costs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let preset = PRESETS.iter().find(|(name, _)| *name == text).map(|&(_, costs)| costs);
        let costs = preset.or_else(|| Self::explicit(text)).context(
            "give small, device, standard, strong, maximum, or costs such as m=65536,t=3,p=4",
        )?;
        costs.stretch()?;
        Ok(costs)
    }
}
