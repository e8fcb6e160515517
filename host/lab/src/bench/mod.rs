//! Benchmarks, in this process or on a device.

mod case;
mod cases;
mod large;
mod runner;
mod two_party;

use std::path::PathBuf;
use std::{env, fs};

pub use case::Case;
use runner::Bench;
use velu_asm::Prime;
use velu_bench::{Measurement, Peer, Report, Sizes, Unit};
use velu_core::oprf::Window;

use crate::engine::Engine;
use crate::error::classify;
use crate::{Device, Error, Result, find_image};

/// What to measure, and where.
pub struct Plan<'a> {
    /// The benchmarks, or `all`. Without any, all run but the slow ones and those of larger primes.
    pub names: &'a [String],
    /// The runs of each: by default 21 on a host, 5 on a device, and 1 if it is slow.
    pub runs: Option<u32>,
    /// The firmware to measure, in place of this process.
    pub device: Option<Device>,
    /// Whether to measure the portable twin of the field arithmetic.
    pub portable: bool,
    /// What a host's times are compared with.
    pub peer: Option<Peer>,
    /// The window of `login-opus`.
    pub opus_window: Window,
    /// The `velu` command, of which a host's login is a whole process.
    pub program: PathBuf,
}

/// All the benchmarks, in the order in which they run.
pub fn cases() -> impl Iterator<Item = &'static Case> {
    cases::CASES.iter().chain(two_party::CASES)
}

/// Runs the benchmarks. `announce` hears the name of each before it starts.
pub fn measure(plan: Plan, mut announce: impl FnMut(&str)) -> Result<Report> {
    let Plan { names, runs, device, portable, mut peer, opus_window, program } = plan;
    let (mut report, on_host) = (describe(device.as_ref(), portable), device.is_none());
    report.peer = peer.as_ref().map(|peer| peer.name.clone());

    let named = |name: &str| names.iter().any(|given| given == name);
    let wanted = |case: &&Case| {
        let by_default = named("all") || names.is_empty() && !case.slow && case.bits == 512;
        named(case.name) || by_default && (on_host || !case.host_only && !case.needs_dh)
    };
    let failed = classify(Error::Measurement);
    let mut bench =
        Bench::new(Engine::new(device, portable)?, opus_window, program).map_err(&failed)?;
    for case in cases().filter(wanted) {
        if case.host_only && !on_host {
            return Err(Error::Request(format!("`{}` runs only on a host", case.name)));
        }
        announce(case.name);
        let (mut samples, usual_runs) = (Vec::new(), if on_host { 21 } else { 5 });
        for _ in 0..runs.unwrap_or(if case.slow { 1 } else { usual_runs }) {
            let mut sample = (case.run)(&mut bench).map_err(&failed)?;
            // One exchange would be too noisy a yardstick for a run that is not repeated.
            let exchanges = if case.slow { 20 } else { 1 };
            if let Some(peer) = &mut peer {
                sample.peer = Some(
                    (0..exchanges).map(|_| peer.time_at(case.bits)).sum::<Result<f64, _>>()?
                        / f64::from(exchanges),
                );
            }
            samples.push(sample);
        }
        report.results.push(Measurement::new(case.name, &samples));
    }
    Ok(report)
}

/// A report with no results yet.
fn describe(device: Option<&Device>, portable: bool) -> Report {
    let (mut target, unit, sizes) = match device {
        None => (processor(), Unit::Nanoseconds, None),
        Some(device) => {
            (device.board().to_owned(), unit(device.unit()), image_sizes(device.board()))
        }
    };
    if portable {
        target += ", portable twin";
    }
    let (format, results) = (Report::FORMAT, Vec::new());
    Report { format, target, unit, modelled: false, peer: None, sizes, results }
}

pub(crate) fn unit(unit: velu_device::Unit) -> Unit {
    match unit {
        velu_device::Unit::Instructions => Unit::Instructions,
        velu_device::Unit::Cycles => Unit::Cycles,
    }
}

/// The sizes of this host's image for a board, if it has one.
pub(crate) fn image_sizes(board: &str) -> Option<Sizes> {
    Sizes::of(&fs::read(find_image(board).ok()?).ok()?).ok()
}

pub(crate) fn processor() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        info.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix(": "))
    };
    let family = field("cpu family")
        .zip(field("model"))
        .map(|(family, model)| format!(" (family {family}, model {model})"));
    let name = field("model name").unwrap_or(env::consts::ARCH);
    let vectors = if velu_asm::P512::wide_is_quick() { "with" } else { "without" };
    format!(
        "{name}{}, {} cores, {vectors} AVX-512 IFMA",
        family.unwrap_or_default(),
        rayon::current_num_threads()
    )
}
