//! The client's isogeny OPRF in the `hybrid` suite. It starts before its input is known.

#![cfg_attr(
    not(all(feature = "hybrid", feature = "ot")),
    allow(unused, reason = "each feature adds states, and `compact` alone has none")
)]

use core::ops::ControlFlow;

use super::request::Method;
use crate::oprf::{self, Evaluator};
#[cfg(all(feature = "hybrid", feature = "ot"))]
use crate::oprf::{nr_ot::client::Transfers, start::Start};
#[cfg(all(feature = "hybrid", feature = "ot"))]
use crate::ot::{feistel, limits::CHOICE_BITS};
use crate::prf::{Input, Length, Value};
use crate::{Context, Error, Outbox, Party, Step};

/// How many OTs an evaluation takes.
#[cfg(all(feature = "hybrid", feature = "ot"))]
pub const TRANSFERS: usize = Length::HYBRID.bits() / CHOICE_BITS;

/// Begins to prepare the OTs of one evaluation.
#[cfg(all(feature = "hybrid", feature = "ot"))]
pub fn prepare(
    session: [u8; 32],
    cx: &mut Context,
) -> Result<feistel::Preparation<TRANSFERS>, Error> {
    let start = Start { evaluator: Evaluator::Ot, length: Length::HYBRID, session };
    feistel::Preparation::new(start.batch(CHOICE_BITS), cx)
}

/// Whoever drives it drops it after an error.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub enum Evaluation {
    /// The `compact` suite's, which is none.
    Absent,
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    Prepare(feistel::Preparation<TRANSFERS>),
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    Prepared(feistel::Pads<TRANSFERS>),
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    Transfer(Input, Transfers<feistel::Receiver<TRANSFERS>>),
    #[cfg(all(feature = "hybrid", feature = "opus"))]
    Opus(oprf::Window),
    #[cfg(feature = "hybrid")]
    Evaluate(oprf::Client),
}

impl Evaluation {
    /// Fails if this build lacks the evaluator.
    pub fn new(evaluator: Evaluator, session: [u8; 32], cx: &mut Context) -> Result<Self, Error> {
        #[cfg(all(feature = "hybrid", feature = "opus"))]
        if let Evaluator::Opus(window) = evaluator {
            return Ok(Self::Opus(window));
        }
        #[cfg(all(feature = "hybrid", feature = "ot"))]
        if evaluator == Evaluator::Ot {
            return prepare(session, cx).map(Self::Prepare);
        }
        Err(Error::Unsupported("OPRF evaluator"))
    }

    /// What a request says of it, before its first step.
    pub fn method(&self) -> Option<Method> {
        match self {
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepare(_) => Some(Method::Fresh(Evaluator::Ot)),
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepared(_) | Self::Transfer(..) => Some(Method::Prepared),
            #[cfg(all(feature = "hybrid", feature = "opus"))]
            Self::Opus(window) => Some(Method::Fresh(Evaluator::Opus(*window))),
            #[cfg(feature = "hybrid")]
            Self::Evaluate(_) => None,
            Self::Absent => None,
        }
    }

    /// Whether the next message from the server belongs to the OTs' preparation.
    pub fn is_preparing(&self) -> bool {
        self.method() == Some(Method::Fresh(Evaluator::Ot))
    }

    /// Gives it its input, once it has nothing left to prepare.
    #[inline(never)]
    pub fn begin(&mut self, input: Input) {
        *self = match core::mem::replace(self, Self::Absent) {
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepared(pads) => {
                Self::Transfer(input, Transfers::over(feistel::Receiver::prepared(pads)))
            }
            #[cfg(all(feature = "hybrid", feature = "opus"))]
            Self::Opus(window) => {
                Self::Evaluate(oprf::Client::opus_with_uniform_blinds(input, window))
            }
            #[allow(clippy::wildcard_enum_match_arm, reason = "these are states, not suites")]
            other => other,
        };
    }
}

impl Party for Evaluation {
    /// `None` while it has no input, and always in the `compact` suite.
    type Output = Option<Value>;

    #[inline(never)]
    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Self::Output>, Error> {
        match self {
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepare(preparation) => Ok(preparation.next(outbox, cx)?.map(|pads| {
                *self = Self::Prepared(pads);
                None
            })),
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Transfer(input, transfers) => {
                match transfers.next(input, outbox, cx)?.into_flow() {
                    ControlFlow::Continue(step) => Ok(step),
                    ControlFlow::Break(unblinding) => {
                        *self = Self::Evaluate(oprf::Client::unblinding(input.clone(), unblinding));
                        Ok(Step::Receive)
                    }
                }
            }
            #[cfg(feature = "hybrid")]
            Self::Evaluate(oprf) => Ok(oprf.next(outbox, cx)?.map(Some)),
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepared(_) => Ok(Step::Done(None)),
            #[cfg(all(feature = "hybrid", feature = "opus"))]
            Self::Opus(_) => Ok(Step::Done(None)),
            Self::Absent => Ok(Step::Done(None)),
        }
    }

    #[inline(never)]
    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match self {
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepare(preparation) => preparation.receive(message, cx),
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Transfer(input, transfers) => transfers.receive(input, message, cx),
            #[cfg(feature = "hybrid")]
            Self::Evaluate(oprf) => oprf.receive(message, cx),
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepared(_) => Err(Error::OutOfTurn),
            #[cfg(all(feature = "hybrid", feature = "opus"))]
            Self::Opus(_) => Err(Error::OutOfTurn),
            Self::Absent => Err(Error::OutOfTurn),
        }
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        #[cfg(feature = "hybrid")]
        if let Self::Evaluate(oprf) = self {
            return oprf.work(cx);
        }
        Ok(false)
    }
}
