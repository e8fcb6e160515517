//! A login over an async stream. `log_in` needs no `std`, and no particular executor.

use std::process::ExitCode;

use embedded_io_adapters::tokio_1::FromTokio;
use embedded_io_async::{Read, Write};
use tokio::net::TcpStream;
use tokio::{runtime, time};
use velu_firmware::velu_core::opaque::{Credentials, LoggedIn, Login};
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::velu_core::{Context, Secret};
use velu_firmware::{Buffers, Error};

async fn log_in<S: Read + Write>(
    stream: &mut S,
    buffers: &mut Buffers,
    credentials: &Credentials,
    seed: &Secret<32>,
) -> Result<LoggedIn, Error<S::Error>> {
    let mut cx = Context::from_seed(seed);
    let mut login = Login::new(credentials, Evaluator::Ot, &mut cx)?;
    velu_firmware::run_async(&mut login, stream, buffers, &mut cx).await
}

fn main() -> ExitCode {
    velu_examples::main(|server, credentials, seed| {
        runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut stream = FromTokio::new(TcpStream::connect(server).await?);
            let login = log_in(&mut stream, velu_examples::BUFFERS.take(), credentials, seed);
            Ok(time::timeout(velu_examples::TIMEOUT, login).await??)
        })
    })
}
