//! A connection to a server, as a command shows and measures it.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use velu::link::{Connection, Traffic, Transport};
use velu_core::wire::{Encoder, Kind};

/// A connection whose messages move a progress bar. The bar shows only on a terminal.
pub struct Watched {
    connection: Connection,
    bar: ProgressBar,
    /// The bytes, frames and all, that have gone into preparing OTs.
    preparing: u64,
    evaluated: bool,
    failure: Option<String>,
    /// For each direction. Those messages are among its first, and a frame's length depends on its number.
    encoders: Box<[Encoder; 2]>,
}

impl Watched {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            bar: ProgressBar::hidden(),
            preparing: 0,
            evaluated: false,
            failure: None,
            encoders: Box::default(),
        }
    }

    /// Starts a bar for about this many messages.
    pub fn show(&mut self, doing: &'static str, messages: usize) {
        let style = ProgressStyle::with_template("{spinner} {msg} [{bar:40}] {percent}% {elapsed}");
        self.bar = ProgressBar::new(messages as u64).with_message(doing);
        self.bar.set_style(
            style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "),
        );
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
    }

    pub fn traffic(&self) -> Traffic {
        self.connection.traffic()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        self.connection.retry_after()
    }

    /// The error or the refusal that came in place of the last message.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The bytes in both directions that could not have been sent before the password was known.
    pub fn bytes_after_password(&self) -> u64 {
        let Traffic { bytes_sent, bytes_received, .. } = self.traffic();
        bytes_sent + bytes_received - self.preparing
    }

    /// Whether the server has answered the first OPRF of a `hybrid` or `compact` exchange.
    pub fn has_evaluated(&self) -> bool {
        self.evaluated
    }

    fn note(&mut self, direction: usize, message: &[u8]) {
        self.bar.inc(1);
        self.evaluated |= Kind::of(message) == Some(Kind::Evaluated);
        let encoder = &mut self.encoders[direction];
        if matches!(Kind::of(message), Some(Kind::Prepare | Kind::OtKey | Kind::OtCiphertext)) {
            self.preparing += encoder.encode(message).map_or(0, <[u8]>::len) as u64;
        } else {
            // Only its number matters.
            let _ = encoder.encode(&[0]);
        }
    }
}

impl Transport for Watched {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.connection.send(message).inspect(|()| self.note(0, message))
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        let received = self.connection.receive();
        self.failure = match received.as_deref() {
            Ok(&[kind, code, ..]) if kind == Kind::Refusal as u8 => {
                Some(velu_core::Error::from_refusal(code).to_string())
            }
            other => other.err().map(ToString::to_string),
        };
        received.inspect(|message| self.note(1, message))
    }
}
