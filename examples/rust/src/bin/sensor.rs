//! A login, and then a reading through the encrypted channel. `report` needs no `std`.
//!
//! `host/examples/sensor_service.rs` is the server's side.

use std::net::TcpStream;
use std::process::ExitCode;

use embedded_io::{Read, Write};
use embedded_io_adapters::std::FromStd;
use velu_firmware::velu_core::Context;
use velu_firmware::velu_core::conversation::{Client, FollowUp, Once};
use velu_firmware::velu_core::opaque::{Credentials, LoggedIn};
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::{Buffers, Error};

/// Logs in and sends a reading. Also tells whether the service took the reading.
fn report<S: Read + Write>(
    reading: &[u8],
    stream: &mut S,
    buffers: &mut Buffers,
    credentials: &Credentials,
    cx: &mut Context,
) -> Result<(LoggedIn, bool), Error<S::Error>> {
    let mut reply = [0; 64];
    let mut script = Once::new(FollowUp::Send(reading), &mut reply);
    let mut client = Client::new(credentials, Evaluator::Ot, &mut script, cx)?;
    let finished = velu_firmware::run(&mut client, stream, buffers, cx)?;
    Ok((finished.logged_in, script.reply() == b"recorded"))
}

fn main() -> ExitCode {
    velu_examples::main(|server, credentials, seed| {
        let socket = TcpStream::connect(server)?;
        socket.set_read_timeout(Some(velu_examples::TIMEOUT))?;
        let (stream, buffers) = (&mut FromStd::new(socket), velu_examples::BUFFERS.take());
        match report(b"21.5", stream, buffers, credentials, &mut Context::from_seed(seed))? {
            (logged_in, true) => Ok(logged_in),
            (_, false) => Err("the service did not take the reading".into()),
        }
    })
}
