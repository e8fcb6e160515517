//! The OPRFs that a query can use, and the two PRFs behind them.

use std::fmt;

use velu_core::Secret;
use velu_core::prf::{Input, Length};
use velu_mpc::oprf::Method;

use crate::filter::Tag;

pub(crate) const LENGTH: Length = Length::BITS_128;

/// The version of a query's messages.
pub const VERSION: u8 = 1;

/// How a client learns the PRF's outputs at its items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oprf {
    /// NR-OT on the OT extension over ML-KEM.
    #[default]
    Ot = 1,
    /// NR-OT on BFV, which needs the feature `seal`. A cheating client can learn the server's key.
    OtBfv = 2,
    /// OPUS: no lattices, and a hundred times the work.
    Opus = 3,
    /// Naor-Reingold on ristretto255, under a key of its own. Not post-quantum.
    Ecnr = 4,
}

/// A PRF that tags items. Each has its own key and its own filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prf {
    /// Naor-Reingold over CSIDH-512.
    Isogeny = 1,
    /// Naor-Reingold over ristretto255.
    Ecnr = 2,
}

impl Oprf {
    /// All the OPRFs, whether or not this build has the feature `seal`.
    pub const ALL: [Self; 4] = [Self::Ot, Self::OtBfv, Self::Opus, Self::Ecnr];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ot => "ot",
            Self::OtBfv => "ot-bfv",
            Self::Opus => "opus",
            Self::Ecnr => "ecnr",
        }
    }

    /// The PRF that it evaluates.
    pub fn prf(self) -> Prf {
        self.method().map_or(Prf::Ecnr, |_| Prf::Isogeny)
    }

    /// The most items in one query. OPUS keeps state for all of them at once.
    pub fn max_items(self) -> usize {
        if self == Self::Opus { 1 << 12 } else { 1 << 20 }
    }

    pub(crate) fn method(self) -> Option<Method> {
        match self {
            Self::Ot => Some(Method::Ot),
            Self::OtBfv => Some(Method::OtBfv),
            Self::Opus => Some(Method::Opus),
            Self::Ecnr => None,
        }
    }
}

impl fmt::Display for Oprf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

pub(crate) fn input(form: &str) -> Input {
    Input::hash(LENGTH, form.as_bytes())
}

pub(crate) fn tag(output: &Secret<64>) -> Tag {
    std::array::from_fn(|i| output.expose()[i])
}
