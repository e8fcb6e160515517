//! Key agreement for a group: GDH.2 (Steiner, Tsudik and Waidner) over CSIDH-512.
//!
//! The parties stand in a line. An upflow passes from the first to the last, and each adds its
//! curves to a log. The last then broadcasts the whole log, which passes back down. That is
//! 2n − 2 messages, each sent as a header and then one frame for every curve, so a party needs the
//! same memory for any n.
//!
//! **Nobody is authenticated.** The key is safe only once all the parties have compared their
//! [fingerprints](SharedSecret::fingerprint). They match only if everyone has the same log, and
//! has found in it just what they sent.
//!
//! The `velu` crate's `group` module runs a [`Member`] over TCP.

mod log;
mod position;
#[cfg(test)]
mod tests;

use log::Slot;
/// Another name for [`Position`].
pub use position::Position as Seat;
pub use position::{MAX_PARTIES, Position};

use crate::csidh::{Action, Allowance, Curve, SecretKey};
use crate::dh::SharedSecret;
use crate::hash::Xof;
use crate::opaque::transcript::Transcript;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, GroupFault, Outbox, Party, Step};

/// One party to a group key agreement.
///
/// Every message is for a neighbour. The party reads the whole upflow from the one before it and
/// the broadcast from the one after it. What it writes goes to the one after it until a
/// [`Kind::GroupBroadcast`], and from then on to the one before.
pub struct Member {
    position: Position,
    key: SecretKey,
    flow: Flow,
    turn: Turn,
    /// The last entry that arrived, to be passed on.
    latest: [u8; Curve::BYTES],
    /// The end of the last strand that arrived, which this party's next entry is made from.
    strand_end: Curve,
    /// The end of this party's strand of the broadcast, from which it computes the secret.
    own: Option<Curve>,
    /// The action of the coming turn, if it has been begun.
    action: Option<Action>,
    /// The hash of the entries in this party's upflow.
    sent: Transcript,
    /// The hash of the broadcast's entries that should repeat those.
    echoed: Transcript,
    /// The hash of the whole broadcast.
    log: Transcript,
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Up,
    Down,
}

#[derive(Clone, Copy)]
enum Turn {
    AwaitHeader,
    SendHeader,
    Await(Slot),
    Forward(Slot),
    Extend(Slot),
    Finish,
    Over,
}

impl Member {
    /// A party with a fresh secret.
    pub fn new(position: Position, cx: &mut Context) -> Self {
        Self {
            position,
            key: SecretKey::random(cx),
            flow: Flow::Up,
            turn: if position.is_first() { Turn::SendHeader } else { Turn::AwaitHeader },
            latest: [0; _],
            strand_end: Curve::BASE,
            own: None,
            action: None,
            sent: Transcript::default(),
            echoed: Transcript::default(),
            log: Transcript::default(),
        }
    }

    /// How many parties have written to the log that this one is sending.
    fn authors(&self) -> u16 {
        if self.flow == Flow::Up { self.position.index + 1 } else { self.position.parties }
    }

    /// Whether what this party sends is the broadcast. The last party's upflow is.
    fn is_broadcasting(&self) -> bool {
        self.flow == Flow::Down || self.position.is_last()
    }

    /// The turn for a slot, or for the end of the log.
    fn turn_at(&mut self, slot: Option<Slot>) -> Turn {
        match slot {
            Some(slot) if self.flow == Flow::Up && slot.author == self.position.index => {
                Turn::Extend(slot)
            }
            Some(slot) => Turn::Await(slot),
            None if self.is_broadcasting() => Turn::Finish,
            None => {
                self.flow = Flow::Down;
                Turn::AwaitHeader
            }
        }
    }

    fn write_entry(&mut self, slot: Slot, curve: &[u8; Curve::BYTES], outbox: &mut Outbox) -> Turn {
        outbox.start(Kind::GroupEntry).put(&slot.to_bytes()).put(curve);
        if self.flow == Flow::Up {
            self.sent.add(outbox.message());
        }
        if self.is_broadcasting() {
            self.log.add(outbox.message());
            if slot.author <= self.position.index {
                self.echoed.add(outbox.message());
            }
        }
        self.turn_at(slot.next(self.authors(), self.position.parties))
    }

