//! `velu timing`.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::RangedI64ValueParser;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use velu_device::Unit;
use velu_lab::Device;
use velu_lab::internal::timing::{self, Comparison, THRESHOLD};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A board's serial port, or qemu-m33, qemu-m4, qemu-a53 or qemu-rv32
    #[arg(long, value_name = "SPEC")]
    device: String,
    /// What to time
    #[arg(long, value_enum, default_value_t = Operation::Action)]
    operation: Operation,
    /// How often to time each of the two classes
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = samples())]
    samples: u32,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Operation {
    /// Sampling a key from a seed
    Key,
    /// The group action of a key
    Action,
    /// The reduction and group action of a class-group element
    Element,
    /// X25519
    X25519,
}

impl From<Operation> for timing::Operation {
    fn from(operation: Operation) -> Self {
        match operation {
            Operation::Key => Self::Key,
            Operation::Action => Self::Action,
            Operation::Element => Self::Element,
            Operation::X25519 => Self::X25519,
        }
    }
}

pub fn samples() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(20..=10_000_000)
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut device = crate::logs::warned(Device::open(&arguments.device)?);
    let bar = ProgressBar::new(2 * u64::from(arguments.samples) + 1).with_style(
        ProgressStyle::with_template("Timing [{bar:40}] {percent}% {eta} left")?
            .progress_chars("=> "),
    );
    let operation = arguments.operation.into();
    let comparison = timing::measure(&mut device, operation, arguments.samples, || bar.inc(1))?;
    bar.finish_and_clear();

    let Comparison { means: [fixed, random], t, resolution } = comparison;
    let unit = output::unit_name(device.unit());
    ensure!(
        !comparison.differs(),
        "the time depends on the secret: |t| = {t:.1} is over {THRESHOLD}; the fixed secret took \
         {fixed:.0} {unit} on average, and random ones {random:.0}"
    );
    if arguments.json {
        return output::line(json!({
            "ok": true, "board": device.board(), "unit": unit, "samples": arguments.samples,
            "fixed_mean": fixed, "random_mean": random, "t": t, "resolution": resolution,
        }));
    }
    let emulated = match device.unit() {
        Unit::Instructions => " (emulated; these are not cycles)",
        Unit::Cycles => "",
    };
    output::line(format_args!(
        "No difference found on {} in {} samples of each class{emulated}.\n  \
         fixed    {fixed:.0} {unit} on average\n  \
         random   {random:.0} {unit} on average\n  \
         |t|      {t:.2}; over {THRESHOLD} would be a leak\n  \
         a difference below about {resolution:.0} {unit} would not have shown",
        device.board(),
        arguments.samples,
    ))
}
