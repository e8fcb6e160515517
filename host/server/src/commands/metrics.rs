//! Prometheus metrics, and the health check beside them. No label holds a name or an address.

use std::io;
use std::net::SocketAddr;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use velu_core::Refusal;
use velu_net::listener::{Handler, Incoming, Limits, Listener};

use super::watch::Health;
use crate::{Control, Error, Event};

const MAX_SCRAPES: usize = 256;
/// For each read of a request, and for writing the page.
const TIMEOUT: Duration = Duration::from_secs(2);
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
const UNAVAILABLE: &str = "503 Service Unavailable";

#[derive(Clone)]
pub struct Metrics {
    control: Control,
    exchanges: Family<[(&'static str, &'static str); 3], Counter>,
    seconds: Histogram,
}

/// The pages of a running server.
struct Pages(Metrics, Health);

impl Metrics {
    pub fn new(control: Control) -> Self {
        let seconds = Histogram::new(exponential_buckets(0.05, 2.0, 12));
        Self { control, exchanges: Family::default(), seconds }
    }

    pub fn count(&self, event: Event) {
        let result = match event.result {
            Ok(_) => "ok",
            Err(Error::Protocol(velu_core::Error::Denied)) => "denied",
            Err(error) => match error.refusal() {
                Some(Refusal::BadTicket) => "denied",
                Some(Refusal::Throttled | Refusal::Locked) => "throttled",
                Some(Refusal::Busy) => "busy",
                Some(_) => "refused",
                None => "failed",
            },
        };
        let suite = super::log::account(event).map_or("", |attempt| attempt.suite.name());
        let labels = [("event", super::log::kind(event)), ("suite", suite), ("result", result)];
        self.exchanges.get_or_create(&labels).inc();
        if event.result.is_ok() {
            self.seconds.observe(event.elapsed.as_secs_f64());
        }
    }

    fn page(&self) -> String {
        let mut registry = Registry::with_prefix("velu");
        registry.register("exchanges", "Exchanges that have ended", self.exchanges.clone());
        registry.register(
            "exchange_seconds",
            "The time of those that succeeded",
            self.seconds.clone(),
        );
        for (name, help, count) in [
            ("connections", "Open connections", self.control.connections()),
            ("running_exchanges", "Exchanges in progress", self.control.exchanges()),
            (
                "running_opus_exchanges",
                "Those that --max-opus limits",
                self.control.opus_exchanges(),
            ),
        ] {
            registry.register(name, help, ConstGauge::new(count as i64));
        }
        let dropped = ConstCounter::new(super::log::dropped());
        registry.register("log_dropped_lines", "Lines that were not logged", dropped);
        let in_memory =
            ConstGauge::new(i64::from(self.control.service.store().guesses.is_in_memory()));
        registry.register(
            "guesses_in_memory",
            "Whether the shared count of guesses has failed",
            in_memory,
        );
        let mut page = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut page, &registry);
        page
    }

    /// Answers scrapes for as long as the process lasts. Their listener has a thread of its own to
    /// compute on, so they are answered however busy the logins are.
    pub fn listen(&self, address: &str) -> Result<SocketAddr> {
        let failed = |cause: &dyn ToString| {
            anyhow!("cannot serve metrics on `{address}`: {}", cause.to_string())
        };
        let mut limits = Limits::default();
        (limits.max_connections, limits.share_by_client, limits.max_threads) =
            (MAX_SCRAPES, true, 1);
        let listener = Listener::bind(address, limits).map_err(|error| match error {
            velu_net::Error::Listen { cause, .. } => failed(&cause),
            error => failed(&error),
        })?;
        let (address, health) = (listener.address(), Health::watch(self.control.clone())?);
        let pages = Pages(self.clone(), health);
        thread::Builder::new().spawn(|| listener.run(pages)).map_err(|error| failed(&error))?;
        Ok(address)
    }
}

impl Pages {
    async fn answer(&self, mut socket: TcpStream) -> io::Result<()> {
        let (mut request, mut chunk) = (Vec::new(), [0; 2048]);
        for _ in 0..8 {
            let length = timeout(TIMEOUT, socket.read(&mut chunk)).await??;
            request.extend_from_slice(&chunk[..length]);
            if length == 0 || request.ends_with(b"\r\n\r\n") || request.ends_with(b"\n\n") {
                break;
            }
        }
        let mut words = request.split(|byte| b" ?".contains(byte));
        let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let mut reply = match (method, path) {
            (b"GET" | b"HEAD", b"/metrics") => response("200 OK", OPENMETRICS, &self.0.page()),
            // HAProxy's checks ask with OPTIONS unless they are told otherwise.
            (b"GET" | b"HEAD" | b"OPTIONS", b"/health") => match self.1.trouble() {
                None => response("200 OK", TEXT, "ok\n"),
                Some(trouble) => response(UNAVAILABLE, TEXT, trouble),
            },
            _ => response("404 Not Found", TEXT, "There are only /metrics and /health.\n"),
        };
        if method == b"HEAD" {
            reply.truncate(reply.find("\r\n\r\n").map_or(0, |end| end + 4));
        }
        timeout(TIMEOUT, socket.write_all(reply.as_bytes())).await?
    }
}

impl Handler for Pages {
    async fn serve(&self, incoming: Incoming) {
        // A scraper that fails has only itself to tell.
        let _ = self.answer(incoming.into_socket()).await;
    }

    fn busy_reply(&self) -> Vec<u8> {
        response(UNAVAILABLE, TEXT, "There are too many scrapes at once.\n").into()
    }
}

fn response(status: &str, kind: &str, body: &str) -> String {
    let head =
        format!("Content-Type: {kind}\r\nContent-Length: {}\r\nConnection: close", body.len());
    format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}")
}
