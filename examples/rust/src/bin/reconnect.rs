//! Three readings through the reconnecting driver, seeded from a generator of `rand_core` 0.9, as
//! the boards' HALs have. The first takes a login, and the others its ticket.
//!
//! `host/examples/sensor_service.rs` is the server's side.

use std::net::TcpStream;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use embedded_hal::delay::DelayNs;
use embedded_io::{Read, Write};
use embedded_io_adapters::std::FromStd;
use rand_core::{CryptoRng, OsRng, TryRngCore};
use velu_firmware::reconnect::{Connect, Driver, InMemory};
use velu_firmware::velu_core::opaque::Credentials;
use velu_firmware::velu_core::oprf::Evaluator;
use velu_firmware::velu_core::{Context, Secret};

/// `Context::new` takes only the newest `rand_core`'s generators, but any can fill a seed.
fn context(hardware: &mut impl CryptoRng) -> Context<'static> {
    let mut seed = Secret::zero();
    hardware.fill_bytes(seed.expose_mut());
    Context::from_seed(&seed)
}

struct Network(String);

impl Connect for Network {
    type Error = io::Error;

    fn connect(&mut self) -> io::Result<impl Read + Write<Error = io::Error>> {
        let socket = TcpStream::connect(&self.0)?;
        socket.set_read_timeout(Some(velu_examples::TIMEOUT))?;
        Ok(FromStd::new(socket))
    }
}

/// A board has its HAL's timer.
struct Sleep;

impl DelayNs for Sleep {
    fn delay_ns(&mut self, ns: u32) {
        thread::sleep(Duration::from_nanos(ns.into()));
    }
}

fn main() -> velu_examples::Result<()> {
    let (Some(server), Some(name)) = (env::args().nth(1), env::args().nth(2)) else {
        return Err("give HOST:PORT and a name, and the password on standard input".into());
    };
    let password = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let credentials = Credentials::new(&name, password.as_bytes())?;
    let (cx, buffers) = (&mut context(&mut OsRng.unwrap_err()), velu_examples::BUFFERS.take());

    let storage = InMemory::default();
    let mut driver = Driver::new(Network(server), Sleep, storage, credentials, Evaluator::Ot);
    let (boot, mut reply) = (Instant::now(), [0; 64]);
    for reading in ["21.5", "21.6", "21.4"] {
        let delivered = driver.send(reading.as_bytes(), &mut reply, boot.elapsed(), buffers, cx)?;
        let how = if delivered.resumed { "resumed" } else { "logged in" };
        println!("{how}: {}", delivered.reply.escape_ascii());
    }
    Ok(())
}
