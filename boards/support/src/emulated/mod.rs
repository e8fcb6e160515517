//! Boards that QEMU emulates. Their link and their entropy come from its host, by semihosting.
//!
//! Arguments, given with `-semihosting-config arg=…`:
//! - `seed=PATH`: the host's file that seeds are read from. Without it there is no login.
//! - `log=PATH`: the host's file that defmt's frames are written to. Without it they are dropped.
//! - `uart`: talk over the board's UART, not over QEMU's standard input and output.

pub mod example;
mod logger;
#[cfg(target_arch = "arm")]
pub mod mps2;

use core::ffi::CStr;
use core::marker::PhantomData;

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use heapless::CString;
use semihosting::fs::File;
use semihosting::io::{self, Read as _, Write as _};
use velu_firmware::{Board, NoEntropy, Unit};

/// The most bytes in all the arguments together.
const ARGUMENT_BYTES: usize = 512;

/// What differs between emulated boards.
pub trait Machine {
    /// The name that `--device` knows it by.
    const NAME: &'static str;
    /// Instructions for each tick, under `-icount shift=0`.
    const PER_TICK: u32;

    /// The instruction counter.
    fn ticks() -> u32;
    /// Enables the UART.
    fn start_uart();
    /// A byte from the UART, if one is waiting.
    fn uart_read() -> Option<u8>;
    /// Sends a byte on the UART.
    fn uart_write(byte: u8);
}

struct Emulated<M> {
    /// `None` if the link is the UART.
    console: Option<(io::Stdin, io::Stdout)>,
    seeds: Option<File>,
    machine: PhantomData<M>,
}

/// Serves commands, and ends QEMU when the host closes the link.
pub fn run<M: Machine>() -> ! {
    velu_firmware::serve(&mut Emulated::<M>::start(), crate::buffers());
    semihosting::process::exit(0)
}

impl<M: Machine> Emulated<M> {
    #[inline(never)]
    fn start() -> Self {
        let mut board = Self {
            console: io::stdin().ok().zip(io::stdout().ok()),
            seeds: None,
            machine: PhantomData,
        };
        let Ok(arguments) = semihosting::experimental::env::args::<ARGUMENT_BYTES>() else {
            return board;
        };
        for argument in (&arguments).flatten() {
            if let Some(path) = argument.strip_prefix("seed=") {
                board.seeds = open(path, |path| File::open(path));
            } else if let Some(path) = argument.strip_prefix("log=") {
                logger::write_to(open(path, |path| File::create(path)));
            } else if argument == "uart" {
                board.console = None;
                M::start_uart();
            }
        }
        board
    }
}

fn open(path: &str, how: fn(&CStr) -> io::Result<File>) -> Option<File> {
    let mut terminated = CString::<ARGUMENT_BYTES>::new();
    terminated.extend_from_bytes(path.as_bytes()).ok()?;
    how(&terminated).ok()
}

/// Ends QEMU after a fault. The host shows the last line of its standard error.
pub fn stop(cause: &str) -> ! {
    semihosting::eprintln!("{cause}");
    semihosting::process::exit(1)
}

impl<M> ErrorType for Emulated<M> {
    type Error = ErrorKind;
}

impl<M: Machine> Read for Emulated<M> {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        match (&mut self.console, bytes) {
            (Some((input, _)), bytes) => Ok(input.read(bytes).unwrap_or(0)),
            (None, []) => Ok(0),
            (None, [first, ..]) => loop {
                if let Some(byte) = M::uart_read() {
                    *first = byte;
                    return Ok(1);
                }
            },
        }
    }
}

impl<M: Machine> Write for Emulated<M> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        match &mut self.console {
            Some((_, output)) => output.write_all(bytes).map_err(|_| ErrorKind::BrokenPipe)?,
            None => bytes.iter().copied().for_each(M::uart_write),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

impl<M: Machine> Board for Emulated<M> {
    const NAME: &'static str = M::NAME;
    const UNIT: Unit = Unit::Instructions;
    const PER_TICK: u32 = M::PER_TICK;
    /// QEMU holds back what the firmware has not read.
    const RECEIVE_BUFFER: usize = usize::MAX;

    fn entropy(&mut self, seed: &mut [u8; 32]) -> Result<(), NoEntropy> {
        self.seeds.as_mut().ok_or(NoEntropy)?.read_exact(seed).map_err(|_| NoEntropy)
    }

    fn ticks(&mut self) -> u32 {
        M::ticks()
    }

    fn take_stack_peak(&mut self) -> u32 {
        crate::stack::take_peak()
    }
}

/// A 32-bit device register.
#[derive(Clone, Copy)]
pub struct Register(*mut u32);

impl Register {
    /// The register at an address.
    ///
    /// # Safety
    /// The address must be that of a register which does not affect memory.
    pub const unsafe fn at(address: usize) -> Self {
        Self(address as *mut u32)
    }

    /// Reads the register.
    pub fn get(self) -> u32 {
        // SAFETY: promised to `at`.
        unsafe { self.0.read_volatile() }
    }

    /// Writes the register.
    pub fn set(self, value: u32) {
        // SAFETY: promised to `at`.
        unsafe { self.0.write_volatile(value) }
    }
}
