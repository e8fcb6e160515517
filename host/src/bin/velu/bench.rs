//! `velu bench`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use velu_bench::{Peer, Report};
use velu_device::Unit;
use velu_lab::internal::bench::{self, Plan};
use velu_net::internal::text;

use crate::client_options::best_window;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// The benchmarks to run, or `all`; by default, all but the slow ones
    #[arg(value_name = "NAME", value_parser = names())]
    names: Vec<String>,
    /// Measure firmware: qemu-m33, qemu-m4, qemu-a53, qemu-rv32, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
    /// Label the cycles as a model's estimates, for a port of `scripts/chip`; its firmware cannot tell
    #[arg(long, requires = "device")]
    modelled: bool,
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

fn names() -> PossibleValuesParser {
    let cases = bench::cases().map(|case| PossibleValue::new(case.name).help(case.what));
    PossibleValuesParser::new(cases.chain(["all".into()]))
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let old = arguments.compare.as_deref().map(read_report).transpose()?;
    let report = measure(arguments)?;
    if arguments.json {
        output::line(serde_json::to_string(&report)?)?;
    } else if arguments.csv {
        output::line(velu_bench::csv(&report).trim_end())?;
    } else {
        let seconds = velu_bench::seconds_table(&report).unwrap_or_default();
        output::line(format!("{}\n{seconds}", velu_bench::table(&report)).trim_end())?;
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
    let counts_cycles = device.as_ref().is_some_and(|device| device.unit() == Unit::Cycles);
    ensure!(counts_cycles || !arguments.modelled, "--modelled needs a device that counts cycles");
    let plan = Plan {
        names: &arguments.names,
        runs: arguments.runs,
        portable: arguments.backend.is_some(),
        peer: if device.is_none() { start_peer()? } else { None },
        opus_window: best_window(device.is_some()),
        program: env::current_exe().unwrap_or_else(|_| "velu".into()),
        device,
    };
    let report = bench::measure(plan, |name| output::note(format_args!("measuring {name}")))?;
    Ok(Report { modelled: arguments.modelled, ..report })
}

fn start_peer() -> Result<Option<Peer>> {
    let Some(python) = env::var_os("VELU_PEER") else {
        output::note("There is no peer to give ratios to; `scripts/bench` installs one.");
        return Ok(None);
    };
    Peer::start(&python).map(Some).context("VELU_PEER must be a Python that can import highctidh")
}
