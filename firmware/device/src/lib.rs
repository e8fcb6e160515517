//! What a host and its device say to each other: the commands behind `velu --device`, and the
//! known-answer queries that both answer with the same code. `docs/protocol.md` specifies them.
//!
//! `velu-firmware` and `velu-lab` are the two ends, and they pin this crate's version exactly.
//! Anything here but [`Unit`] may change in any release.

#![no_std]
#![forbid(unsafe_code)]

mod agreement;
mod command;
mod cost;
mod field;
mod info;
mod input;
mod kind;
mod large;
#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
mod large_answers;
mod query;

pub use agreement::{Agreement, SpecialField, SpecialOp};
pub use command::{Account, Command, MAX_SEND};
pub use cost::{Cost, Unit};
pub use field::FieldOp;
pub use info::Info;
pub use kind::Kind;
pub use large::{Size, Task};
pub use query::Query;
