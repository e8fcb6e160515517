//! A door lock that a phone logs in to, in the `compact` suite. `docs/embedding.md` shows how to
//! run it.
//!
//! It boots for one connection, which is QEMU's standard input and output. Its flash is the host's
//! file `lock.flash`, and its pairing button is pressed if the file `button` exists.

#![no_std]
#![no_main]

mod door;
mod flash;

use embedded_io::ErrorKind;
use semihosting::eprintln;
use velu_board_support::emulated::example::{Radio, button, entropy};
use velu_firmware::Error;
use velu_firmware::velu_core::opaque::Realm;
use velu_firmware::velu_core::opaque::compact::{Outcome, Server};
use velu_firmware::velu_core::{self, Context, Refusal};

use crate::door::Door;
use crate::flash::Flash;

#[cortex_m_rt::entry]
fn main() -> ! {
    match serve() {
        Ok(()) | Err(Error::Closed) => {}
        Err(error) => eprintln!("lock: {error}"),
    }
    semihosting::process::exit(0)
}

fn serve() -> Result<(), Error<ErrorKind>> {
    let broken = |_| Error::Protocol(velu_core::Error::Refused(Refusal::Unavailable));
    let cx = &mut Context::from_seed(&entropy().map_err(broken)?);
    let mut flash = Flash::load(button(), cx).map_err(broken)?;
    let radio = &mut Radio::open().map_err(broken)?;
    let (seed, buffers) = (flash.seed(), velu_board_support::buffers());

    let mut server = Server::new(&seed, Realm::new("lock")?, &mut flash);
    match velu_firmware::run(&mut server, radio, buffers, cx)? {
        Outcome::LoggedIn(key) => velu_firmware::resume(&mut Door::new(&key), radio, buffers, cx),
        _ => Ok(()),
    }
}
