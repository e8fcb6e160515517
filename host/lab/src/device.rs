//! Firmware at the end of a link, emulated or real. The host only relays its messages.

use std::io;
use std::time::{Duration, Instant};

use velu_core::Outbox;
use velu_core::internal::Compose;
use velu_core::wire::{self, FrameError, Reader};
use velu_device::{Agreement, Command, Cost, Info, Kind, Unit};
use velu_net::Transport;
use velu_net::internal::{Fault, Framed, Stream, printable};
use zeroize::Zeroizing;

use crate::emulator::{EmulatedBoard, Emulator};
use crate::serial::{Bridge, Overflow};
use crate::{DeviceFault, Error, Result, logs, serial};

/// A device may compute between two messages for as many of these as a server allows.
const TIMEOUT: Duration = Duration::from_secs(60);
/// How often, and how long each time, a greeting is tried. A device may be finishing old work.
const GREETINGS: u32 = 15;
const GREETING_TIMEOUT: Duration = Duration::from_secs(1);

/// A board that runs Velu's firmware.
pub struct Device {
    framed: Box<Framed<dyn Stream>>,
    /// Its name in errors, such as "the device on /dev/ttyACM0".
    title: String,
    /// What is behind its serial port, if it has one.
    bridge: Option<Bridge>,
    emulator: Option<Emulator>,
    /// Declared after the emulator, so that it is dropped when the log is complete.
    _logs: Option<velu_probe::Follower>,
    board: String,
    unit: Unit,
    /// Whether the last command ended cleanly, so that the next needs no greeting.
    in_step: bool,
    timeout: Duration,
}

/// A command's result, and what it cost.
pub struct Answer {
    /// The bytes of the answer.
    pub result: Vec<u8>,
    /// The device's work, and its peak stack.
    pub cost: Cost,
}

impl Device {
    /// Starts an emulated board by its name, or opens a serial port by its path.
    pub fn open(spec: &str) -> Result<Self> {
        match EmulatedBoard::named(spec) {
            Some(board) => Self::emulate(board, &["seed=/dev/urandom"]),
            None => {
                let (port, bridge) = serial::open(spec)?;
                Self::connect(port, format!("the device on {spec}"), Some(bridge), None)
            }
        }
    }

    /// As [`open`](Self::open), and gives `show` each line of its log until it is dropped. A real
    /// board's log comes through the selected probe, or the only one.
    pub fn open_with_logs(
        spec: &str,
        probe: Option<&str>,
        mut show: impl FnMut(&str) + Send + 'static,
    ) -> Result<Self> {
        let show = move |line: &str| {
            show(line);
            Ok(())
        };
        let Some(board) = EmulatedBoard::named(spec) else {
            let device = Self::open(spec)?;
            let logs = logs::follow_board(device.board(), probe, show)?;
            return Ok(Self { _logs: Some(logs), ..device });
        };
        let (argument, logs) = logs::follow_emulator(board, show)?;
        Ok(Self { _logs: Some(logs), ..Self::emulate(board, &["seed=/dev/urandom", &argument])? })
    }

    fn emulate(board: &EmulatedBoard, arguments: &[&str]) -> Result<Self> {
        let (emulator, link) = Emulator::start(board, arguments, &[])?;
        Self::connect(Box::new(link), format!("the emulated {}", board.name), None, Some(emulator))
    }

