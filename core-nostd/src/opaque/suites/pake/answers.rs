//! A host's answers to both OPRFs, which are the same in a registration and in a login.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::account::AccountKeys;
use super::handshake::Evaluated;
use super::request::{Method, Request};
use crate::opaque::Suite;
use crate::oprf::start::Start;
use crate::oprf::{self, Evaluator, Stock};
use crate::ot::{Sender as _, feistel};
use crate::prf::{Key, Length};
use crate::{Context, Error, Outbox, Party, Refusal, Step};

/// The server's side of the OTs, up to the client's choices.
pub struct Preparation(Option<feistel::Sender>);

impl Preparation {
    pub fn new(length: Length, session: &[u8; 32], cx: &mut Context) -> Result<Self, Error> {
        let start = Start { evaluator: Evaluator::Ot, length, session: *session };
        Ok(Self(Some(feistel::Sender::new(start.batch(feistel::Sender::CHOICE_BITS), cx)?)))
    }
}

impl Party for Preparation {
    type Output = feistel::Sender;

    fn next(&mut self, outbox: &mut Outbox, _: &mut Context) -> Result<Step<Self::Output>, Error> {
        match self.0.as_mut().ok_or(Error::OutOfTurn)?.prepare(outbox)?.into_flow() {
            ControlFlow::Continue(step) => Ok(step),
            ControlFlow::Break(()) => self.0.take().map(Step::Done).ok_or(Error::OutOfTurn),
        }
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0.as_mut().ok_or(Error::OutOfTurn)?.take_request(message, cx)
    }
}

/// Prepares the OTs if they are still to come, sends the evaluated element, and then serves the
/// isogeny OPRF if the suite has it.
pub struct Answers {
    element: [u8; 32],
    stock: Arc<dyn Stock>,
    stage: Stage,
}

enum Stage {
    Prepare(Key, Preparation),
    SendElement(Option<oprf::Server>),
    Evaluate(Option<oprf::Server>),
    Over,
}

impl Answers {
    /// `prepared` are the connection's OTs, which the request must count on exactly if there are any.
    pub fn new(
        (suite, keys): (Suite, &AccountKeys),
        request: &Request,
        prepared: Option<feistel::Sender>,
        stock: Arc<dyn Stock>,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let key = suite.prf_length().map(|length| keys.prf_key(length));
        let stage = match (key.zip(request.method), prepared) {
            (None, None) => Stage::SendElement(None),
            (Some((key, Method::Fresh(Evaluator::Opus(window)))), None) => {
                Stage::SendElement(Some(oprf::Server::opus(&key, window)))
            }
            (Some((key, Method::Fresh(Evaluator::Ot))), None) => {
                let preparation = Preparation::new(key.length(), request.blinded, cx)?;
                Stage::Prepare(key, preparation)
            }
            (Some((key, Method::Prepared)), Some(sender)) => {
                Stage::SendElement(Some(oprf::Server::prepared(&key, sender, stock.clone(), cx)))
            }
            (Some((_, Method::Prepared)), None) | (_, Some(_)) => {
                return Err(Error::Refused(Refusal::NotPrepared));
            }
        };
        Ok(Self { element: keys.evaluate(request.blinded)?, stock, stage })
    }
}

impl Party for Answers {
    type Output = ();

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<()>, Error> {
        if let Stage::Prepare(key, preparation) = &mut self.stage {
            let oprf = match preparation.next(outbox, cx)?.into_flow() {
                ControlFlow::Continue(step) => return Ok(step),
                ControlFlow::Break(sender) => {
                    oprf::Server::prepared(key, sender, self.stock.clone(), cx)
                }
            };
            self.stage = Stage::SendElement(Some(oprf));
        }
        match &mut self.stage {
            Stage::SendElement(oprf) => {
                Evaluated { element: &self.element }.write(outbox);
                self.stage = Stage::Evaluate(oprf.take());
                Ok(Step::Send)
            }
            Stage::Evaluate(Some(oprf)) => oprf.next(outbox, cx),
            Stage::Evaluate(None) => {
                self.stage = Stage::Over;
                Ok(Step::Done(()))
            }
            Stage::Prepare(..) | Stage::Over => Err(Error::OutOfTurn),
        }
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        match &mut self.stage {
            Stage::Prepare(_, preparation) => preparation.receive(message, cx),
            Stage::Evaluate(Some(oprf)) => oprf.receive(message, cx),
            Stage::SendElement(_) | Stage::Evaluate(None) | Stage::Over => Err(Error::OutOfTurn),
        }
    }
}
