//! Serial ports.

mod bridge;
mod paced;
mod reader;

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

pub use bridge::Bridge;
use paced::Paced;
pub use reader::Overflow;
use reader::Reader;
use serialport::{ClearBuffer, SerialPort, TTYPort};
use velu_net::internal::Stream;

use crate::emulator::BOARDS;
use crate::{Error, Result};

/// A board's own USB port ignores this.
const BAUD: u32 = 1_000_000;
/// For the system to take more of a frame.
const WRITE_TIMEOUT: Duration = Duration::from_secs(60);

struct Port {
    reader: Reader,
    writer: Paced<TTYPort>,
    timeout: Duration,
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer, self.timeout)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl Stream for Port {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.timeout = timeout;
        Ok(())
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        // Closing would wait for bytes that a stuck board never takes.
        let _ = self.writer.inner.clear(ClearBuffer::Output);
    }
}

/// Opens a port, in the way that its bridge needs.
pub fn open(path: &str) -> Result<(Box<dyn Stream>, Bridge)> {
    if velu_probe::Board::named(path).is_ok() && !Path::new(path).exists() {
        return Err(Error::Unavailable(format!(
            "{path} is a real board: give its serial port, such as /dev/ttyACM0, or the one that `scripts/chip {path}` prints"
        )));
    }
    let bridge = Bridge::of(path)?;
    let start = || -> serialport::Result<Port> {
        // Bridges pass nothing without DTR. A pseudo-terminal refuses it, which the crate lets pass.
        let builder = serialport::new(path, BAUD).dtr_on_open(true);
        let port = builder.timeout(WRITE_TIMEOUT).open_native()?;
        let mut source = port.try_clone_native()?;
        source.set_timeout(reader::POLL)?;
        let writer = Paced::new(port, bridge.longest_write(), BAUD);
        Ok(Port { reader: Reader::start(source)?, writer, timeout: Duration::ZERO })
    };
    let port = start().map_err(|error| {
        Error::Unavailable(format!("cannot open the serial port {path}: {}", explain(&error)))
    })?;
    Ok((Box::new(port), bridge))
}

fn explain(error: &serialport::Error) -> String {
    let cause = match error.kind() {
        serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            return format!(
                "{error}. Join the group that owns it (`sudo usermod -aG dialout $USER`) and log in again"
            );
        }
        serialport::ErrorKind::NoDevice => {
            return "another program has it. Close any terminal or other velu on it. If the board \
                was just plugged in, ModemManager may be trying it as a modem; wait half a minute"
                .into();
        }
        // The crate keeps only the text of ENOTTY.
        _ if error.description == "Not a typewriter" => "it is not a serial port",
        _ => &error.description,
    };
    let ports = match &bridge::usb_ports()[..] {
        [] => {
            "There is no USB serial port; plug the board in with a cable that carries data".into()
        }
        ports => format!("Give one of the USB serial ports ({})", ports.join(", ")),
    };
    let emulated = BOARDS.each_ref().map(|board| board.name).join(", ");
    format!("{cause}. {ports}, or name an emulated board: {emulated}")
}
