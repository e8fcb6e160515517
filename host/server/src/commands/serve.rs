//! The command `serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::value_parser;
use serde_json::json;
use velu_core::opaque::Suite;
use velu_core::opaque::server::Terms;
use velu_core::oprf::Evaluator;
use velu_net::{Identity, Network};

use super::metrics::Metrics;
use super::{data, forward, log, parsers, process, profile, watch};
use crate::{Server, Settings};

/// What one name in `--oprfs` stands for.
type Evaluators = Vec<Evaluator>;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to listen, as HOST:PORT; port 0 picks a free one
    #[arg(long, value_name = "ADDR")]
    listen: String,
    #[command(flatten)]
    store: data::Options,
    /// Let anyone take a free name, without an invitation
    #[arg(long)]
    open_registration: bool,
    /// The service's name, which clients of the hybrid and compact suites must give too; their accounts open under no other
    #[arg(long, value_name = "NAME")]
    realm: Option<String>,
    /// Serve only these suites, separated by commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parsers::suite())]
    suites: Option<Vec<Suite>>,
    /// Evaluate the isogeny OPRF only in these ways; `opus` is every window [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parsers::evaluators())]
    oprfs: Option<Vec<Evaluators>>,
    /// Also accept TLS, with this PEM certificate chain; other machines need it to register, unless they enrol
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Take the PROXY protocol from these addresses or networks, separated by commas, and from no others
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    trusted_proxy: Vec<Network>,
    /// Serve Prometheus metrics at http://ADDR/metrics, and a health check at /health
    #[arg(long, value_name = "ADDR")]
    metrics: Option<String>,
    /// How long a ticket lasts after its login, such as 12h or 90days; 0s turns tickets off [default: 30days]
    #[arg(long, value_name = "TIME", value_parser = ticket_lifetime)]
    ticket_lifetime: Option<Duration>,
    #[command(flatten)]
    backend: forward::Options,
    #[command(flatten)]
    profile: profile::Options,
    #[command(flatten)]
    limits: Limits,
}

fn ticket_lifetime(text: &str) -> Result<Duration> {
    let lifetime = humantime::parse_duration(text)?;
    ensure!(lifetime <= Terms::MAX_TICKET_LIFETIME, "a ticket lasts at most 100 years");
    Ok(lifetime)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// Guesses in an hour at one name, open registrations included
    #[arg(long, value_name = "N", default_value_t = Settings::default().account_guesses, value_parser = value_parser!(u32).range(1..=3_600_000))]
    account_guesses: u32,
    /// The same from one address
    #[arg(long, value_name = "N", default_value_t = Settings::default().address_guesses, value_parser = value_parser!(u32).range(1..=3_600_000))]
    address_guesses: u32,
    /// OPRF answers of the hybrid and compact suites that a name or an address gets for each guess
    #[arg(long, value_name = "N", default_value_t = Settings::default().answers_per_guess, value_parser = value_parser!(u32).range(1..=10_000))]
    answers_per_guess: u32,
    /// Failed logins in a row that lock a name until `user unlock` [default: no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_failures: Option<u32>,
    /// Processor time spent in five minutes on one address's exchanges that fail or are dropped [default: 30, or a tenth of --address-guesses]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..=1_000_000))]
    address_work: Option<u64>,
    /// Tickets of one account at once; a further one ends its oldest
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_tickets, value_parser = value_parser!(u32).range(1..=100_000))]
    max_tickets: u32,
    /// Connections at once
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_connections as u32, value_parser = value_parser!(u32).range(1..))]
    max_connections: u32,
    /// Exchanges at once over OPUS or in the isogeny suite; 0 turns both off
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_opus)]
    max_opus: usize,
    /// The wait for one message; a client that must compute gets five times as long
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().idle_timeout.as_secs(), value_parser = value_parser!(u64).range(1..=86_400))]
    idle_timeout: u64,
    /// How long prepared OTs wait for their login
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().terms.prepared_timeout.as_secs(), value_parser = value_parser!(u64).range(1..=86_400))]
    prepared_timeout: u64,
    /// The wait for exchanges in progress after SIGTERM
    #[arg(long, value_name = "SECONDS", default_value_t = Settings::default().drain_timeout.as_secs())]
    drain_timeout: u64,
}

impl Arguments {
    fn settings(&self) -> Result<Settings> {
        let (mut settings, limits) = (Settings::default(), &self.limits);
        settings.open_registration = self.open_registration;
        if let Some((chain, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            settings.tls = Some(Identity::from_pem(chain, key)?);
        }
        let terms = &mut settings.terms;
        terms.realm = self.realm.as_deref().unwrap_or_default().parse()?;
        terms.rfc9807 = self.profile.profile();
        if let Some(suites) = &self.suites {
            terms.suites.clone_from(suites);
        }
        if let Some(evaluators) = &self.oprfs {
            terms.evaluators = evaluators.concat();
        }
        terms.prepared_timeout = Duration::from_secs(limits.prepared_timeout);
        terms.ticket_lifetime = self.ticket_lifetime.unwrap_or(terms.ticket_lifetime);
        settings.trusted_proxies.clone_from(&self.trusted_proxy);
        settings.max_failures = limits.max_failures;
        settings.address_work = limits.address_work.map(Duration::from_secs);
        settings.max_tickets = limits.max_tickets;
        settings.answers_per_guess = limits.answers_per_guess;
        settings.account_guesses = limits.account_guesses;
        settings.address_guesses = limits.address_guesses;
        settings.max_connections = limits.max_connections as usize;
        settings.max_opus = limits.max_opus;
        settings.idle_timeout = Duration::from_secs(limits.idle_timeout);
        settings.drain_timeout = Duration::from_secs(limits.drain_timeout);
        Ok(settings)
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let hung_up = process::prepare()?;
    let (settings, backend) = (arguments.settings()?, arguments.backend.backend()?);
    let identity = settings.tls.clone();
    let mut server = Server::bind(&arguments.listen, arguments.store.open_or_create()?, settings)?;
    if let Some(backend) = backend {
        server = server.on_data(move |session, data| {
            backend.post(session, data).map_err(|forward::Failure { refusal, cause }| {
                let user = session.user();
                log::write(
                    json!({ "event": "forward", "user": user, "ok": false, "error": cause }),
                );
                refusal
            })
        });
    }
    process::stop_on_signal(&server.control().stop_flag())?;
    process::check_connections(arguments.limits.max_connections as usize, server.max_connections());
    let metrics = Metrics::new(server.control());
    let mut listening = json!({ "event": "listening", "address": server.address() });
    if let Some(realm) = &arguments.realm {
        listening["realm"] = json!(realm);
    }
    if let Some(address) = &arguments.metrics {
        listening["metrics"] = json!(metrics.listen(address)?);
    }
    identity.into_iter().try_for_each(|identity| watch::certificate(identity, hung_up.clone()))?;
    log::first(&listening);
    watch::guesses(server.control())?;

    let unfinished = server.run(move |event| {
        metrics.count(event);
        log::event(event);
    });
    log::finish(unfinished);
    Ok(())
}
