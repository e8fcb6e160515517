//! The client, by whichever evaluator it is given.

use core::mem;
#[cfg(any(feature = "opus", feature = "ot"))]
use core::ops::ControlFlow;

#[cfg(feature = "ot")]
use super::nr_ot::client::Transfers;
#[cfg(feature = "opus")]
use super::opus::client::{Blinds, Rounds};
use super::start::{Evaluator, Start};
use super::unblinding::Unblinding;
use crate::csidh::Curve;
use crate::prf::{Input, Value};
use crate::wire::{Kind, Reader};
use crate::{Context, Error, Outbox, Party, Step};

/// The client's side of one evaluation.
pub struct Client {
    input: Input,
    state: State,
}

/// Without an evaluator no client can be made. Saying so at each step keeps the action out of the image.
const HAS_EVALUATOR: bool = cfg!(any(feature = "opus", feature = "ot"));

#[cfg_attr(
    not(any(feature = "opus", feature = "ot")),
    expect(dead_code, reason = "there is no evaluator")
)]
enum State {
    SendStart(Start),
    #[cfg(feature = "opus")]
    Opus(Rounds),
    #[cfg(feature = "ot")]
    Ot(Transfers<crate::ot::ml_kem::Receiver>),
    ExpectFinalCurve(Unblinding),
    Unblind(Unblinding, Curve),
    Over,
}

impl Client {
    /// Fails if this build lacks the evaluator.
    pub fn new(input: Input, evaluator: Evaluator, cx: &mut Context) -> Result<Self, Error> {
        let built = match evaluator {
            Evaluator::Ot => cfg!(feature = "ot"),
            Evaluator::Opus(_) => cfg!(feature = "opus"),
        };
        if !built {
            return Err(Error::Unsupported("OPRF evaluator"));
        }
        let start = Start { evaluator, length: input.length(), session: cx.nonce() };
        Ok(Self { input, state: State::SendStart(start) })
    }

    /// OPUS from its first round, where an earlier message has chosen it.
    #[cfg(all(feature = "hybrid", feature = "opus"))]
    pub(crate) fn opus_with_uniform_blinds(input: Input, window: super::Window) -> Self {
        Self { input, state: State::Opus(Rounds::new(window, Blinds::Uniform)) }
    }

    /// The last step alone, after transfers that ran elsewhere.
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    pub(crate) fn unblinding(input: Input, unblinding: Unblinding) -> Self {
        Self { input, state: State::ExpectFinalCurve(unblinding) }
    }
}

impl Party for Client {
    type Output = Value;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value>, Error> {
        let step;
        (self.state, step) = match mem::replace(&mut self.state, State::Over) {
            State::SendStart(start) => {
                start.write(outbox);
                let state = match start.evaluator {
                    #[cfg(feature = "opus")]
                    Evaluator::Opus(window) => State::Opus(Rounds::new(window, Blinds::Short)),
                    #[cfg(feature = "ot")]
                    Evaluator::Ot => State::Ot(Transfers::new(&start, cx)?),
                    #[cfg(not(feature = "opus"))]
                    Evaluator::Opus(_) => State::Over,
                    #[cfg(not(feature = "ot"))]
                    Evaluator::Ot => State::Over,
                };
                (state, Step::Send)
            }
            #[cfg(feature = "opus")]
            State::Opus(mut rounds) => match rounds.next(&self.input, outbox, cx) {
                ControlFlow::Continue(step) => (State::Opus(rounds), step),
                ControlFlow::Break(()) => (State::ExpectFinalCurve(rounds.unblinding), Step::Send),
            },
            #[cfg(feature = "ot")]
            State::Ot(mut transfers) => {
                match transfers.next(&self.input, outbox, cx)?.into_flow() {
                    ControlFlow::Continue(step) => (State::Ot(transfers), step),
                    ControlFlow::Break(unblinding) => {
                        (State::ExpectFinalCurve(unblinding), Step::Receive)
                    }
                }
            }
            waiting @ State::ExpectFinalCurve(_) => (waiting, Step::Receive),
            State::Unblind(unblinding, curve) if HAS_EVALUATOR => {
                (State::Over, Step::Done(unblinding.apply(&self.input, &curve, cx)))
            }
            State::Unblind(..) | State::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Over) {
            #[cfg(feature = "opus")]
            State::Opus(rounds) => State::Opus(rounds.receive(&self.input, message)?),
            #[cfg(feature = "ot")]
            State::Ot(mut transfers) => {
                transfers.receive(&self.input, message, cx)?;
                State::Ot(transfers)
            }
            State::ExpectFinalCurve(unblinding) if HAS_EVALUATOR => State::Unblind(
                unblinding,
                Curve::validate(Reader::open(message, Kind::FinalCurve)?.last()?)?,
            ),
            _ => return Err(Error::OutOfTurn),
        };
        cx.report_progress();
        Ok(())
    }
}
