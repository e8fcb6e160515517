//! The server, with or without OPAQUE around it.

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::nr_ot::server::Transfers;
use super::nr_ot::stock::Stock;
use super::opus::server::Rounds;
use super::start::{Evaluator, Start, Window};
use crate::csidh::{Curve, Element};
use crate::ot::feistel;
use crate::ot::ml_kem::Sender as MlKemSender;
use crate::prf::Key;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Step};

/// The server's side of one evaluation, by whichever evaluator the client asks for.
pub struct Server(State);

enum State {
    ExpectStart { key: Key, stock: Arc<dyn Stock>, offered: Vec<Evaluator> },
    Opus(Rounds),
    Ot(Transfers<MlKemSender>),
    Prepared(Transfers<feistel::Sender>),
    Finish,
    Over,
}

impl Server {
    /// NR-OT takes its final curve from `stock`.
    pub fn new(key: Key, stock: impl Stock) -> Self {
        Self::sharing(key, Arc::new(stock))
    }

    pub(crate) fn sharing(key: Key, stock: Arc<dyn Stock>) -> Self {
        Self(State::ExpectStart { key, stock, offered: Evaluator::ALL.into() })
    }

    /// Refuses every evaluator but these. Without this a key answers all of them, and so is only as
    /// safe as the weakest.
    #[must_use]
    pub fn offering(mut self, evaluators: &[Evaluator]) -> Self {
        if let State::ExpectStart { offered, .. } = &mut self.0 {
            *offered = evaluators.into();
        }
        self
    }

    /// OPUS from its first round, where an earlier message has chosen it.
    pub(crate) fn opus(key: &Key, window: Window) -> Self {
        Self(State::Opus(Rounds::new(key, window)))
    }

    /// NR-OT from the client's choices, over OTs that are prepared.
    pub(crate) fn prepared(
        key: &Key,
        sender: feistel::Sender,
        stock: Arc<dyn Stock>,
        cx: &mut Context,
    ) -> Self {
        Self(State::Prepared(Transfers::prepared(elements(key), sender, stock, cx)))
    }

    fn finish(curve: &Curve, outbox: &mut Outbox) -> (State, Step<()>) {
        outbox.start(Kind::FinalCurve).put(curve.as_bytes());
        (State::Finish, Step::Send)
    }
}

fn elements(key: &Key) -> Vec<Element> {
    key.collect_parts().iter().map(Into::into).collect()
}

impl Party for Server {
    type Output = ();

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<()>, Error> {
        let step;
        (self.0, step) = match mem::replace(&mut self.0, State::Over) {
            waiting @ State::ExpectStart { .. } => (waiting, Step::Receive),
            State::Opus(mut rounds) => match rounds.next(outbox, cx).into_flow() {
                ControlFlow::Continue(step) => (State::Opus(rounds), step),
                ControlFlow::Break(curve) => Self::finish(&curve, outbox),
            },
            State::Ot(mut transfers) => match transfers.next(outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => (State::Ot(transfers), step),
                ControlFlow::Break(curve) => Self::finish(&curve, outbox),
            },
            State::Prepared(mut transfers) => match transfers.next(outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => (State::Prepared(transfers), step),
                ControlFlow::Break(curve) => Self::finish(&curve, outbox),
            },
            State::Finish => (State::Over, Step::Done(())),
            State::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0 = match mem::replace(&mut self.0, State::Over) {
            State::ExpectStart { key, stock, offered } => {
                let start = Start::read(message)?;
                start.evaluator.check_offered(&offered)?;
                if start.length != key.length() {
                    return Err(Error::InputLength);
                }
                match start.evaluator {
                    Evaluator::Opus(window) => State::Opus(Rounds::new(&key, window)),
                    Evaluator::Ot => State::Ot(Transfers::new(elements(&key), &start, stock, cx)?),
                }
            }
            State::Opus(rounds) => State::Opus(rounds.receive(message)?),
            State::Ot(transfers) => State::Ot(transfers.receive(message, cx)?),
            State::Prepared(transfers) => State::Prepared(transfers.receive(message, cx)?),
            State::Finish | State::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
