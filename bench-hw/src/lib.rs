//! Statistics, peers, reports and charts for `velu bench`.
//!
//! This crate serves that command and has no stable interface of its own; the JSON has.

mod chart;
mod compare;
mod image;
mod model;
mod peer;
mod report;
mod seconds;
mod seconds_chart;
mod table;

pub use chart::chart;
pub use compare::{Change, compare};
pub use image::Sizes;
pub use model::model;
pub use peer::Peer;
pub use report::{Measurement, Report, Sample, Unit};
pub use seconds::seconds_table;
pub use seconds_chart::seconds_chart;
pub use table::{csv, markdown, table};
