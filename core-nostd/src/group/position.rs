//! Who is in a group, and where one party stands.

use crate::opaque::limits::check_name;
use crate::opaque::transcript::Transcript;
use crate::wire::Compose;
use crate::wire::Reader;
use crate::{Error, GroupFault, Outbox};

/// The most parties in a group. The i-th of them computes i + 1 actions.
pub const MAX_PARTIES: usize = 1024;

/// The version of the protocol.
const VERSION: u8 = 1;

/// A roster, and one party's place on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The hash of the parties' names, in order.
    pub(super) roster: [u8; 32],
    pub(super) parties: u16,
    /// How many parties stand before this one.
    pub(super) index: u16,
}

impl Position {
    /// The position of `name`. Every party must give the same names in the same order.
    pub fn new(roster: &[&str], name: &str) -> Result<Self, Error> {
        let is_fine = |(i, name): (usize, &&str)| {
            check_name(name.as_bytes()).is_ok() && !roster[..i].contains(name)
        };
        if !(2..=MAX_PARTIES).contains(&roster.len()) || !roster.iter().enumerate().all(is_fine) {
            return Err(GroupFault::Roster.into());
        }
        let position = roster.iter().position(|&other| other == name);
        let mut names = Transcript::default();
        roster.iter().for_each(|name| names.add(name.as_bytes()));
        Ok(Self {
            roster: names.hash(),
            parties: roster.len() as u16,
            index: position.ok_or(GroupFault::NotOnRoster)? as u16,
        })
    }

    /// How many parties stand before this one.
    pub fn index(&self) -> usize {
        self.index.into()
    }

    /// Another name for [`index`](Self::index).
    pub fn position(&self) -> usize {
        self.index()
    }

    /// Whether this party begins the upflow.
    pub fn is_first(&self) -> bool {
        self.index == 0
    }

    /// Whether this party ends the upflow, and begins the broadcast.
    pub fn is_last(&self) -> bool {
        self.index + 1 == self.parties
    }

    /// How many frames this party receives from the one before it: a header, and the log so far.
    pub fn upflow_frames(&self) -> usize {
        let authors = self.index();
        if authors == 0 { 0 } else { 1 + authors * (authors + 1) / 2 }
    }

    pub(crate) fn write(&self, outbox: &mut Outbox) {
        outbox.put(&[VERSION]).put_u16(self.parties.into()).put_u16(self.index());
        outbox.put(&self.roster);
    }

    pub(crate) fn read(mut reader: Reader) -> Result<Self, Error> {
        if reader.u8()? != VERSION {
            return Err(Error::Unsupported("version of the group protocol"));
        }
        let (parties, position) = (reader.u16()?, reader.u16()?);
        if !(2..=MAX_PARTIES).contains(&parties) || position >= parties {
            return Err(GroupFault::Roster.into());
        }
        Ok(Self { roster: *reader.last()?, parties: parties as u16, index: position as u16 })
    }
}
