//! The values of `--argon2`.

use std::str::FromStr;

use anyhow::{Context, Error, Result};
use velu::stretch;
use velu_core::opaque::Stretch;

#[derive(Clone, Copy, PartialEq)]
pub enum Costs {
    Small,
    Device,
    Standard,
    Strong,
    Maximum,
    /// Argon2id's memory in KiB, its passes and its lanes.
    Explicit([u32; 3]),
}

impl Costs {
    pub fn stretch(self) -> velu::Result<Stretch> {
        Ok(match self {
            Self::Small => stretch::SMALL,
            Self::Device => stretch::DEVICE,
            Self::Standard => stretch::STANDARD,
            Self::Strong => stretch::STRONG,
            Self::Maximum => stretch::MAXIMUM,
            Self::Explicit([kib, passes, lanes]) => stretch::argon2id(kib, passes, lanes)?,
        })
    }

    /// As a PHC string has them, in any order.
    fn explicit(text: &str) -> Option<Self> {
        let parts: [&str; 3] =
            text.split(',').map(str::trim).collect::<Vec<_>>().try_into().ok()?;
        let cost = |key| parts.iter().find_map(|part| part.strip_prefix(key)?.parse().ok());
        Some(Self::Explicit([cost("m=")?, cost("t=")?, cost("p=")?]))
    }
}

impl FromStr for Costs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let costs = match text {
            "small" => Self::Small,
            "device" => Self::Device,
            "standard" => Self::Standard,
            "strong" => Self::Strong,
            "maximum" => Self::Maximum,
            _ => Self::explicit(text).context(
                "give small, device, standard, strong, maximum, or costs such as m=65536,t=3,p=4",
            )?,
        };
        costs.stretch().map(|_| costs).map_err(Into::into)
    }
}
