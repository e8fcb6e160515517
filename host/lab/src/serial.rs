//! Serial ports.

use std::io::{self, ErrorKind};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use velu_net::internal::Stream;

use crate::emulator::BOARDS;
use crate::{Error, Result};

const BAUD: u32 = 1_000_000;

struct Port(TTYPort);

impl io::Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl io::Write for Port {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Stream for Port {
    fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        // The same timeout serves writes, which must have time to drain a frame.
        Ok(SerialPort::set_timeout(&mut self.0, timeout.max(Duration::from_secs(1)))?)
    }
}

pub fn open(path: &str) -> Result<Box<dyn Stream>> {
    let port = serialport::new(path, BAUD).timeout(Duration::from_secs(5)).open_native().map_err(|error| {
        let advice = match error.kind() {
            serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                "Join the group that owns it (`sudo usermod -aG dialout $USER`) and log in again".to_owned()
            }
            _ => format!(
                "Plug the board in and give its port, such as /dev/ttyACM0, or name an emulated board: {}",
                BOARDS.each_ref().map(|board| board.name).join(", ")
            ),
        };
        Error::Unavailable(format!("cannot open the serial port {path}: {error}. {advice}"))
    })?;
    Ok(Box::new(Port(port)))
}
