//! One benchmark, and when it runs.

use anyhow::Result;
use velu_bench::Sample;

use super::runner::Bench;

/// A named benchmark.
pub struct Case {
    /// Its name on the command line and in reports.
    pub name: &'static str,
    /// One line for `--help`.
    pub what: &'static str,
    /// Whether it runs only once, and only when it is asked for.
    pub(super) slow: bool,
    pub(super) host_only: bool,
    /// Whether it needs the feature `dh`. Firmware may lack that, so a device runs it only by name.
    pub(super) needs_dh: bool,
    /// The size of CSIDH that it uses, and the peer beside it. Above 512 it runs only when it is asked for.
    pub(super) bits: usize,
    pub(super) run: fn(&mut Bench) -> Result<Sample>,
}

pub const fn case(
    name: &'static str,
    what: &'static str,
    run: fn(&mut Bench) -> Result<Sample>,
) -> Case {
    Case { name, what, slow: false, host_only: false, needs_dh: false, bits: 512, run }
}
