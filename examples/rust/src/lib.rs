//! What stands in for a board in the examples: a keypad, a random generator, memory and a display.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, io};

use static_cell::ConstStaticCell;
use velu_firmware::Buffers;
use velu_firmware::velu_core::Secret;
use velu_firmware::velu_core::opaque::{Credentials, LoggedIn};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How long to wait for the server. The client has no clock, so its caller sets the limit. At
/// 9,600 bit/s, what it has sent may take five minutes to arrive.
pub const TIMEOUT: Duration = Duration::from_secs(360);

/// The link's memory, which a board keeps off its stack. It can be taken once.
pub static BUFFERS: ConstStaticCell<Buffers> = ConstStaticCell::new(Buffers::new());

/// Calls `log_in` with the server's address, the credentials and a seed, and shows how it went.
pub fn main(log_in: impl FnOnce(&str, &Credentials, &Secret<32>) -> Result<LoggedIn>) -> ExitCode {
    match inputs().and_then(|(server, credentials, seed)| log_in(&server, &credentials, &seed)) {
        Ok(logged_in) => {
            println!("{:032x}", u128::from_be_bytes(logged_in.session_key.fingerprint()));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn inputs() -> Result<(String, Credentials, Secret<32>)> {
    let (Some(server), Some(name)) = (env::args().nth(1), env::args().nth(2)) else {
        return Err("give HOST:PORT and a name, and the password on standard input".into());
    };
    let password = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let mut seed = Secret::zero();
    getrandom::fill(seed.expose_mut()).map_err(|error| error.to_string())?;
    Ok((server, Credentials::new(&name, password.as_bytes())?, seed))
}
