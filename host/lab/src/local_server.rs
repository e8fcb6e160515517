//! A login server to try clients against.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use velu_core::opaque::server::Outcome;
use velu_core::opaque::{Credentials, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_net::Connection;
use velu_server::{Server, Settings, Store};

use crate::Result;

/// A server on the loopback interface with one account, for as long as the process lasts.
pub struct LocalServer {
    /// Where it listens.
    pub address: String,
    /// The account's suite.
    pub suite: Suite,
    /// The account's password, which is random.
    pub password: String,
    sessions: mpsc::Receiver<[u8; 16]>,
}

impl LocalServer {
    /// The account's name.
    pub const USER: &str = "alice";

    /// Starts it, and registers the account.
    pub fn start(suite: Suite) -> Result<Self> {
        let server = Server::bind("127.0.0.1:0", Store::in_memory()?, Settings::open())?;
        let (address, (report, sessions)) = (server.address().to_string(), mpsc::channel());
        thread::spawn(move || {
            server.run(move |event| {
                if let Ok(Outcome::LoggedIn(session)) = event.result {
                    let _ = report.send(session.key().fingerprint());
                }
            })
        });
        let cx = &mut velu_net::context()?;
        let password = hex::encode(cx.nonce::<16>());
        let credentials = Credentials::for_suite(suite, Self::USER, password.as_bytes())?;
        let mut registration = Registration::new(&credentials, Evaluator::Ot, cx)?;
        velu_net::run(&mut registration, &mut Connection::open(&address)?, cx)?;
        Ok(Self { address, suite, password, sessions })
    }

    /// The fingerprint of the next login's session key as the server has it, if one comes in 10 s.
    pub fn next_session(&self) -> Option<[u8; 16]> {
        self.sessions.recv_timeout(Duration::from_secs(10)).ok()
    }
}
