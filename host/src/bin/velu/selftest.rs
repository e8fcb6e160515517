//! `velu selftest`.

use anyhow::{Result, bail};
use velu_core::opaque::Suite;
use velu_lab::internal::selftest::{self, Plan};
use velu_server::internal::suite_parser;

use crate::output;
use crate::timing::{Operation, samples};

#[derive(clap::Args)]
pub struct Arguments {
    /// A board's serial port, or qemu-m33, qemu-m4, qemu-a53 or qemu-rv32
    #[arg(long, value_name = "SPEC")]
    device: String,
    /// Log in only with these suites, separated by commas [default: each that the image has]
    #[arg(long, value_delimiter = ',', value_parser = suite_parser())]
    suite: Vec<Suite>,
    /// Leave out these suites; `isogeny` takes minutes
    #[arg(long, value_name = "SUITE", value_delimiter = ',', value_parser = suite_parser())]
    without: Vec<Suite>,
    /// What to time, separated by commas; `action` and `element` take minutes
    #[arg(long, value_name = "OPERATION", value_enum, value_delimiter = ',')]
    #[arg(default_value = "key,x25519")]
    timing: Vec<Operation>,
    /// How often to time each of the two classes
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = samples())]
    samples: u32,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let chosen = if arguments.suite.is_empty() { Suite::ALL } else { &arguments.suite };
    let suites: Vec<_> =
        chosen.iter().copied().filter(|suite| !arguments.without.contains(suite)).collect();
    let timed: Vec<_> = arguments.timing.iter().map(|&operation| operation.into()).collect();
    let plan = Plan {
        spec: &arguments.device,
        suites: &suites,
        timed: &timed,
        samples: arguments.samples,
    };
    let report = selftest::run(&plan, &mut |step| output::note(format_args!("selftest: {step}")));
    if arguments.json {
        output::line(serde_json::to_string(&report)?)?;
    } else {
        output::line(&report)?;
    }
    match report.error() {
        Some(error) => bail!("{error}"),
        None => Ok(()),
    }
}
