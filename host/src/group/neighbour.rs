//! The connection to one neighbour. Its failures are sentences that can be told to every party.

use std::fmt;
use std::io::ErrorKind;
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use velu_core::Outbox;
use velu_core::internal::Compose;
use velu_core::wire::Kind;
use velu_net::internal::{Fault, Framed, printable};

use crate::Error;

/// How long a neighbour has to take in a report of failure, or to give one.
const GRACE: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// When the whole agreement must be over.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    at: Instant,
    timeout: Duration,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self { at: Instant::now() + timeout.min(LONGEST), timeout }
    }

    /// Never zero, which a socket does not take as a timeout.
    pub fn left(self) -> Duration {
        self.at.saturating_duration_since(Instant::now()).max(Duration::from_millis(1))
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "within the timeout of {} s", self.timeout.as_secs_f64())
    }
}

pub(super) struct Neighbour {
    pub name: String,
    framed: Box<Framed<TcpStream>>,
    deadline: Deadline,
}

impl Neighbour {
    pub fn new(name: &str, stream: TcpStream, deadline: Deadline) -> crate::Result<Self> {
        let configured = stream.set_nonblocking(false).and_then(|()| stream.set_nodelay(true));
        configured.map_err(|error| Error::io(format_args!("the link to {name} failed"), error))?;
        Ok(Self { name: name.to_owned(), framed: Framed::new(Box::new(stream)), deadline })
    }

    fn explain(&self, fault: Fault) -> String {
        let name = &self.name;
        match fault {
            Fault::Frame(error) => format!("{name} sent a bad frame: {error}"),
            Fault::TimedOut => format!("nothing more came by way of {name} {}", self.deadline),
            Fault::Closed => format!("{name} dropped out"),
            Fault::Io(error) => format!("the link to {name} failed: {error}"),
        }
    }

    /// The next message, or `None` once the neighbour has closed its end.
    fn read(&mut self, until: Instant) -> Result<Option<Vec<u8>>, String> {
        match self.framed.receive(until) {
            Ok(message) if Kind::of(&message) == Some(Kind::GroupAbort) => {
                Err(printable(&message[1..]))
            }
            Ok(message) => Ok(Some(message)),
            Err(Fault::Closed) => Ok(None),
            Err(fault) => Err(self.explain(fault)),
        }
    }

    pub fn receive(&mut self) -> Result<Vec<u8>, String> {
        self.read(self.deadline.at)?.ok_or_else(|| self.explain(Fault::Closed))
    }

    /// A neighbour is silent while it is being written to, unless it has failed or gone.
    pub fn send(&mut self, message: &[u8]) -> Result<(), String> {
        let stream = &self.framed.stream;
        let peeked = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
        let ready = stream.set_nonblocking(false);
        let ready = ready.and_then(|()| stream.set_write_timeout(Some(self.deadline.left())));
        if !peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            return Err(self.last_words(Fault::Closed));
        }
        let sent = ready.map_err(Fault::from).and_then(|()| self.framed.send(message));
        sent.map_err(|fault| self.last_words(fault))
    }

    fn last_words(&mut self, fault: Fault) -> String {
        match self.read(Instant::now() + GRACE) {
            Ok(None) => self.explain(fault),
            Ok(Some(_)) => format!("{} sent a message that was not due", self.name),
            Err(report) => report,
        }
    }

    /// Waits until the neighbour has closed its end with everything read, which is how it says
    /// that it and all the parties before it have the key.
    pub fn await_close(&mut self) -> Result<(), String> {
        let stream = &self.framed.stream;
        let timed = stream.set_read_timeout(Some(self.deadline.left()));
        match timed.and_then(|()| stream.peek(&mut [0])) {
            Ok(0) if self.read(Instant::now() + GRACE)?.is_none() => Ok(()),
            Ok(_) => Err(self.last_words(Fault::Closed)),
            Err(error) => Err(self.last_words(error.into())),
        }
    }

    /// Says why the agreement has failed, if the neighbour is still there to hear it.
    pub fn report(&mut self, failure: &str) {
        let _ = self.framed.stream.set_write_timeout(Some(GRACE));
        let _ =
            self.framed.send(Outbox::new().start(Kind::GroupAbort).put_text(&failure).message());
        let _ = self.framed.stream.shutdown(Shutdown::Write);
    }

    /// Closing with bytes unread resets the connection, which could lose the report.
    pub fn drain(mut self) {
        let until = Instant::now() + GRACE;
        while self.framed.read(until).is_ok() {}
    }
}
