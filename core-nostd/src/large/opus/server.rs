//! The server.

use std::mem;

use super::blinds::Blinds;
use super::messages::Terms;
use crate::csidh::validation::Validation;
use crate::large::prf::Key;
use crate::large::{Curve, Size};
use crate::oprf::opus::server::subset_actions;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Step};

/// The server's side of one evaluation, at whichever window the client asks for.
pub struct Server<S: Size> {
    key: Key<S>,
    state: State<S>,
}

enum State<S: Size> {
    ExpectStart,
    ExpectCurve(Rounds),
    Answer(Rounds, Curve<S>),
    /// The round's table, and how many of its parts have been sent.
    SendTable(Rounds, Vec<Curve<S>>, usize),
    Finish,
    Over,
}

struct Rounds {
    terms: Terms,
    blinds: Blinds,
    round: usize,
}

impl<S: Size> Server<S> {
    /// Waits for the client's first message.
    pub fn new(key: Key<S>) -> Self {
        Self { key, state: State::ExpectStart }
    }

    /// The blinded curve under every subset of the round's keys.
    fn table(&self, rounds: &mut Rounds, curve: &Curve<S>, cx: &mut Context) -> Vec<Curve<S>> {
        let width = rounds.terms.window.bits();
        let keys = (1..=width).map(|i| self.key.part(rounds.round * width + i).0);
        subset_actions(rounds.blinds.push::<S>().act(curve, cx), keys, cx)
    }

    /// E_s: the client's last curve under k0, and without this side's blinds.
    fn final_curve(&self, mut blinds: Blinds, curve: &Curve<S>, cx: &mut Context) -> Curve<S> {
        let first = self.key.part(0).act(curve, cx);
        std::iter::from_fn(|| blinds.pop_inverse::<S>())
            .fold(first, |curve, key| key.act(&curve, cx))
    }
}

impl Rounds {
    /// Sends a part of the table, and gives the state after it.
    fn send<S: Size>(self, table: Vec<Curve<S>>, part: usize, outbox: &mut Outbox) -> State<S> {
        let (parts, entries) = self.terms.table::<S>();
        outbox.start(Kind::OpusTable).put_u16(self.round * parts + part);
        for entry in &table[part * entries..][..entries] {
            outbox.put(entry.as_bytes());
        }
        if part + 1 < parts {
            return State::SendTable(self, table, part + 1);
        }
        State::ExpectCurve(Self { round: self.round + 1, ..self })
    }
}

impl<S: Size> Party for Server<S> {
    type Output = ();

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<()>, Error> {
        let step;
        (self.state, step) = match mem::replace(&mut self.state, State::Over) {
            waiting @ (State::ExpectStart | State::ExpectCurve(_)) => (waiting, Step::Receive),
            State::Answer(rounds, curve) if rounds.round == rounds.terms.rounds() => {
                let curve = self.final_curve(rounds.blinds, &curve, cx);
                outbox.start(Kind::FinalCurve).put(curve.as_bytes());
                (State::Finish, Step::Send)
            }
            State::Answer(mut rounds, curve) => {
                let table = self.table(&mut rounds, &curve, cx);
                (rounds.send(table, 0, outbox), Step::Send)
            }
            State::SendTable(rounds, table, part) => (rounds.send(table, part, outbox), Step::Send),
            State::Finish => (State::Over, Step::Done(())),
            State::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Over) {
            State::ExpectStart => {
                let terms = Terms::read::<S>(message)?;
                if terms.length != self.key.length() {
                    return Err(Error::InputLength);
                }
                State::ExpectCurve(Rounds { terms, blinds: Blinds::new(cx), round: 0 })
            }
            State::ExpectCurve(rounds) => {
                let reader = Reader::open_numbered(message, Kind::OpusCurve, rounds.round)?;
                State::Answer(rounds, Validation::<S>::new(reader.last_array()?).finish()?)
            }
            _ => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
