//! What the example devices take from QEMU's host in place of hardware.

use core::ffi::CStr;

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use semihosting::fs::{self, File};
use semihosting::io::{self, Read as _, Write as _};
use velu_firmware::velu_core::Secret;

/// A seed. A real device has a hardware generator.
pub fn entropy() -> io::Result<Secret<32>> {
    let mut seed = Secret::zero();
    File::open(c"/dev/urandom")?.read_exact(seed.expose_mut())?;
    Ok(seed)
}

/// Whether the button has been pressed since it was last asked: the file `button` stands for that.
pub fn button() -> bool {
    fs::remove_file(c"button").is_ok()
}

/// A page of flash, in a file. A cut in the power leaves the old contents or the new, for which real
/// flash needs two pages.
pub struct Page {
    /// The file.
    pub file: &'static CStr,
    /// Where new contents wait until they are whole.
    pub spare: &'static CStr,
}

impl Page {
    /// Fills `bytes`, unless the page has never been written, and tells which.
    pub fn read(&self, bytes: &mut [u8]) -> io::Result<bool> {
        match File::open(self.file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            file => file?.read_exact(bytes).map(|()| true),
        }
    }

    /// Replaces the contents.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        File::create(self.spare)?.write_all(bytes)?;
        fs::rename(self.spare, self.file)
    }
}

/// One connection: QEMU's standard input and output. It keeps nothing back, so it needs no flush.
pub struct Radio(io::Stdin, io::Stdout);

impl Radio {
    /// The connection that QEMU was started with.
    pub fn open() -> io::Result<Self> {
        Ok(Self(io::stdin()?, io::stdout()?))
    }
}

impl ErrorType for Radio {
    type Error = ErrorKind;
}

impl Read for Radio {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        self.0.read(bytes).or(Err(ErrorKind::ConnectionReset))
    }
}

impl Write for Radio {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.1.write(bytes).or(Err(ErrorKind::BrokenPipe))
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
