//! One party's two connections as a single transport, which knows the way of each message.

use velu_core::group::Position;
use velu_core::wire::Kind;

use super::neighbour::Neighbour;
use crate::link::Transport;
use crate::{Error, Result};

pub(super) struct Line {
    pub previous: Option<Neighbour>,
    pub next: Option<Neighbour>,
    name: String,
    position: Position,
    received: usize,
    broadcasting: bool,
    /// The last party's broadcast, which waits for the end of the upflow. Until then the party
    /// before it is still writing, and would not read.
    held: Vec<Vec<u8>>,
    /// A failure of the line itself, or one that another party has reported.
    failure: Option<String>,
}

impl Line {
    pub fn new(position: Position, name: &str) -> Self {
        Self {
            previous: None,
            next: None,
            name: name.to_owned(),
            position,
            received: 0,
            broadcasting: false,
            held: Vec::new(),
            failure: None,
        }
    }

    pub fn fail(&mut self, failure: String) -> Error {
        Error::Io(self.failure.insert(failure).clone())
    }

    /// Runs `action` on the neighbour before or after this party.
    fn with<T>(
        &mut self,
        previous: bool,
        action: impl FnOnce(&mut Neighbour) -> Result<T, String>,
    ) -> Result<T> {
        let neighbour = if previous { &mut self.previous } else { &mut self.next };
        let outcome = action(neighbour.as_mut().ok_or(velu_core::Error::OutOfTurn)?);
        outcome.map_err(|failure| self.fail(failure))
    }

    /// Ends this party's part, in a way that tells both neighbours whether it has a key.
    pub fn close<T>(mut self, outcome: Result<T>) -> Result<T> {
        let error = match outcome.and_then(|result| self.flush().map(|()| result)) {
            Ok(result) => return Ok(result),
            Err(error) => error,
        };
        let from_previous = self.received <= self.position.upflow_frames();
        let sender = if from_previous { &self.previous } else { &self.next };
        let failure = self.failure.unwrap_or_else(|| match sender {
            Some(sender) if self.received > 0 => {
                format!("{} failed on a message from {}: {error}", self.name, sender.name)
            }
            _ => format!("{} failed: {error}", self.name),
        });
        let mut neighbours: Vec<_> = [self.previous, self.next].into_iter().flatten().collect();
        neighbours.iter_mut().for_each(|neighbour| neighbour.report(&failure));
        neighbours.into_iter().for_each(Neighbour::drain);
        Err(Error::io("the group has no key", failure))
    }

    fn flush(&mut self) -> Result<()> {
        if self.position.is_first() {
            return Ok(());
        }
        let held = std::mem::take(&mut self.held);
        self.with(true, |previous| {
            held.iter().try_for_each(|message| previous.send(message))?;
            previous.await_close()
        })
    }
}

impl Transport for Line {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.broadcasting |= Kind::of(message) == Some(Kind::GroupBroadcast);
        if self.position.is_last() {
            self.held.push(message.to_vec());
            return Ok(());
        }
        self.with(self.broadcasting, |neighbour| neighbour.send(message))
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let message =
            self.with(self.received < self.position.upflow_frames(), Neighbour::receive)?;
        self.received += 1;
        Ok(message)
    }
}
