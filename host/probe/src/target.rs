//! A board's chip, through a probe.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, ensure};
use probe_rs::architecture::arm::ArmError;
use probe_rs::flashing::{DownloadOptions, FlashProgress, ProgressEvent, ProgressOperation};
use probe_rs::probe::Probe;
use probe_rs::rtt::Rtt;
use probe_rs::{Error, MemoryInterface, Permissions, Session};

use crate::{Board, Image, probes, uicr};

/// How far one stage of flashing has come, in bytes.
pub struct Progress {
    pub stage: &'static str,
    pub done: u64,
    pub total: u64,
}

pub struct Target {
    session: Session,
    board: &'static Board,
    may_unlock: bool,
}

impl Target {
    /// Attaches through the selected probe, or the only one. A locked chip opens only by losing all
    /// that is in its flash, which `may_unlock` allows.
    pub fn attach(board: &'static Board, selector: Option<&str>, may_unlock: bool) -> Result<Self> {
        Self::through(probes::open(board, selector)?, board, may_unlock)
    }

    fn through(probe: Probe, board: &'static Board, may_unlock: bool) -> Result<Self> {
        let permissions = Permissions::new();
        let permissions = if may_unlock { permissions.allow_erase_all() } else { permissions };
        match probe.attach(board.chip, permissions) {
            Ok(session) => Ok(Self { session, board, may_unlock }),
            Err(Error::MissingPermissions(_) | Error::Arm(ArmError::MissingPermissions(_))) => {
                let why =
                    if board.has_uicr { ", as recent ones are at every power-up" } else { "" };
                Err(anyhow!(
                    "the chip is locked against probes{why}; `velu flash {} --unlock` erases all of its flash to open it",
                    board.name
                ))
            }
            Err(error) => Err(error).with_context(|| {
                format!(
                    "the probe cannot reach an {}; check the board's power and the SWD wires",
                    board.chip
                )
            }),
        }
    }

    /// Erases, writes, reads back and compares, restores an nRF52840's settings, and starts the firmware.
    pub fn flash(&mut self, image: &Image, report: impl FnMut(Progress)) -> Result<()> {
        let mut loader = self.session.target().flash_loader();
        for (address, bytes) in &image.segments {
            loader.add_data((*address).into(), bytes)?;
        }
        let mut options = DownloadOptions::default();
        options.verify = true;
        options.progress = FlashProgress::new(tally(report));
        loader
            .commit(&mut self.session, options)
            .context("flashing failed; check the board's power and the SWD wires, and try again")?;
        if self.board.has_uicr {
            uicr::restore(&mut self.session.core(0)?, self.may_unlock)
                .context("the firmware is flashed, but the chip's settings are not; try again")?;
        }
        let reset = self.session.core(0).and_then(|mut core| core.reset());
        reset.context("the firmware is flashed but not started; reset the board by hand")
    }

    /// A source of the running firmware's defmt frames, for a [`Follower`](crate::Follower).
    pub fn logs(mut self, image: &Image) -> Result<impl FnMut(&mut [u8]) -> Result<usize> + use<>> {
        let block = image.rtt.context("the firmware was built without RTT")?;
        // Only the same image can decode them. Its vectors move with almost any change to it.
        let (start, expected) = &image.segments[0];
        let mut vectors = vec![0; expected.len().min(64)];
        self.session.core(0)?.read((*start).into(), &mut vectors)?;
        ensure!(
            expected.starts_with(&vectors),
            "the board runs other firmware than this velu has; run `velu flash {}`",
            self.board.name
        );

        let mut rtt = None;
        Ok(move |bytes: &mut [u8]| {
            let mut core = self.session.core(0).context("the probe lost the board")?;
            let read = rtt.take().map_or_else(|| Rtt::attach_at(&mut core, block), Ok).and_then(
                |mut attached| {
                    let count =
                        attached.up_channel(0).map_or(Ok(0), |log| log.read(&mut core, bytes))?;
                    rtt = Some(attached);
                    Ok(count)
                },
            );
            match read {
                Err(probe_rs::rtt::Error::Probe(error)) => {
                    Err(error).context("the probe lost the board")
                }
                // The control block is being set up again after a reset.
                read => Ok(read.unwrap_or(0)),
            }
        })
    }
}

/// Sums probe-rs's increments, for each stage.
fn tally(mut report: impl FnMut(Progress)) -> impl FnMut(ProgressEvent) {
    let mut stages = HashMap::new();
    move |event| match event {
        ProgressEvent::AddProgressBar { operation, total } => {
            stages.insert(stage(operation), (0, total.unwrap_or(0)));
        }
        ProgressEvent::Progress { operation, size, .. } => {
            let (done, total) = stages.entry(stage(operation)).or_default();
            *done += size;
            report(Progress { stage: stage(operation), done: *done, total: *total });
        }
        _ => {}
    }
}

fn stage(operation: ProgressOperation) -> &'static str {
    match operation {
        ProgressOperation::Fill => "Reading",
        ProgressOperation::Erase => "Erasing",
        ProgressOperation::Program => "Writing",
        ProgressOperation::Verify => "Verifying",
    }
}

/// probe-rs's fake chip reads as all zeros and runs no code, so it cannot be flashed.
#[cfg(test)]
mod tests {
    use std::time::Duration;

    use probe_rs::integration::FakeProbe;

    use super::*;

    fn target() -> Target {
        let probe = FakeProbe::with_mocked_core().into_probe();
        Target::through(probe, &FAKE, false).unwrap()
    }

    /// A chip that needs nothing unlocked, which the fake cannot do.
    static FAKE: Board = Board {
        name: "fake",
        chip: "nRF51822_xxAC",
        uf2_family: None,
        has_uicr: false,
        how_to_connect: "",
    };

    fn image(byte: u8) -> Image {
        Image { segments: vec![(0, vec![byte; 2048])], rtt: Some(0x2000_0000) }
    }

    #[test]
    fn progress_is_summed_by_stage() {
        use ProgressOperation::{Erase, Program};
        let bar =
            |operation, total| ProgressEvent::AddProgressBar { operation, total: Some(total) };
        let step =
            |operation, size| ProgressEvent::Progress { operation, size, time: Duration::ZERO };
        let mut seen = Vec::new();
        [bar(Erase, 8), bar(Program, 6), step(Erase, 4), step(Erase, 4), step(Program, 2)]
            .into_iter()
            .for_each(tally(|Progress { stage, done, total }| seen.push((stage, done, total))));
        assert_eq!(seen, [("Erasing", 4, 8), ("Erasing", 8, 8), ("Writing", 2, 6)]);
    }

    #[test]
    fn a_chip_that_does_not_respond_is_an_error_and_not_a_hang() {
        let error = format!("{:#}", target().flash(&image(1), drop).unwrap_err());
        assert!(error.contains("check the board's power") && error.contains("timeout"), "{error}");
    }

    #[test]
    fn logs_need_the_same_firmware_and_wait_for_it_to_boot() {
        let error = target().logs(&image(1)).err().unwrap().to_string();
        assert!(error.contains("run `velu flash fake`"), "{error}");
        assert_eq!(target().logs(&image(0)).unwrap()(&mut [0; 16]).unwrap(), 0);
    }
}
