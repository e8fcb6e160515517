//! A share of a set-up.

use std::str::FromStr;

use crate::keys::Id;

/// One of N parts of a set, written `I/N` with I from 1 to N. An item's part depends on the item and
/// the key alone, so the machines' files need not be in one order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The one part that has every item.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    pub(super) fn has(self, id: &Id) -> bool {
        u128::from_le_bytes(*id) % u128::from(self.count) == u128::from(self.index - 1)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write I/N, with I from 1 to N")
    }
}