    fn read_header(&self, message: &[u8]) -> Result<(), Error> {
        let (kind, sender) = match self.flow {
            Flow::Up => (Kind::GroupUpflow, self.position.index - 1),
            Flow::Down => (Kind::GroupBroadcast, self.position.index + 1),
        };
        match Position::read(Reader::open(message, kind)?)? {
            position if position == Position { index: sender, ..self.position } => Ok(()),
            position if position.roster == self.position.roster => {
                Err(GroupFault::OutOfOrder.into())
            }
            _ => Err(GroupFault::OtherRoster.into()),
        }
    }

    fn read_entry(&mut self, slot: Slot, message: &[u8]) -> Result<(), Error> {
        let mut reader = Reader::open(message, Kind::GroupEntry)?;
        if *reader.array()? != slot.to_bytes() {
            return Err(GroupFault::OutOfOrder.into());
        }
        self.latest = *reader.last()?;
        // Each strand's end is checked before it is passed on, so that the right party is blamed,
        // and by everyone, so that a bad curve in the broadcast leaves nobody with a key.
        let authors =
            if self.flow == Flow::Up { self.position.index } else { self.position.parties };
        if slot.ends_strand(authors) {
            self.strand_end = Curve::validate(&self.latest)?;
            if self.is_broadcasting() && slot.strand == self.position.index {
                self.own = Some(self.strand_end.clone());
            }
        }
        Ok(())
    }

    /// Ends the action on this curve, whether or not it has been begun.
    fn act(&mut self, curve: &Curve, cx: &mut Context) -> Curve {
        let result = self.action.get_or_insert_with(|| self.key.begin_action(curve)).finish(cx).0;
        self.action = None;
        result
    }

    fn finish(&mut self, cx: &mut Context) -> Result<SharedSecret, Error> {
        if self.sent.hash() != self.echoed.hash() {
            return Err(GroupFault::AlteredLog.into());
        }
        let own = self.own.take().ok_or(Error::OutOfTurn)?;
        let curve = self.act(&own, cx);
        let hashes =
            Xof::new("velu group secret 1").and(&self.position.roster).and(&self.log.hash());
        Ok(SharedSecret(hashes.and(curve.as_bytes()).finish()))
    }
}

impl Party for Member {
    type Output = SharedSecret;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<SharedSecret>, Error> {
        loop {
            // The broadcast ends with the first party, which writes it only to hash it.
            let has_listener = !(self.position.is_first() && self.flow == Flow::Down);
            self.turn = match core::mem::replace(&mut self.turn, Turn::Over) {
                turn @ (Turn::AwaitHeader | Turn::Await(_)) => {
                    self.turn = turn;
                    return Ok(Step::Receive);
                }
                Turn::SendHeader => {
                    let broadcast = self.is_broadcasting();
                    let kind = if broadcast { Kind::GroupBroadcast } else { Kind::GroupUpflow };
                    self.position.write(outbox.start(kind));
                    self.turn_at(Some(Slot::first(self.authors())))
                }
                Turn::Forward(slot) => self.write_entry(slot, &{ self.latest }, outbox),
                Turn::Extend(slot) => {
                    let curve = self.act(&self.strand_end.clone(), cx);
                    self.write_entry(slot, curve.as_bytes(), outbox)
                }
                Turn::Finish => return self.finish(cx).map(Step::Done),
                Turn::Over => return Err(Error::OutOfTurn),
            };
            if has_listener {
                return Ok(Step::Send);
            }
        }
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        self.turn = match core::mem::replace(&mut self.turn, Turn::Over) {
            Turn::AwaitHeader => self.read_header(message).map(|()| Turn::SendHeader)?,
            Turn::Await(slot) => self.read_entry(slot, message).map(|()| Turn::Forward(slot))?,
            _ => return Err(Error::OutOfTurn),
        };
        Ok(())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let curve = match (self.turn, &self.own) {
            (Turn::Extend(_), _) => &self.strand_end,
            (Turn::Finish, Some(own)) => own,
            // The first party forwards nothing, and so goes from the last entry straight to the end.
            (Turn::Forward(_), Some(own)) if self.position.is_first() => own,
            _ => return Ok(false),
        };
        let action = self.action.get_or_insert_with(|| self.key.begin_action(curve));
        Ok(action.advance(&mut Allowance::slice(), cx))
    }
}
