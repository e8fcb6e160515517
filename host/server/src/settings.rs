//! What a server allows.

use std::thread;
use std::time::Duration;

use velu_core::opaque::server::Terms;
use velu_net::listener::Limits;
use velu_net::{Identity, Network};

/// A server's policy and limits. Start from [`Default`], and change the fields that you need.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Whether anyone may take a free name. Otherwise it takes an invitation.
    pub open_registration: bool,
    /// With this, clients may use TLS. Those on other machines must, to register, unless they enrol.
    pub tls: Option<Identity>,
    /// Connections from these come with a PROXY header, which names their client. By default there are none.
    pub trusted_proxies: Vec<Network>,
    /// The realm, the suites and evaluators on offer, and the tickets' lifetime. The default offers all.
    pub terms: Terms,
    /// Guesses in an hour at one name, open registrations included. The default is 20.
    pub account_guesses: u32,
    /// The same from one address, all registrations included. The default is 300.
    pub address_guesses: u32,
    /// How many OPRF answers of `hybrid` and `compact` a name or an address gets for each of its
    /// guesses. The default is 40.
    pub answers_per_guess: u32,
    /// Failed logins in a row that lock a name until [`Store::unlock`](crate::Store::unlock). By
    /// default there is no such limit.
    pub max_failures: Option<u32>,
    /// The time that a [`Server`](crate::Server) spends on one address's exchanges that fail or are
    /// dropped, at once or in five minutes. The default is 30 s, or 0.1 s for each of
    /// `address_guesses` if that is more.
    pub address_work: Option<Duration>,
    /// Tickets that one account has at once. A further one ends its oldest. The default is 16.
    pub max_tickets: u32,
    /// Exchanges at once over OPUS or in the `isogeny` suite. The default is 16 for each core.
    pub max_opus: usize,
    /// Connections at once, or fewer if the process may not open that many files. The default is
    /// 4,096. When all are taken, a new client gets one from the address that holds most.
    pub max_connections: usize,
    /// Threads that compute or use the store, with one more for each of `max_opus`. None of them
    /// waits for a client or for the application. The default is 16 for each core.
    pub max_threads: usize,
    /// The wait for one message, of at most a day. The default is 60 s. A client's first message
    /// gets 10 s at most. One for which it must compute gets five times this, or twenty in the
    /// `isogeny` suite, from when a link of 48,000 bytes in this time would have carried the answer.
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
            trusted_proxies: Vec::new(),
            terms: Terms::default(),
            account_guesses: 20,
            address_guesses: 300,
            answers_per_guess: 40,
            max_failures: None,
            address_work: None,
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

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.max_connections = self.max_connections;
        limits.max_threads = self.max_threads.saturating_add(self.max_opus);
        limits.drain_timeout = self.drain_timeout;
        let for_guesses = Duration::from_millis(100) * self.address_guesses;
        limits.wasted_work = self.address_work.unwrap_or(limits.wasted_work.max(for_guesses));
        limits
    }
}
