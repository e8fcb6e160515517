//! Flashes Velu's boards and reads their logs, for `velu flash` and `velu logs`.
//!
//! This crate serves `velu-lab`, and its interface is not stable.

#![allow(missing_docs, reason = "only `velu-lab` uses it")]

mod board;
mod debug_probe;
mod image;
mod logs;
mod probes;
mod target;
mod uf2;
mod uicr;

pub use board::{BOARDS, Board};
pub use debug_probe::{DebugProbeFirmware, usb_release};
pub use image::Image;
pub use logs::Follower;
pub use probes::list_probes;
pub use target::{Progress, Target};
pub use uf2::to_uf2;
