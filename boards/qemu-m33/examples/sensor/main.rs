//! The whole life of a sensor: it enrols, logs in, keeps a ticket, resumes with that, and changes its
//! password when its button is pressed. `scripts/sensor` runs it against a server and a backend.
//!
//! It boots for one connection, which is QEMU's standard input and output. Its flash is the host's
//! file `sensor.flash`, its name and invitation are in `factory`, and its button is the file `button`.

#![no_std]
#![no_main]

mod flash;
mod tasks;

use semihosting::eprintln;
use velu_board_support::emulated::example::{Radio, button, entropy};
use velu_firmware::velu_core::{Context, Secret};

use crate::flash::{Flash, Task, factory_row};
use crate::tasks::{Failure, Sensor};

#[cortex_m_rt::entry]
fn main() -> ! {
    let result = wake().inspect_err(|failure| eprintln!("sensor: {failure}"));
    semihosting::process::exit(result.is_err().into())
}

fn wake() -> Result<(), Failure> {
    let (cx, mut factory) = (&mut Context::from_seed(&entropy()?), Secret::<320>::zero());
    let ((name, code), mut flash) = (factory_row(factory.expose_mut())?, Flash::load(cx)?);
    if button() {
        *flash.attempts() = 0;
        // A new password that the server may have must be kept until that is settled.
        if !matches!(flash.task(), Task::Store | Task::Settle) {
            flash.choose_password(cx);
        }
    }
    let (radio, buffers) = (Radio::open()?, velu_board_support::buffers());
    Sensor { name, code: code.parse()?, flash, radio, buffers, cx }.work()
}
