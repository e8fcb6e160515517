//! Firmware at the end of a link, emulated or real. The host only relays its messages.

mod emulator;
mod images;
pub mod logs;
mod serial;

use std::time::{Duration, Instant};

pub use emulator::{BOARDS, EmulatedBoard, Emulator};
pub use images::find_image;
use velu_core::Outbox;
use velu_core::device::{Account, Command, Cost, Info, Unit};
use velu_core::internal::Compose;
use velu_core::opaque::Suite;
use velu_core::oprf::Evaluator;
use velu_core::wire::{FrameError, Kind, Reader};

use velu_net::internal::{Fault, Framed, Stream, printable, timeout_factor};

use crate::link::Transport;
use crate::{Error, Result, Typed};

/// How long a device may compute between two messages.
const PATIENCE: Duration = Duration::from_secs(60);
/// How often, and how long each time, a greeting is tried. A device may be finishing old work.
const GREETINGS: u32 = 15;
const GREETING_PATIENCE: Duration = Duration::from_secs(1);

pub struct Device {
    framed: Box<Framed<dyn Stream>>,
    /// "the device on …", for errors.
    title: String,
    emulator: Option<Emulator>,
    /// After the emulator, so that it is dropped when the log is complete.
    logs: Option<velu_probe::Follower>,
    board: String,
    unit: Unit,
    /// Whether the last command ended cleanly, so that the next needs no greeting.
    in_step: bool,
    patience: Duration,
}

/// A command's result, and what it cost.
pub struct Answer {
    pub result: Vec<u8>,
    pub cost: Cost,
}

impl Device {
    /// Starts an emulated board by its name, or opens a serial port by its path.
    pub fn open(spec: &str) -> Result<Self> {
        match EmulatedBoard::named(spec) {
            Some(board) => Self::emulate(board, "/dev/urandom"),
            None => Self::connect(serial::open(spec)?, format!("the device on {spec}"), None),
        }
    }

    /// Starts an emulated board that reads its seeds from a file.
    pub fn emulate(board: &EmulatedBoard, seeds: &str) -> Result<Self> {
        let (emulator, link) = Emulator::start(board, &[&format!("seed={seeds}")], &[])?;
        Self::connect(Box::new(link), format!("the emulated {}", board.name), Some(emulator))
    }

    fn connect(stream: Box<dyn Stream>, title: String, emulator: Option<Emulator>) -> Result<Self> {
        let mut device = Self {
            framed: Framed::new(stream),
            title,
            emulator,
            logs: None,
            board: String::new(),
            unit: Unit::Instructions,
            in_step: false,
            patience: PATIENCE,
        };
        device.greet()?;
        Ok(device)
    }

    /// The name that the firmware gives its board.
    pub fn board(&self) -> &str {
        &self.board
    }

    /// What its costs count.
    pub fn unit(&self) -> Unit {
        self.unit
    }

    /// Greets until the device echoes a greeting's nonce, skipping whatever came before.
    fn greet(&mut self) -> Result<()> {
        let (mut cx, mut outbox) = (crate::context()?, Outbox::new());
        for _ in 0..GREETINGS {
            let nonce: [u8; 8] = cx.nonce();
            self.send(outbox.start(Kind::Hello).put(&nonce).message())?;
            let deadline = Instant::now() + GREETING_PATIENCE;
            loop {
                match self.framed.receive(deadline).as_deref().map(Info::read) {
                    Ok(Ok(info)) if info.nonce == nonce => {
                        (self.board, self.unit, self.in_step) =
                            (printable(info.board), info.unit, true);
                        return Ok(());
                    }
                    Err(&Fault::Frame(FrameError::Version(version))) => {
                        return Err(Error::Io(format!(
                            "{} speaks protocol version {version}, and this velu speaks {}; flash it with this version's firmware",
                            self.title,
                            velu_core::wire::VERSION,
                        )));
                    }
                    Ok(_) | Err(Fault::Frame(_)) => {}
                    Err(Fault::TimedOut) => break,
                    Err(_) => return Err(self.explain(Fault::Closed)),
                }
            }
        }
        Err(Error::Io(format!(
            "{} does not answer; check that it is powered and runs Velu's firmware",
            self.title
        )))
    }

    fn explain(&mut self, fault: Fault) -> Error {
        match (fault, &mut self.emulator) {
            (Fault::Closed | Fault::Io(_), Some(emulator)) => {
                Error::io(format_args!("{} stopped", self.title), emulator.last_words())
            }
            (Fault::Closed | Fault::Io(_), None) => {
                Error::Io(format!("{} is gone; check its cable and try again", self.title))
            }
            (Fault::Frame(error), _) => {
                Error::io(format_args!("the link to {} is noisy, so try again", self.title), error)
            }
            (Fault::TimedOut, _) => Error::Io(format!(
                "{} did not answer within {} seconds",
                self.title,
                self.patience.as_secs()
            )),
        }
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.framed.send(message).map_err(|fault| self.explain(fault))
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let deadline = Instant::now() + self.patience;
        loop {
            match self.framed.receive(deadline) {
                Err(Fault::Frame(FrameError::Noise)) => {}
                result => return result.map_err(|fault| self.explain(fault)),
            }
        }
    }

    /// Has the device carry out a command, and relays between it and `server` until it answers.
    pub fn run(
        &mut self,
        command: &Command,
        mut server: Option<&mut dyn Transport>,
    ) -> Result<Answer> {
        if !self.in_step {
            self.greet()?;
        }
        self.in_step = false;
        self.patience =
            PATIENCE * command.account().map_or(1, |account| timeout_factor(account.suite));
        let mut outbox = Outbox::new();
        command.write(&mut outbox);
        self.send(outbox.message())?;
        loop {
            let message = self.receive()?;
            match (Kind::of(&message), &mut server) {
                (Some(Kind::Answer), _) => {
                    let (result, cost) = Cost::split(&message)?;
                    self.in_step = true;
                    return Ok(Answer { result: result.to_vec(), cost });
                }
                (Some(Kind::Failure), _) => return Err(failure(&message)?),
                (Some(Kind::Info), _) => {
                    return Err(Error::Io(format!(
                        "{} restarted in the middle of its work; try again",
                        self.title
                    )));
                }
                (Some(Kind::Ready), Some(server)) => {
                    let reply = server.receive()?;
                    if Kind::is_local(&reply) {
                        return Err(Error::Io(
                            "the server sent a message that only a host may send to its device"
                                .into(),
                        ));
                    }
                    self.send(&reply)?;
                }
                (_, Some(server)) if !Kind::is_local(&message) => server.send(&message)?,
                _ => {
                    return Err(Error::Io(format!(
                        "{} sent a message that was not due",
                        self.title
                    )));
                }
            }
        }
    }
}

/// The error in a device's report, as the same client would have given it in this process.
fn failure(message: &[u8]) -> Result<Error> {
    let mut reader = Reader::open(message, Kind::Failure)?;
    let code = reader.u8()?;
    Ok(if code == 0 || code == velu_core::Refusal::BadMessage as u8 {
        Error::Device(printable(reader.rest()))
    } else {
        velu_core::Error::from_refusal(code).into()
    })
}

impl Typed {
    /// What a device is told in place of its own keypad.
    #[doc(hidden)]
    pub fn account(&self, suite: Suite, evaluator: Evaluator) -> Account<'_> {
        Account { suite, evaluator, name: self.name(), password: self.password() }
    }
}
