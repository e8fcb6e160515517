//! One party's turns, at any size of CSIDH.

use velu_asm::Array;

use super::Position;
use super::log::Slot;
use crate::csidh::validation::Validation;
use crate::csidh::{
    Allowance, Bytes, Csidh512, Dimensions, Key, Parameters, Supersingular, Walking,
};
use crate::dh::SharedSecret;
use crate::hash::Xof;
use crate::opaque::transcript::Transcript;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, GroupFault, Outbox, Step};

/// At a larger size, a header begins with this byte and the size's code. At 512 bits it begins with
/// its position, whose first byte is 1.
const LARGER: u8 = 2;

pub(crate) struct Rounds<P: Parameters> {
    position: Position,
    key: Key<P>,
    flow: Flow,
    turn: Turn,
    /// The last entry that arrived, to be passed on.
    latest: Bytes<P>,
    /// The end of the last strand that arrived, which this party's next entry is made from.
    strand_end: P::Curve,
    /// The end of this party's strand of the broadcast, from which it computes the secret.
    own: Option<P::Curve>,
    /// The action of the coming turn, if it has been begun.
    action: Option<Walking<P>>,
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

impl<P: Parameters> Rounds<P> {
    pub fn new(position: Position, cx: &mut Context) -> Self {
        Self {
            position,
            key: Key::random(cx),
            flow: Flow::Up,
            turn: if position.is_first() { Turn::SendHeader } else { Turn::AwaitHeader },
            latest: Array::splat(0),
            strand_end: P::Curve::BASE,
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

    fn write_entry(&mut self, slot: Slot, curve: &Bytes<P>, outbox: &mut Outbox) -> Turn {
        outbox.start(Kind::GroupEntry).put(&slot.to_bytes()).put(curve.as_ref());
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
        let mut reader = Reader::open(message, kind)?;
        let is_larger = message.get(1) == Some(&LARGER);
        if P::CODE != if is_larger { reader.array::<2>()?[1] } else { Csidh512::CODE } {
            return Err(GroupFault::OtherPrime.into());
        }
        match Position::read(reader)? {
            position if position == Position { index: sender, ..self.position } => Ok(()),
            position if position.roster == self.position.roster => {
                Err(GroupFault::OutOfOrder.into())
            }
            _ => Err(GroupFault::OtherRoster.into()),
        }
    }

    fn read_entry(&mut self, slot: Slot, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let mut reader = Reader::open(message, Kind::GroupEntry)?;
        if *reader.array()? != slot.to_bytes() {
            return Err(GroupFault::OutOfOrder.into());
        }
        self.latest = *reader.last_array()?;
        // Each strand's end is checked before it is passed on, so that the right party is blamed,
        // and by everyone, so that a bad curve in the broadcast leaves nobody with a key.
        let authors =
            if self.flow == Flow::Up { self.position.index } else { self.position.parties };
        if slot.ends_strand(authors) {
            self.strand_end = Validation::<P>::new(&self.latest).finish_with_progress(cx)?;
            if self.is_broadcasting() && slot.strand == self.position.index {
                self.own = Some(self.strand_end.clone());
            }
        }
        Ok(())
    }

    /// Ends the action on this curve, whether or not it has been begun.
    fn act(&mut self, curve: &P::Curve, cx: &mut Context) -> P::Curve {
        let result = begun(&mut self.action, &self.key, curve).finish(cx);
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
        Ok(SharedSecret(hashes.and(curve.coefficient().as_ref()).finish()))
    }

    pub fn next(
        &mut self,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<SharedSecret>, Error> {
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
                    let size: &[u8] =
                        if P::CODE == Csidh512::CODE { &[] } else { &[LARGER, P::CODE] };
                    self.position.write(outbox.start(kind).put(size));
                    self.turn_at(Some(Slot::first(self.authors())))
                }
                Turn::Forward(slot) => self.write_entry(slot, &{ self.latest }, outbox),
                Turn::Extend(slot) => {
                    let curve = self.act(&self.strand_end.clone(), cx);
                    self.write_entry(slot, curve.coefficient(), outbox)
                }
                Turn::Finish => return self.finish(cx).map(Step::Done),
                Turn::Over => return Err(Error::OutOfTurn),
            };
            if has_listener {
                return Ok(Step::Send);
            }
        }
    }

    #[inline(never)]
    pub fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.turn = match core::mem::replace(&mut self.turn, Turn::Over) {
            Turn::AwaitHeader => self.read_header(message).map(|()| Turn::SendHeader)?,
            Turn::Await(slot) => {
                self.read_entry(slot, message, cx).map(|()| Turn::Forward(slot))?
            }
            _ => return Err(Error::OutOfTurn),
        };
        Ok(())
    }

    pub fn work(&mut self, cx: &mut Context) -> bool {
        let curve = match (self.turn, &self.own) {
            (Turn::Extend(_), _) => &self.strand_end,
            (Turn::Finish, Some(own)) => own,
            // The first party forwards nothing, and so goes from the last entry straight to the end.
            (Turn::Forward(_), Some(own)) if self.position.is_first() => own,
            _ => return false,
        };
        begun(&mut self.action, &self.key, curve).advance(&mut Allowance::slice_at(P::CODE), cx)
    }
}

/// It is never inlined, so that the copy which it makes takes no stack from the action.
#[inline(never)]
fn begun<'a, P: Parameters>(
    action: &'a mut Option<Walking<P>>,
    key: &Key<P>,
    curve: &P::Curve,
) -> &'a mut Walking<P> {
    action.get_or_insert_with(|| key.begin_action(curve))
}
