//! The boards that can be flashed.

use anyhow::{Context, Result};

pub struct Board {
    /// Its folder under `boards`, and the name that its firmware reports.
    pub name: &'static str,
    /// Its chip's name in probe-rs.
    pub chip: &'static str,
    /// The family that its boot ROM wants in a UF2 file, if it takes one.
    pub(crate) uf2_family: Option<u32>,
    /// Whether it is an nRF52840, whose settings unlocking erases.
    pub(crate) has_uicr: bool,
    /// What to do when no probe is found.
    pub(crate) how_to_connect: &'static str,
}

pub static BOARDS: [Board; 2] = [
    Board {
        name: "pico2",
        chip: "RP235x",
        // RP2350, Arm, secure.
        uf2_family: Some(0xe48b_ff59),
        has_uicr: false,
        how_to_connect: "Connect a Raspberry Pi Debug Probe, or another SWD probe, to the Pico 2's DEBUG pins. To flash it without one, run `velu flash pico2 --uf2 velu.uf2`",
    },
    Board {
        name: "nrf52840-dk",
        chip: "nRF52840_xxAA",
        uf2_family: None,
        has_uicr: true,
        how_to_connect: "Connect the USB socket on the DK's short edge, which is its J-Link's, and switch the board on",
    },
];

impl Board {
    pub fn named(name: &str) -> Result<&'static Self> {
        BOARDS.iter().find(|board| board.name == name).with_context(|| {
            let names = BOARDS.each_ref().map(|board| board.name).join(", ");
            format!("no real board is called {name}; there are: {names}")
        })
    }
}
