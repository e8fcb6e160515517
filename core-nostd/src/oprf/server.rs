//! The server, with or without OPAQUE around it.

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::nr_ot::server::Transfers;
use super::nr_ot::stock::Stock;
use super::opus::server::Rounds;
use super::start::{Evaluator, Start};
use crate::csidh::Curve;
use crate::ot::ml_kem::Sender as MlKemSender;
use crate::prf::Key;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Step};

/// The server's side of one evaluation, by whichever evaluator the client asks for.
pub struct Server(State);

enum State {
    ExpectStart(Key, Arc<dyn Stock>),
    Opus(Rounds),
    Ot(Transfers<MlKemSender>),
    Finish,
    Over,
}

impl Server {
    /// NR-OT takes its final curve from `stock`.
    pub fn new(key: Key, stock: impl Stock) -> Self {
        Self::sharing(key, Arc::new(stock))
    }

    pub(crate) fn sharing(key: Key, stock: Arc<dyn Stock>) -> Self {
        Self(State::ExpectStart(key, stock))
    }

    fn finish(curve: &Curve, outbox: &mut Outbox) -> (State, Step<()>) {
        outbox.start(Kind::FinalCurve).put(curve.as_bytes());
        (State::Finish, Step::Send)
    }
}

impl Party for Server {
    type Output = ();

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<()>, Error> {
        let step;
        (self.0, step) = match mem::replace(&mut self.0, State::Over) {
            waiting @ State::ExpectStart(..) => (waiting, Step::Receive),
            State::Opus(mut rounds) => match rounds.next(outbox, cx).into_flow() {
                ControlFlow::Continue(step) => (State::Opus(rounds), step),
                ControlFlow::Break(curve) => Self::finish(&curve, outbox),
            },
            State::Ot(mut transfers) => match transfers.next(outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => (State::Ot(transfers), step),
                ControlFlow::Break(curve) => Self::finish(&curve, outbox),
            },
            State::Finish => (State::Over, Step::Done(())),
            State::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0 = match mem::replace(&mut self.0, State::Over) {
            State::ExpectStart(key, stock) => {
                let start = Start::read(message)?;
                if start.length != key.length() {
                    return Err(Error::InputLength);
                }
                match start.evaluator {
                    Evaluator::Opus(window) => State::Opus(Rounds::new(&key, window)),
                    Evaluator::Ot => State::Ot(Transfers::new(
                        key.collect_parts().iter().map(Into::into).collect(),
                        &start,
                        stock,
                        cx,
                    )?),
                }
            }
            State::Opus(rounds) => State::Opus(rounds.receive(message)?),
            State::Ot(transfers) => State::Ot(transfers.receive(message, cx)?),
            State::Finish | State::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
