//! What a server allows.

use std::thread;
use std::time::Duration;

use velu_core::opaque::server::Terms;
use velu_net::Identity;
use velu_net::listener::Limits;

/// A server's policy and limits. Start from [`Default`], and change the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Whether anyone may take a free name. Otherwise it takes an invitation.
    pub open_registration: bool,
    /// With this, clients may use TLS. Those on other machines must, to register, unless they enrol.
    pub tls: Option<Identity>,
    /// The realm, the suites and evaluators on offer, and the tickets' lifetime. The default offers all.
    pub terms: Terms,
    /// Guesses in an hour at one name, open registrations included. The default is 20.
    pub account_guesses: u32,
    /// The same from one address, all registrations included. The default is 300.
    pub address_guesses: u32,
    /// How many OPRF answers of `hybrid` and `compact` a name or an address gets for each of its
    /// guesses. The default is 40.
    pub answers_per_guess: u32,
    /// Tickets that one account has at once. A further one ends its oldest. The default is 16.
    pub max_tickets: u32,
    /// Exchanges at once over OPUS or in the `isogeny` suite. The default is 16 for each core.
    pub max_opus: usize,
    /// Connections at once. The default is 4,096.
    pub max_connections: usize,
    /// Threads that compute or use the store, with one more for each of `max_opus`. None of them
    /// waits for a client or for the application. The default is 16 for each core.
    pub max_threads: usize,
    /// The wait for one message, of at most a day. The default is 60 s. A client's first message
    /// gets 10 s at most, and those of the `isogeny` suite twenty times this.
    pub idle_timeout: Duration,
    /// The wait for exchanges in progress when the server stops. The default is 30 s.
    pub drain_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        let Limits { max_connections, max_threads, drain_timeout, .. } = Limits::default();
        Self {
            open_registration: false,
            tls: None,
            terms: Terms::default(),
            account_guesses: 20,
            address_guesses: 300,
            answers_per_guess: 40,
            max_tickets: 16,
            max_opus: 16 * thread::available_parallelism().map_or(1, usize::from),
            max_connections,
            max_threads,
            idle_timeout: Duration::from_secs(60),
            drain_timeout,
        }
    }
}

impl Settings {
    /// The defaults, with open registration.
    pub fn open() -> Self {
        Self { open_registration: true, ..Self::default() }
    }
}