    fn connect(
        stream: Box<dyn Stream>,
        title: String,
        bridge: Option<Bridge>,
        emulator: Option<Emulator>,
    ) -> Result<Self> {
        let mut device = Self {
            framed: Framed::new(stream),
            title,
            bridge,
            emulator,
            _logs: None,
            board: String::new(),
            unit: Unit::Instructions,
            in_step: false,
            timeout: TIMEOUT,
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

    /// What a user should know before relying on it: a flaw of its USB bridge with the cure, or that
    /// its cycles may be no chip's.
    pub fn warning(&self) -> Option<String> {
        const MODEL: &str = "This port is a pseudo-terminal. If it is an emulator's, its cycles are a model's estimates";
        match (self.bridge?, self.unit) {
            (Bridge::PseudoTerminal, Unit::Cycles) => Some(MODEL.into()),
            (bridge, _) => bridge.warning(),
        }
    }

    /// Greets until the device echoes a greeting's nonce, skipping whatever came before.
    fn greet(&mut self) -> Result<()> {
        let (mut cx, mut outbox) = (velu_net::context()?, Outbox::new());
        for _ in 0..GREETINGS {
            let nonce: [u8; 8] = cx.nonce();
            self.send(outbox.start(Kind::Hello).put(&nonce).message())?;
            let deadline = Instant::now() + GREETING_TIMEOUT;
            loop {
                match self.framed.receive(deadline).as_deref().map(Info::read) {
                    Ok(Ok(info)) if info.nonce == nonce => {
                        (self.board, self.unit, self.in_step) =
                            (printable(info.board), info.unit, true);
                        return Ok(());
                    }
                    Err(&Fault::Frame(FrameError::Version(version))) => {
                        return Err(self.fault(DeviceFault::Version(version)));
                    }
                    Ok(_) | Err(Fault::Frame(_)) => {}
                    Err(Fault::Io(error)) if is_overflow(error) => {}
                    Err(Fault::TimedOut) => break,
                    Err(_) => return Err(self.explain(Fault::Closed)),
                }
            }
        }
        Err(self.advise(self.fault(DeviceFault::Silent)))
    }

    fn fault(&self, fault: DeviceFault) -> Error {
        Error::Device { device: self.title.clone(), fault }
    }

    /// Adds the bridge's cure, if it has one, to an error that lost or damaged bytes can cause.
    fn advise(&self, mut error: Error) -> Error {
        if let Some(advice) = self.bridge.and_then(Bridge::advice)
            && let Error::Device { device: text, .. }
            | Error::Noise { device: text, .. }
            | Error::Reported(text) = &mut error
        {
            *text += &format!(" ({advice})");
        }
        error
    }

    fn explain(&mut self, fault: Fault) -> Error {
        match fault {
            // A link that closes in the middle of a frame is not a noisy one.
            Fault::Frame(FrameError::Truncated) if self.has_closed() => self.explain(Fault::Closed),
            Fault::Frame(cause) => self.advise(Error::Noise { device: self.title.clone(), cause }),
            Fault::TimedOut => self.advise(self.fault(DeviceFault::TimedOut(self.timeout))),
            Fault::Io(error) if is_overflow(&error) => self.fault(DeviceFault::Flooded),
            Fault::Closed | Fault::Io(_) => {
                let reason = self.emulator.as_mut().map(Emulator::last_error);
                self.fault(reason.map_or(DeviceFault::Disconnected, DeviceFault::Stopped))
            }
        }
    }

    /// This drops what is unread, so it is only for after a failure.
    fn has_closed(&mut self) -> bool {
        matches!(self.framed.read(Instant::now() + GREETING_TIMEOUT), Err(Fault::Closed))
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.framed.send(message).map_err(|fault| self.explain(fault))
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let deadline = Instant::now() + self.timeout;
        loop {
            match self.framed.receive(deadline) {
                Err(Fault::Frame(FrameError::Noise)) => {}
                result => return result.map_err(|fault| self.explain(fault)),
            }
        }
    }

    /// Has the device carry out a command that needs no server.
    pub fn run(&mut self, command: &Command) -> Result<Answer> {
        self.execute(command, None::<&mut dyn Transport<Error = Error>>)
    }

    /// Has the device carry out a command, and relays between it and `server` until it answers.
    pub fn relay<E: From<Error> + From<velu_core::Error>>(
        &mut self,
        command: &Command,
        server: &mut (impl Transport<Error = E> + ?Sized),
    ) -> Result<Answer, E> {
        self.execute(command, Some(server))
    }

    fn execute<E: From<Error> + From<velu_core::Error>>(
        &mut self,
        command: &Command,
        mut server: Option<&mut (impl Transport<Error = E> + ?Sized)>,
    ) -> Result<Answer, E> {
        if !self.in_step {
            self.greet()?;
        }
        self.in_step = false;
        let factor = match command {
            // An action at 2048 bits takes a 64 MHz Cortex-M4 about a minute, and its portable twin more.
            Command::Large { task, .. } => 5 * task.longest_silence() as u32,
            // Two actions and a validation. RV32 has only the twin, which is ten times as slow.
            Command::Agreement {
                agreement: Agreement::Exchange((_, key)) | Agreement::Derive(_, (_, key)),
                ..
            } if key.len() > velu_core::dh::PublicKey::MAX_BYTES => 15,
            _ => command.account().map_or(1, |account| account.suite.timeout_factor()),
        };
        self.timeout = TIMEOUT * factor.max(velu_net::internal::COMPUTING);
        let mut outbox = Outbox::new();
        command.write(&mut outbox);
        self.send(outbox.message())?;
        let mut awaits_receipt = false;
        let last = match self.relay_to_end(server.as_deref_mut(), &mut awaits_receipt) {
            // Only a registration's answer needs no seal to be believed.
            Err(error)
                if matches!(command, Command::Register(..))
                    && server.is_some_and(|server| server.is_rejection(&error)) =>
            {
                return Err(error);
            }
            Err(_) if awaits_receipt => return Err(velu_core::Error::OutcomeUnknown.into()),
            last => Zeroizing::new(last?),
        };
        if Kind::of(&last) == Some(Kind::Failure) {
            return Err(match failure(&last)? {
                // Every error of the framing has that word.
                Error::Reported(text) if text.contains("frame") => {
                    self.advise(Error::Reported(text))
                }
                error => error,
            }
            .into());
        }
        let (result, cost) = Cost::split(&last)?;
        self.in_step = true;
        Ok(Answer { result: result.to_vec(), cost })
    }

    /// Gives the device's answer, or its report of failure.
    fn relay_to_end<E: From<Error>>(
        &mut self,
        mut server: Option<&mut (impl Transport<Error = E> + ?Sized)>,
        awaits_receipt: &mut bool,
    ) -> Result<Vec<u8>, E> {
        loop {
            let message = self.receive()?;
            match (Kind::of(&message), &mut server) {
                (Some(Kind::Answer | Kind::Failure), _) => return Ok(message),
                (Some(Kind::Info), _) => return Err(self.fault(DeviceFault::Restarted).into()),
                (Some(Kind::Ready), Some(server)) => {
                    *awaits_receipt = message.len() > 1;
                    let reply = server.receive()?;
                    if wire::Kind::is_local(&reply) {
                        return Err(Error::ForbiddenMessage.into());
                    }
                    self.send(&reply)?;
                }
                (_, Some(server)) if !wire::Kind::is_local(&message) => server.send(&message)?,
                _ => return Err(self.fault(DeviceFault::OutOfTurn).into()),
            }
        }
    }
}

/// Starts an emulated board that reads its seeds from a file.
pub fn emulate_with_seeds(board: &EmulatedBoard, seeds: &str) -> Result<Device> {
    Device::emulate(board, &[&format!("seed={seeds}")])
}

fn is_overflow(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Overflow>())
}

/// The error in a device's report, as the same client would have given it in this process.
fn failure(message: &[u8]) -> Result<Error> {
    let mut reader = Reader::open(message, Kind::Failure)?;
    let code = reader.u8()?;
    Ok(if code == 0 || code == velu_core::Refusal::BadMessage as u8 {
        Error::Reported(printable(reader.rest()))
    } else {
        velu_core::Error::from_refusal(code).into()
    })
}

#[test]
fn errors_tell_whether_to_retry() {
    let (link, _) = std::os::unix::net::UnixStream::pair().unwrap();
    let unplugged = Device::connect(Box::new(link), "the mock".into(), None, None).err().unwrap();
    assert_eq!(unplugged.to_string(), "the mock is gone; check its cable and try again");
    assert!(unplugged.is_retryable());

    let folder = tempfile::tempdir().unwrap();
    let mistyped = Device::open(folder.path().join("tty").to_str().unwrap()).err().unwrap();
    assert!(matches!(mistyped, Error::Unavailable(_)) && !mistyped.is_retryable());

    let reported = |code: u8| failure(&[Kind::Failure as u8, code, b'?']).unwrap();
    assert!(reported(velu_core::Refusal::Busy as u8).is_retryable());
    assert!(matches!(reported(0), error @ Error::Reported(_) if !error.is_retryable()));
}

#[test]
fn a_link_that_closes_inside_a_frame_is_gone_and_not_noisy() {
    use std::io::Write;

    let (ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let mock = std::thread::spawn(move || {
        let (mut link, mut outbox) = (Framed::new(Box::new(theirs)), Outbox::new());
        loop {
            let message = link.receive(Instant::now() + TIMEOUT).ok().unwrap();
            let Ok(nonce) = Reader::open(&message, Kind::Hello).and_then(Reader::last) else {
                return link.stream.write_all(b"half a frame").unwrap();
            };
            Info { nonce: *nonce, unit: Unit::Cycles, board: b"mock" }.write(&mut outbox);
            assert!(link.send(outbox.message()).is_ok());
        }
    });
    let mut device = Device::connect(Box::new(ours), "the mock".into(), None, None).unwrap();
    let error = device.run(&Command::Prepare).err().unwrap();
    assert!(matches!(error, Error::Device { fault: DeviceFault::Disconnected, .. }), "{error}");
    mock.join().unwrap();
}
