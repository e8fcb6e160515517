//! A login over a blocking stream, with a hook. `log_in` needs no `std`.

use std::net::TcpStream;
use std::process::ExitCode;

use embedded_io::{Read, Write};
use embedded_io_adapters::std::FromStd;
use velu_firmware::velu_core::opaque::{Credentials, LoggedIn, Login};
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::velu_core::{Context, Secret};
use velu_firmware::{Buffers, Error};

fn log_in<S: Read + Write>(
    stream: &mut S,
    buffers: &mut Buffers,
    credentials: &Credentials,
    seed: &Secret<32>,
    mut feed_watchdog: impl FnMut() + Send,
) -> Result<LoggedIn, Error<S::Error>> {
    let mut cx = Context::from_seed(seed).with_hook(&mut feed_watchdog);
    let mut login = Login::new(credentials, Evaluator::Ot, &mut cx)?;
    velu_firmware::run(&mut login, stream, buffers, &mut cx)
}

fn main() -> ExitCode {
    velu_examples::main(|server, credentials, seed| {
        let socket = TcpStream::connect(server)?;
        socket.set_read_timeout(Some(velu_examples::TIMEOUT))?;
        let (mut stream, buffers) = (FromStd::new(socket), velu_examples::BUFFERS.take());
        let mut hook_calls = 0;
        let logged_in = log_in(&mut stream, buffers, credentials, seed, || hook_calls += 1)?;
        eprintln!("the hook was called {hook_calls} times");
        Ok(logged_in)
    })
}
