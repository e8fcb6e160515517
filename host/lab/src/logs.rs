//! Following a board's log while it works.

use std::io::{self, BufRead, BufReader, Read};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;
use velu_probe::{Board, Follower, Image, Target};

use crate::emulator::{EmulatedBoard, Emulator};
use crate::error::classify;
use crate::{DeviceFault, Error, Result, find_image};

const POLL: Duration = Duration::from_millis(100);
const BOOT_TIMEOUT: Duration = Duration::from_secs(30);

/// Takes each line of a log. An error ends the log.
pub trait Show: FnMut(&str) -> io::Result<()> + Send + 'static {}

impl<F: FnMut(&str) -> io::Result<()> + Send + 'static> Show for F {}

/// A board whose log is being shown, and which other programs may use meanwhile.
pub struct Watch {
    emulator: Option<(Emulator, String)>,
    /// After the emulator, so that it is dropped when the log is complete.
    follower: Follower,
}

impl Watch {
    /// Attaches to a real board, through the selected probe or the only one, or starts an emulated
    /// one with a serial port.
    pub fn start(board: &str, probe: Option<&str>, show: impl Show) -> Result<Self> {
        let Some(board) = EmulatedBoard::named(board) else {
            return Ok(Self { emulator: None, follower: follow_board(board, probe, show)? });
        };
        let (log, follower) = follow_emulator(board, show)?;
        let (mut emulator, stdout) =
            Emulator::start(board, &["seed=/dev/urandom", "uart", &log], &["-serial", "pty"])?;
        stdout.set_read_timeout(Some(BOOT_TIMEOUT))?;
        // QEMU prints "char device redirected to /dev/pts/3 (label serial0)".
        let notice = BufReader::new(stdout).lines().next().and_then(Result::ok).unwrap_or_default();
        let port = notice.split(' ').find(|word| word.starts_with("/dev/")).ok_or_else(|| {
            Error::Unavailable(format!("QEMU made no serial port: {}", emulator.last_error()))
        })?;
        Ok(Self { emulator: Some((emulator, port.into())), follower })
    }

    /// The path of an emulated board's serial port.
    pub fn serial_port(&self) -> Option<&str> {
        self.emulator.as_ref().map(|(_, port)| &**port)
    }

    /// Waits until the board is gone, or a line cannot be shown.
    pub fn wait(mut self) -> Result<()> {
        while !self.follower.has_ended() {
            if let Some((emulator, _)) = &mut self.emulator
                && !emulator.is_running()
            {
                let fault = DeviceFault::Stopped(emulator.last_error());
                return Err(Error::Device { device: "the emulator".into(), fault });
            }
            thread::sleep(POLL);
        }
        let finished = self.follower.finish();
        finished
            .map_err(|error| error.downcast().map_or_else(classify(Error::ProbeLink), Error::Io))
    }
}

/// Follows a real board's log, over RTT.
pub fn follow_board(board: &str, probe: Option<&str>, mut show: impl Show) -> Result<Follower> {
    let board = Board::named(board).map_err(classify(Error::Request))?;
    let target = Target::attach(board, probe, false).map_err(classify(Error::Probe))?;
    let elf = find_image(board.name)?;
    let image = Image::read(&elf, board).map_err(classify(Error::Image))?;
    let source = target.logs(&image).map_err(classify(Error::Probe))?;
    Follower::start(&elf, source, move |line| Ok(show(line)?)).map_err(classify(Error::Image))
}

/// Follows the log of an emulated board, whose firmware must be started with the returned argument.
pub fn follow_emulator(board: &EmulatedBoard, mut show: impl Show) -> Result<(String, Follower)> {
    let file = NamedTempFile::new().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot make a file for the log: {error}"))
    });
    let (mut file, path) = file?.into_parts();
    let (argument, mut path) = (format!("log={}", path.display()), Some(path));
    let source = move |bytes: &mut [u8]| {
        let count = file.read(bytes)?;
        // QEMU has the file open now, so its name can go, and Ctrl-C leaves nothing behind.
        path.take_if(|_| count > 0);
        Ok(count)
    };
    let follower = Follower::start(&find_image(board.name)?, source, move |line| Ok(show(line)?));
    Ok((argument, follower.map_err(classify(Error::Image))?))
}
