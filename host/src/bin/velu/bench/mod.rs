//! `velu bench`.

mod cases;
mod two_party;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use cases::{Bench, CASES, Case};
use velu_bench::{Measurement, Peer, Report, Sizes, Unit};
use velu_lab::{Device, find_image};
use velu_net::internal::text;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The benchmarks to run, or `all`; by default, all but the slow ones
    #[arg(value_name = "NAME", value_parser = cases::names())]
    names: Vec<String>,
    /// Measure firmware: qemu-m33, qemu-m4, qemu-a53, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
    /// Measure the portable twin of the field arithmetic; logins always use the assembly
    #[arg(long, value_parser = ["portable"])]
    backend: Option<String>,
    /// Runs of each benchmark [default: 21 on a host, 5 on a device, 1 if it is slow]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    runs: Option<u32>,
    /// Print one JSON object
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    /// Also draw a chart
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Show the changes from an earlier --json, and exit with 2 on a regression
    #[arg(long, value_name = "OLD.json")]
    compare: Option<PathBuf>,
    /// The growth, in percent, that --compare lets pass
    #[arg(long, default_value_t = 10, requires = "compare")]
    tolerance: u16,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let old = arguments.compare.as_deref().map(read_report).transpose()?;
    let report = measure(arguments)?;
    if arguments.json {
        output::line(serde_json::to_string(&report)?)?;
    } else if arguments.csv {
        output::line(velu_bench::csv(&report).trim_end())?;
    } else {
        let choice = velu_bench::choice_table(&report).unwrap_or_default();
        output::line(format!("{}\n{choice}", velu_bench::table(&report)).trim_end())?;
    }
    if let Some(path) = &arguments.svg {
        fs::write(path, velu_bench::chart(&report))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    if let Some(old) = old {
        let changes = velu_bench::compare(&old, &report, arguments.tolerance.into());
        let changes =
            changes.map_err(|why| anyhow!("cannot compare with the old report: {why}"))?;
        changes.iter().for_each(output::note);
        ensure!(!changes.iter().any(|change| change.is_regression), "some figures have regressed");
    }
    Ok(())
}

fn read_report(path: &Path) -> Result<Report> {
    let read = || -> Result<Report> {
        Report::from_json(&text::read(path, 1 << 20)?).map_err(|why| anyhow!(why))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn measure(arguments: &Arguments) -> Result<Report> {
    let device = arguments.logs.open(arguments.device.as_deref())?;
    let mut report = describe(device.as_ref(), arguments.backend.is_some());
    let on_host = device.is_none();
    let mut peer = if on_host { start_peer()? } else { None };
    report.peer = peer.as_ref().map(|peer| peer.name.clone());

    let named = |name: &str| arguments.names.iter().any(|given| given == name);
    let wanted = |case: &&Case| {
        let by_default = named("all") || arguments.names.is_empty() && !case.slow;
        named(case.name) || by_default && (on_host || !case.host_only && !case.needs_dh)
    };
    let mut bench = Bench::new(device, arguments.backend.is_some())?;
    for case in CASES.iter().chain(two_party::CASES).filter(wanted) {
        ensure!(on_host || !case.host_only, "`{}` runs only on a host", case.name);
        output::note(format_args!("measuring {}", case.name));
        let mut samples = Vec::new();
        for _ in 0..arguments.runs.unwrap_or(if case.slow {
            1
        } else if on_host {
            21
        } else {
            5
        }) {
            let mut sample = (case.run)(&mut bench)?;
            // One exchange would be too noisy a yardstick for a run that is not repeated.
            let exchanges = if case.slow { 20 } else { 1 };
            if let Some(peer) = &mut peer {
                sample.peer = Some(
                    (0..exchanges).map(|_| peer.time()).sum::<Result<f64, _>>()?
                        / f64::from(exchanges),
                );
            }
            samples.push(sample);
        }
        report.results.push(Measurement::new(case.name, &samples));
    }
    Ok(report)
}

fn start_peer() -> Result<Option<Peer>> {
    let Some(python) = env::var_os("VELU_PEER") else {
        output::note("There is no peer to give ratios to; `scripts/bench` installs one.");
        return Ok(None);
    };
    Peer::start(&python).map(Some).context("VELU_PEER must be a Python that can import highctidh")
}

/// A report with no results yet.
fn describe(device: Option<&Device>, portable: bool) -> Report {
    let (mut target, unit, sizes) = match device {
        None => (processor(), Unit::Nanoseconds, None),
        Some(device) => {
            let unit = match device.unit() {
                velu_device::Unit::Instructions => Unit::Instructions,
                velu_device::Unit::Cycles => Unit::Cycles,
            };
            let image = find_image(device.board()).ok().and_then(|path| fs::read(path).ok());
            (device.board().to_owned(), unit, image.and_then(|image| Sizes::of(&image).ok()))
        }
    };
    if portable {
        target += ", portable twin";
    }
    Report { format: Report::FORMAT, target, unit, peer: None, sizes, results: Vec::new() }
}

fn processor() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let field = |name: &str| {
        info.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix(": "))
    };
    let family = field("cpu family")
        .zip(field("model"))
        .map(|(family, model)| format!(" (family {family}, model {model})"));
    let name = field("model name").unwrap_or(env::consts::ARCH);
    let vectors = if velu_asm::p512::wide_is_quick() { "with" } else { "without" };
    format!(
        "{name}{}, {} cores, {vectors} AVX-512 IFMA",
        family.unwrap_or_default(),
        rayon::current_num_threads()
    )
}
