//! Models of USB serial bridges, between a pseudo-terminal and firmware in QEMU.

use std::io::{Read, Write};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use velu_core::wire::{Decoder, Encoder};
use velu_device::Kind;
use velu_lab::internal::{EmulatedBoard, Emulator};

use super::Terminal;

/// What is wrong with a bridge, by the reports that docs/boards.md lists.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    /// A J-Link with its drive on corrupts a write of more than 64 bytes. A pseudo-terminal joins
    /// writes, so this corrupts a frame that came sooner than 64 bytes at a time could at 1 Mbaud.
    LongWrites,
    /// A Debug Probe drops what the host does not read. This one waits for [`GRACE`] first.
    Overruns,
    /// A Debug Probe's older firmware corrupts bytes to the board.
    CorruptBytes,
    /// No bridge does this: the first answer has a wrong bit, in a sound frame.
    WrongAnswer,
}

/// So long that a busy machine does not keep a reader from running.
const GRACE: Duration = Duration::from_secs(10);
const PACKET_TIME: Duration = Duration::from_micros(640);

pub struct Bridge {
    pub port: String,
    /// Hears whenever the device has asked for a message, and all before that is read or lost.
    pub requests: mpsc::Receiver<()>,
    _plug: mpsc::Sender<()>,
}

impl Bridge {
    pub fn plug_in(board: &'static EmulatedBoard, flaw: Flaw) -> Self {
        let Terminal { near_end: mut host, far_end, port } = Terminal::open();
        let ((_plug, unplugged), (requested, requests)) = (mpsc::channel(), mpsc::channel());
        let (qemu, mut device) = Emulator::start(board, &["seed=/dev/urandom"], &[]).unwrap();
        device.set_nonblocking(true).unwrap();
        thread::spawn(move || {
            let (_held, mut model, mut chunk) = ((qemu, far_end), Model::new(flaw), [0; 8192]);
            while unplugged.recv_timeout(Duration::from_micros(300))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let length = host.read(&mut chunk).unwrap_or(0);
                model.host_wrote(&chunk[..length]);
                let length = device.read(&mut chunk).unwrap_or(0);
                model.device_wrote(&chunk[..length]);
                model.to_device.drain(..device.write(&model.to_device).unwrap_or(0));
                model.host_read(host.write(&model.to_host).unwrap_or(0));
                let is_clear = model.to_host.is_empty() || model.is_overrun();
                if is_clear && std::mem::take(&mut model.has_request) {
                    let _ = requested.send(());
                }
            }
        });
        Self { port, requests, _plug }
    }
}

struct Model {
    flaw: Option<Flaw>,
    to_device: Vec<u8>,
    to_host: Vec<u8>,
    /// The host's unfinished frame.
    frame: Vec<u8>,
    decoder: Decoder,
    encoder: Encoder,
    has_request: bool,
    /// When the device last greeted, answered or asked. The host's next frame starts after that.
    hosts_turn: Instant,
    /// When the host last had room.
    last_read: Instant,
}

impl Model {
    fn new(flaw: Flaw) -> Self {
        Self {
            flaw: Some(flaw),
            to_device: Vec::new(),
            to_host: Vec::new(),
            frame: Vec::new(),
            decoder: Decoder::new(),
            encoder: Encoder::new(),
            has_request: false,
            hosts_turn: Instant::now(),
            last_read: Instant::now(),
        }
    }

    fn host_wrote(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.frame.push(byte);
            if byte != 0 {
                continue;
            }
            let gaps = (self.frame.len() as u32 - 1) / 64;
            let is_hit = match self.flaw {
                Some(Flaw::LongWrites) => self.hosts_turn.elapsed() < gaps * PACKET_TIME,
                Some(Flaw::CorruptBytes) => gaps > 0,
                _ => false,
            };
            if is_hit {
                self.frame[60] = self.frame[60] % 255 + 1;
            }
            self.to_device.append(&mut self.frame);
        }
    }

    fn device_wrote(&mut self, mut bytes: &[u8]) {
        while let Some(outcome) = self.decoder.feed(&mut bytes) {
            outcome.unwrap();
            let mut message = self.decoder.message().to_vec();
            let kind = Kind::of(&message);
            if kind == Some(Kind::Answer) && self.flaw == Some(Flaw::WrongAnswer) {
                (message[1], self.flaw) = (message[1] ^ 1, None);
            }
            if kind.is_some() {
                self.hosts_turn = Instant::now();
            }
            self.has_request |= kind == Some(Kind::Ready);
            self.to_host.extend(self.encoder.encode(&message).unwrap());
        }
    }

    fn host_read(&mut self, count: usize) {
        if count > 0 || self.to_host.is_empty() {
            self.last_read = Instant::now();
        }
        self.to_host.drain(..count);
        if self.is_overrun() {
            // The last bytes get through, once the host reads again.
            self.to_host.drain(..self.to_host.len().saturating_sub(100));
        }
    }

    fn is_overrun(&self) -> bool {
        self.flaw == Some(Flaw::Overruns) && self.last_read.elapsed() > GRACE
    }
}
