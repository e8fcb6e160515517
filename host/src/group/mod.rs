//! A [group key agreement](velu_core::group) over TCP. Each party has a connection to the one
//! before it on the roster, and to the one after it.
//!
//! ```
//! use std::net::TcpListener;
//! use std::time::Duration;
//! use velu::group::Place;
//!
//! let (roster, timeout) = (&["alice", "bob"], Duration::from_secs(60));
//! let listener = TcpListener::bind("127.0.0.1:0")?;
//! let address = listener.local_addr()?.to_string();
//! let bob = Place::new(roster, "bob", Some(listener), None, timeout)?;
//! let alice = Place::new(roster, "alice", None, Some(&address), timeout)?;
//!
//! let bob = std::thread::spawn(|| bob.agree());
//! assert_eq!(alice.agree()?.fingerprint(), bob.join().unwrap()?.fingerprint());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod line;
mod neighbour;

use std::io::ErrorKind;
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::thread;
use std::time::Duration;

use line::Line;
use neighbour::{Deadline, Neighbour};
use velu_core::dh::SharedSecret;
use velu_core::group::{Member, Position};
use velu_core::large;

use crate::link::{self, Transport};
use crate::{Error, Result};

/// How long to wait between looks for a neighbour that has not started yet.
const POLL: Duration = Duration::from_millis(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// One party's place in a group, and how it finds its neighbours. They may start in any order.
pub struct Place {
    position: Position,
    roster: Vec<String>,
    listener: Option<TcpListener>,
    next: Vec<SocketAddr>,
    timeout: Duration,
}

impl Place {
    /// Every party but the first needs a `listener` for the one before it, and every party but the
    /// last needs the `HOST:PORT` of the `next`. The `timeout` is for the whole agreement.
    pub fn new(
        roster: &[&str],
        name: &str,
        listener: Option<TcpListener>,
        next: Option<&str>,
        timeout: Duration,
    ) -> Result<Self> {
        let position = Position::new(roster, name)?;
        let mistake =
            match (position.is_first(), listener.is_some(), position.is_last(), next.is_some()) {
                (true, true, ..) => Some("is first on the roster, and so has nobody to listen for"),
                (false, false, ..) => Some("is not first on the roster, and so must listen"),
                (.., true, true) => Some("is last on the roster, and so has no next party"),
                (.., false, false) => {
                    Some("is not last on the roster, and so needs the next's address")
                }
                _ => None,
            };
        if let Some(mistake) = mistake {
            return Err(Error::Io(format!("{name} {mistake}")));
        }
        let resolve = |address: &str| {
            let what = format!("cannot resolve `{address}` as HOST:PORT");
            address.to_socket_addrs().map_err(|error| Error::io(what, error))
        };
        let next = next.map(resolve).transpose()?.into_iter().flatten().collect();
        let roster = roster.iter().map(|&name| name.to_owned()).collect();
        Ok(Self { position, roster, listener, next, timeout })
    }

    /// Takes part. A failure anywhere in the line is passed along it, and named in the error.
    pub fn agree(self) -> Result<SharedSecret> {
        let mut cx = crate::context()?;
        self.relay(|position, line| link::run(&mut Member::new(position, &mut cx), line, &mut cx))
    }

    /// The same over CSIDH-1024 or CSIDH-2048, which every party must then use.
    pub fn agree_at<S: large::Size>(self) -> Result<SharedSecret> {
        let mut cx = crate::context()?;
        self.relay(|position, line| {
            link::run(&mut large::Member::<S>::new(position, &mut cx), line, &mut cx)
        })
    }

    /// The same for a member that runs elsewhere, such as on a device.
    pub(crate) fn relay<T>(
        self,
        member: impl FnOnce(Position, &mut dyn Transport) -> Result<T>,
    ) -> Result<T> {
        let mut line = Line::new(self.position, &self.roster[self.position.index()]);
        let outcome = self.connect(&mut line).and_then(|()| member(self.position, &mut line));
        line.close(outcome)
    }

    fn connect(&self, line: &mut Line) -> Result<()> {
        let (deadline, index) = (Deadline::after(self.timeout), self.position.index());
        let mut obstacle = "it has no address".to_owned();
        loop {
            if let (Some(listener), None) = (&self.listener, &line.previous) {
                let name = &self.roster[index - 1];
                match listener.set_nonblocking(true).and_then(|()| listener.accept()) {
                    Ok((stream, _)) => {
                        line.previous = Some(Neighbour::new(name, stream, deadline)?)
                    }
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    Err(error) => return Err(line.fail(format!("cannot let {name} in: {error}"))),
                }
            }
            for address in &self.next {
                if line.next.is_none() {
                    match TcpStream::connect_timeout(address, deadline.left().min(CONNECT_TIMEOUT))
                    {
                        Ok(stream) => {
                            let name = &self.roster[index + 1];
                            line.next = Some(Neighbour::new(name, stream, deadline)?);
                        }
                        Err(error) => obstacle = format!("{address}: {error}"),
                    }
                }
            }
            let missing = if !self.position.is_last() && line.next.is_none() {
                format!("{} could not be reached {deadline} ({obstacle})", self.roster[index + 1])
            } else if !self.position.is_first() && line.previous.is_none() {
                format!("{} did not connect {deadline}", self.roster[index - 1])
            } else {
                return Ok(());
            };
            if deadline.left() <= POLL {
                return Err(line.fail(missing));
            }
            thread::sleep(POLL);
        }
    }
}
