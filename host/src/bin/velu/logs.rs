//! `velu logs`, and the `--logs` flag of the commands that take a device.

use std::io;

use anyhow::Result;
use velu_lab::Device;
use velu_lab::internal::Watch;

use crate::output;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Show the device's logs on stderr; a real board's need a debug probe
    #[arg(long, requires = "device")]
    logs: bool,
    /// The probe to read them through, as VID:PID or VID:PID:SERIAL
    #[arg(long, value_name = "SELECTOR", requires = "logs")]
    probe: Option<String>,
}

impl Options {
    /// Opens the device that `--device` names, if it names one.
    pub fn open(&self, spec: Option<&str>) -> Result<Option<Device>> {
        let Some(spec) = spec else { return Ok(None) };
        let show = |line: &str| output::note(format_args!("device: {line}"));
        Ok(Some(warned(if self.logs {
            Device::open_with_logs(spec, self.probe.as_deref(), show)?
        } else {
            Device::open(spec)?
        })))
    }
}

/// Shows a device's warning, if it has one, before any work starts.
pub fn warned(device: Device) -> Device {
    if let Some(warning) = device.warning() {
        output::note(format_args!("warning: {warning}"));
    }
    device
}

#[derive(clap::Args)]
pub struct Arguments {
    /// pico2 or nrf52840-dk, through a probe; or qemu-m33, qemu-m4, qemu-a53 or qemu-rv32, which
    /// is started with a serial port for other commands to use
    board: String,
    /// The probe to use, as VID:PID or VID:PID:SERIAL, when several are attached
    #[arg(long, value_name = "SELECTOR")]
    probe: Option<String>,
}

/// Runs until it is interrupted, or the board or stdout is gone.
pub fn run(arguments: &Arguments) -> Result<()> {
    let show =
        |line: &str| output::line(line).map_err(|error| io::Error::other(format!("{error:#}")));
    let watch = Watch::start(&arguments.board, arguments.probe.as_deref(), show)?;
    if let Some(port) = watch.serial_port() {
        output::note(format_args!("Started {}. Use it with --device {port}", arguments.board));
    }
    Ok(watch.wait()?)
}
