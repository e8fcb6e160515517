//! `velu flash`: firmware onto a board, through a probe or as a UF2 file.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use velu_lab::internal::{Firmware, Progress, list_probes};

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// pico2 or nrf52840-dk
    #[arg(required_unless_present = "list")]
    board: Option<String>,
    /// The probe to use, as VID:PID or VID:PID:SERIAL, when several are attached
    #[arg(long, value_name = "SELECTOR")]
    probe: Option<String>,
    /// If the chip is locked against probes, erase all of its flash to open it; an nRF52840 then stays open
    #[arg(long)]
    unlock: bool,
    /// Use no probe, and write a file to copy to the Pico 2's USB drive
    #[arg(long, value_name = "FILE", conflicts_with_all = ["probe", "unlock"])]
    uf2: Option<PathBuf>,
    /// List the attached probes, each with its selector
    #[arg(long, exclusive = true)]
    list: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Some(name) = &arguments.board else { return list() };
    let firmware = Firmware::of(name)?;
    if let Some(path) = &arguments.uf2 {
        fs::write(path, firmware.to_uf2()?)
            .with_context(|| format!("cannot write {}", path.display()))?;
        return output::line(format_args!(
            "Wrote {}. Hold BOOTSEL while you plug the board in, and copy the file to its drive.",
            path.display()
        ));
    }

    let style = ProgressStyle::with_template("{msg:9} [{bar:40}] {bytes} of {total_bytes}")?;
    let bar = ProgressBar::no_length()
        .with_style(style.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    firmware.flash(
        arguments.probe.as_deref(),
        arguments.unlock,
        move |Progress { stage, done, total }| {
            bar.set_message(stage);
            bar.set_length(total);
            bar.set_position(done);
        },
    )?;
    if arguments.unlock && name == "nrf52840-dk" {
        output::note(
            "Any probe can read this chip, for as long as it runs this version's firmware.",
        );
    }
    let size = HumanCount(firmware.size() as u64);
    output::line(format_args!("Flashed and verified {size} bytes, and restarted {name}."))
}

fn list() -> Result<()> {
    let probes = list_probes();
    if probes.is_empty() {
        output::note("No debug probe is attached.");
    }
    probes.into_iter().try_for_each(output::line)
}
