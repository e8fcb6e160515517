//! `--device PORT`, against firmware in QEMU behind a pseudo-terminal and an unreliable cable.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;
use velu_lab::internal::{EmulatedBoard, Emulator};

use crate::support::{Served, Terminal, boards, eval, seeded};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// These strike the middle of the tenth long frame, towards the device if the flag is set.
    Drop(bool),
    Flip(bool),
    Reset,
    Unplug,
    /// These last until the next fault.
    NoiseBetweenFrames,
    OtherVersion,
}

struct Cable {
    port: String,
    faults: mpsc::SyncSender<Option<Fault>>,
}

impl Cable {
    /// With `uart` the firmware uses its UART, which QEMU runs too slowly for many logins.
    fn plug_in(board: &'static EmulatedBoard, uart: bool) -> Self {
        let boot = move || -> (Emulator, UnixStream) {
            let (firmware, qemu): (&[&str], &[&str]) =
                if uart { (&["uart"], &["-serial", "stdio"]) } else { (&[], &[]) };
            let (emulator, link) =
                Emulator::start(board, &[firmware, &["seed=/dev/urandom"]].concat(), qemu).unwrap();
            link.set_nonblocking(true).unwrap();
            (emulator, link)
        };
        let (Terminal { near_end: mut terminal, far_end, port }, (faults, orders)) =
            (Terminal::open(), mpsc::sync_channel(0));
        thread::spawn(move || {
            let (_far_end, mut device) = (far_end, boot());
            let (mut fault, mut long_frames) = (None, 0);
            // For each direction: bytes of an unfinished frame, and bytes that wait to be written.
            let (mut partial, mut waiting) =
                ([Vec::new(), Vec::new()], [b"U-Boot 2024.01\r\n\0\xff".to_vec(), Vec::new()]);
            loop {
                match orders.recv_timeout(Duration::from_micros(300)) {
                    Ok(order) => (fault, long_frames) = (order, 0),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                }
                for to_device in [false, true] {
                    let (partial, waiting) = (
                        &mut partial[usize::from(to_device)],
                        &mut waiting[usize::from(to_device)],
                    );
                    let (from, to): (&mut dyn Read, &mut dyn Write) = if to_device {
                        (&mut terminal, &mut device.1)
                    } else {
                        (&mut device.1, &mut terminal)
                    };
                    match to.write(waiting) {
                        Ok(written) => drop(waiting.drain(..written)),
                        Err(error) => assert!(matches!(
                            error.kind(),
                            ErrorKind::WouldBlock | ErrorKind::TimedOut
                        )),
                    }
                    let mut chunk = [0; 8192];
                    let length = from.read(&mut chunk).unwrap_or(0);
                    partial.extend(&chunk[..length]);
                    while let Some(end) = partial.iter().position(|&byte| byte == 0) {
                        let mut frame: Vec<u8> = partial.drain(..=end).collect();
                        let aimed = !matches!(fault, Some(Fault::Drop(towards) | Fault::Flip(towards)) if towards != to_device);
                        long_frames += usize::from(aimed && frame.len() > 1000);
                        match fault {
                            Some(Fault::NoiseBetweenFrames) => frame
                                .extend(seeded(end as u64).nonce::<20>().into_iter().chain([0])),
                            Some(Fault::OtherVersion) if !to_device && frame.len() > 4 => {
                                frame[3] = 2
                            }
                            Some(strike) if long_frames == 10 => {
                                match strike {
                                    Fault::Drop(_) => drop(frame.remove(500)),
                                    Fault::Flip(_) => frame[500] ^= 0x10,
                                    Fault::Reset => (device, *partial) = (boot(), Vec::new()),
                                    _ => return,
                                }
                                fault = None;
                            }
                            _ => {}
                        }
                        waiting.extend(frame);
                    }
                }
            }
        });
        Self { port, faults }
    }
}

#[test]
fn each_fault_gives_a_clear_error_and_the_next_login_works() {
    let (served, _folder) = Served::with_alice();
    for board in boards().iter().take(1) {
        let cable = Cable::plug_in(board, false);
        let options = ["--device", &cable.port];
        for (fault, phrase) in [
            (Fault::Drop(false), "a frame is"),
            (Fault::Flip(false), "a frame is"),
            (Fault::Drop(true), "the device reports: a frame is"),
            (Fault::Flip(true), "the device reports: a frame is"),
            (Fault::Reset, "restarted"),
            (Fault::OtherVersion, "speaks protocol version 2"),
            (Fault::Unplug, "check its cable"),
        ] {
            cable.faults.send(Some(fault)).unwrap();
            served.client("login", "alice", "secret", &options).fails(2, phrase);
            if fault != Fault::Unplug {
                cable.faults.send(None).unwrap();
                served.log_in(&options);
            }
        }
        let cable = Cable::plug_in(board, false);
        cable.faults.send(Some(Fault::NoiseBetweenFrames)).unwrap();
        served.log_in(&["--device", &cable.port]);
    }
}

#[test]
fn each_boards_uart_carries_the_oprf() {
    let query =
        |via: &str| json!({ "op": "prf", "seed": "11".repeat(32), "bits": "01101100", "via": via });
    for board in boards() {
        let cable = Cable::plug_in(board, true);
        let answer = eval(&["--device", &cable.port], &[query("ot")]).remove(0);
        assert_eq!(answer["result"], eval(&[], &[query("plain")])[0]["result"], "{answer}");
    }
}
