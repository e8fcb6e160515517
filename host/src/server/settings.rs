//! What a server allows.

use std::time::Duration;

use velu_net::Network;

use crate::link::Identity;
use crate::opaque::Terms;

/// A server's policy and limits. Start from [`Default`], and change the fields that you need.
/// [`velu_server::Settings`] gives each default.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Whether anyone may take a free name. Otherwise it takes an invitation.
    pub open_registration: bool,
    /// With this, clients may use TLS. Those on other machines must, to register.
    pub tls: Option<Identity>,
    /// Connections from these come with a PROXY header, which names their client.
    pub trusted_proxies: Vec<Network>,
    /// The realm, the suites and evaluators on offer, and the tickets' lifetime.
    pub terms: Terms,
    /// Guesses in an hour at one name, open registrations included.
    pub account_guesses: u32,
    /// The same from one address, all registrations included.
    pub address_guesses: u32,
    /// How many OPRF answers of `hybrid` and `compact` a name or an address gets for each of its guesses.
    pub answers_per_guess: u32,
    /// Failed logins in a row that lock a name until an operator unlocks it.
    pub max_failures: Option<u32>,
    /// The time spent on one address's exchanges that fail or are dropped, at once or in five minutes.
    pub address_work: Option<Duration>,
    /// Tickets that one account has at once.
    pub max_tickets: u32,
    /// Exchanges at once over OPUS or in the `isogeny` suite.
    pub max_opus: usize,
    /// Connections at once.
    pub max_connections: usize,
    /// Threads that compute or use the store, with one more for each of `max_opus`.
    pub max_threads: usize,
    /// The wait for one message.
    pub idle_timeout: Duration,
    /// The wait for exchanges in progress when the server stops.
    pub drain_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        let inner = velu_server::Settings::default();
        Self {
            open_registration: inner.open_registration,
            tls: inner.tls.map(Identity),
            trusted_proxies: inner.trusted_proxies,
            max_failures: inner.max_failures,
            address_work: inner.address_work,
            terms: inner.terms,
            answers_per_guess: inner.answers_per_guess,
            account_guesses: inner.account_guesses,
            address_guesses: inner.address_guesses,
            max_tickets: inner.max_tickets,
            max_opus: inner.max_opus,
            max_connections: inner.max_connections,
            max_threads: inner.max_threads,
            idle_timeout: inner.idle_timeout,
            drain_timeout: inner.drain_timeout,
        }
    }
}

impl Settings {
    /// The defaults, with open registration.
    pub fn open() -> Self {
        Self { open_registration: true, ..Self::default() }
    }

    pub(super) fn into_inner(self) -> velu_server::Settings {
        let mut inner = velu_server::Settings::default();
        inner.open_registration = self.open_registration;
        inner.tls = self.tls.map(|identity| identity.0);
        inner.trusted_proxies = self.trusted_proxies;
        inner.max_failures = self.max_failures;
        inner.address_work = self.address_work;
        inner.terms = self.terms;
        inner.answers_per_guess = self.answers_per_guess;
        inner.account_guesses = self.account_guesses;
        inner.address_guesses = self.address_guesses;
        inner.max_tickets = self.max_tickets;
        inner.max_opus = self.max_opus;
        inner.max_connections = self.max_connections;
        inner.max_threads = self.max_threads;
        inner.idle_timeout = self.idle_timeout;
        inner.drain_timeout = self.drain_timeout;
        inner
    }
}
