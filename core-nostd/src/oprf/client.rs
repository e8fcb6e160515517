//! The client, by whichever evaluator it is given.

#[cfg(any(feature = "opus", feature = "ot"))]
use core::ops::ControlFlow;

use velu_asm::ct::Mask;

#[cfg(feature = "ot")]
use super::nr_ot::client::Transfers;
#[cfg(feature = "opus")]
use super::opus::client::{Blinds, Rounds};
use super::start::{Evaluator, Start};
use super::unblinding::{self, Unblinding};
use crate::csidh::{Action, Allowance, Validation};
use crate::prf::{Input, Value};
use crate::wire::{Kind, Reader};
use crate::{Context, Error, Outbox, Party, Step};

/// The client's side of one evaluation.
pub struct Client {
    input: Input,
    state: State,
}

/// Without an evaluator no client can be made. Saying so at each step keeps the action, and the
/// `default` suite, out of the image.
pub(crate) const HAS_EVALUATOR: bool = cfg!(any(feature = "opus", feature = "ot"));

#[cfg_attr(
    not(any(feature = "opus", feature = "ot")),
    expect(dead_code, reason = "there is no evaluator")
)]
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
enum State {
    SendStart(Start),
    #[cfg(feature = "opus")]
    Opus(Rounds),
    #[cfg(feature = "ot")]
    Ot(Transfers<crate::ot::ml_kem::Receiver>),
    ExpectFinalCurve(Unblinding),
    Validate(Unblinding, Validation),
    /// With whether the exchange was intact.
    Unblind(Action, Mask),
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

    /// Sends the first message.
    #[inline(never)]
    fn start(&mut self, start: Start, outbox: &mut Outbox, _cx: &mut Context) -> Result<(), Error> {
        start.write(outbox);
        self.state = match start.evaluator {
            #[cfg(feature = "opus")]
            Evaluator::Opus(window) => State::Opus(Rounds::new(window, Blinds::Short)),
            #[cfg(feature = "ot")]
            Evaluator::Ot => State::Ot(Transfers::new(&start, _cx)?),
            #[cfg(not(feature = "opus"))]
            Evaluator::Opus(_) => State::Over,
            #[cfg(not(feature = "ot"))]
            Evaluator::Ot => State::Over,
        };
        Ok(())
    }

    /// Ends the final curve's validation, if that is under way, and begins to unblind it.
    #[inline(never)]
    fn accept_final_curve(&mut self) -> Result<(), Error> {
        if let State::Validate(Unblinding { element, intact }, validation) = &mut self.state {
            self.state = State::Unblind(element.begin_action(&validation.finish()?), *intact);
        }
        Ok(())
    }

    /// Ends the evaluation, if it has its final curve.
    pub(crate) fn take_value(&mut self, cx: &mut Context) -> Option<Value> {
        let State::Unblind(action, intact) = &mut self.state else { return None };
        let value = HAS_EVALUATOR.then(|| unblinding::value(&self.input, action, *intact, cx));
        self.end();
        value
    }

    fn step(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value>, Error> {
        Ok(match &mut self.state {
            &mut State::SendStart(start) => self.start(start, outbox, cx).map(|()| Step::Send)?,
            #[cfg(feature = "opus")]
            State::Opus(rounds) => match rounds.next(&self.input, outbox, cx) {
                ControlFlow::Continue(step) => step,
                ControlFlow::Break(()) => {
                    self.state = State::ExpectFinalCurve(rounds.unblinding.clone());
                    Step::Send
                }
            },
            #[cfg(feature = "ot")]
            State::Ot(transfers) => match transfers.next(&self.input, outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => step,
                ControlFlow::Break(unblinding) => {
                    self.state = State::ExpectFinalCurve(unblinding);
                    Step::Receive
                }
            },
            State::ExpectFinalCurve(_) => Step::Receive,
            State::Validate(..) | State::Unblind(..) if HAS_EVALUATOR => {
                self.accept_final_curve()?;
                Step::Done(self.take_value(cx).ok_or(Error::OutOfTurn)?)
            }
            State::Validate(..) | State::Unblind(..) | State::Over => return Err(Error::OutOfTurn),
        })
    }

    fn take(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match &mut self.state {
            #[cfg(feature = "opus")]
            State::Opus(rounds) => rounds.receive(&self.input, message),
            #[cfg(feature = "ot")]
            State::Ot(transfers) => transfers.receive(&self.input, message, cx),
            State::ExpectFinalCurve(unblinding) if HAS_EVALUATOR => {
                let validation = Validation::new(Reader::open(message, Kind::FinalCurve)?.last()?);
                self.state = State::Validate(unblinding.clone(), validation);
                if cx.sliced { Ok(()) } else { self.accept_final_curve() }
            }
            _ => Err(Error::OutOfTurn),
        }
    }

    #[inline(never)]
    fn end(&mut self) {
        self.state = State::Over;
    }
}

impl Party for Client {
    type Output = Value;

    #[inline(never)]
    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value>, Error> {
        self.step(outbox, cx).inspect_err(|_| self.end())
    }

    #[inline(never)]
    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.take(message, cx).inspect_err(|_| self.end())?;
        cx.report_progress();
        Ok(())
    }

    #[inline(never)]
    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        let allowance = &mut Allowance::slice();
        Ok(match &mut self.state {
            #[cfg(feature = "opus")]
            State::Opus(rounds) => rounds.advance(allowance, cx),
            State::Validate(_, validation) if HAS_EVALUATOR => {
                if !validation.advance(allowance) {
                    self.accept_final_curve().inspect_err(|_| self.end())?;
                }
                true
            }
            State::Unblind(action, _) if HAS_EVALUATOR => action.advance(allowance, cx),
            _ => false,
        })
    }
}
