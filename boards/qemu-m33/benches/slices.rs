//! Runs one exchange through `run_async`, and reports its longest slice and its stack.
//! `scripts/slices` builds it at each level of optimisation.
//!
//! Its arguments are `register`, `login`, `driver` or an enrolment's code; a name; a suite; and an evaluator.
//! A login also gets a ticket and changes the password, and the reconnecting driver gets one and sends a message.
//! Its link is QEMU's standard input and output.

#![no_std]
#![no_main]

use core::pin::{Pin, pin};
use core::task::{Poll, Waker};
use core::time::Duration;

use embedded_io::{ErrorKind, ErrorType};
use semihosting::eprintln;
use velu_board_support::buffers;
use velu_board_support::emulated::Register;
use velu_board_support::emulated::example::{Radio, entropy};
use velu_board_support::stack::take_peak;
use velu_firmware::reconnect::{ConnectAsync, Driver, InMemory, Stopped};
use velu_firmware::velu_core::conversation::{Client, FollowUp, Once, WithTicket};
use velu_firmware::velu_core::opaque::{Credentials, Enrolment, Registration};
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::velu_core::{self, Context, Party};
use velu_firmware::{Error, run_async};

// SAFETY: the FPGA's counter on this machine.
const COUNTER: Register = unsafe { Register::at(0x4030_2018) };
const INSTRUCTIONS_PER_TICK: u32 = 50;

/// A stream that is always ready, and so gives the driver no reason to yield.
struct Ready(Radio);

impl ErrorType for Ready {
    type Error = ErrorKind;
}

impl embedded_io_async::Read for Ready {
    async fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        embedded_io::Read::read(&mut self.0, bytes)
    }
}

impl embedded_io_async::Write for Ready {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        embedded_io::Write::write(&mut self.0, bytes)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// The one connection, and a timer that never waits.
struct Board;

impl ConnectAsync for Board {
    type Error = ErrorKind;

    async fn connect(
        &mut self,
    ) -> Result<impl embedded_io_async::Read + embedded_io_async::Write<Error = ErrorKind>, ErrorKind>
    {
        Radio::open().map(Ready).or(Err(ErrorKind::NotConnected))
    }
}

impl embedded_hal_async::delay::DelayNs for Board {
    async fn delay_ns(&mut self, _: u32) {}
}

/// The instructions of the longest poll.
type Longest = Result<u32, Stopped<ErrorKind>>;

fn failed(error: impl Into<Error<ErrorKind>>) -> Stopped<ErrorKind> {
    Stopped::Failed(error.into())
}

fn poll_to_end<T, E>(mut future: Pin<&mut impl Future<Output = Result<T, E>>>) -> Result<u32, E> {
    let mut longest = 0;
    loop {
        let start = COUNTER.get();
        let polled = future.as_mut().poll(&mut core::task::Context::from_waker(Waker::noop()));
        longest = longest.max(COUNTER.get().wrapping_sub(start));
        if let Poll::Ready(result) = polled {
            return result.map(|_| longest.saturating_mul(INSTRUCTIONS_PER_TICK));
        }
    }
}

#[inline(never)]
fn measure<P: Party>(party: &mut Result<P, velu_core::Error>, cx: &mut Context) -> Longest {
    let party = party.as_mut().map_err(|error| failed(*error))?;
    let stream = &mut Ready(Radio::open().or(Err(failed(Error::Closed)))?);
    poll_to_end(pin!(run_async(party, stream, buffers(), cx))).map_err(failed)
}

#[inline(never)]
fn drive(account: &Credentials, evaluator: Evaluator, cx: &mut Context) -> Longest {
    let mut driver = Driver::new(Board, Board, InMemory::default(), account.clone(), evaluator);
    driver.limits.tries = 1;
    poll_to_end(pin!(driver.send_async(b"21.5", &mut [0; 4], Duration::ZERO, buffers(), cx)))
}

#[inline(never)]
fn register(account: &Credentials, evaluator: Evaluator, cx: &mut Context) -> Longest {
    measure(&mut Registration::new(account, evaluator, cx), cx)
}

#[inline(never)]
fn enrol(account: &Credentials, code: &str, evaluator: Evaluator, cx: &mut Context) -> Longest {
    measure(&mut Enrolment::new(account, &code.parse().map_err(failed)?, evaluator, cx), cx)
}

#[inline(never)]
fn log_in(account: &Credentials, evaluator: Evaluator, cx: &mut Context) -> Longest {
    let script = &mut WithTicket::new(Once::new(FollowUp::ChangePassword(account), &mut []));
    measure(&mut Client::new(account, evaluator, script, cx), cx)
}

fn run([work, name, suite, evaluator]: [&str; 4]) -> Longest {
    let cx = &mut Context::from_seed(&entropy().or(Err(failed(Error::Closed)))?);
    let (suite, evaluator) = (suite.parse().map_err(failed)?, evaluator.parse().map_err(failed)?);
    let account = &Credentials::for_suite(suite, name, b"correct horse").map_err(failed)?;
    match work {
        "register" => register(account, evaluator, cx),
        "login" => log_in(account, evaluator, cx),
        "driver" => drive(account, evaluator, cx),
        code => enrol(account, code, evaluator, cx),
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let arguments = semihosting::experimental::env::args::<128>().expect("short arguments");
    let mut words = (&arguments).flatten();
    take_peak();
    let result = run(core::array::from_fn(|_| words.next().unwrap_or_default()));
    match result {
        Ok(longest) => eprintln!("{longest} {}", take_peak()),
        Err(error) => eprintln!("{error}"),
    }
    semihosting::process::exit(result.is_err().into())
}
