//! A host's server of these suites, as an exchange runs it: from the request to the upload or to
//! the session key. The exchange drops it after an error.

use std::ops::ControlFlow;

use super::account::AccountKeys;
use super::answers::Answers;
use super::handshake::public_context;
use super::responder::{Refund, Responder};
use crate::opaque::server::{Accounts, AnswerBudget, Attempt, Record};
use crate::opaque::{Key, Realm, Transcript};
use crate::secret::field;
use crate::{Context, Error, Outbox, Step};

pub struct Server {
    keys: AccountKeys,
    purpose: Purpose,
    stage: Stage,
}

pub enum Purpose {
    Register,
    /// With the account's record, if the name has one in this suite.
    LogIn(Realm, Option<Record>),
}

#[expect(clippy::large_enum_variant, reason = "the server is boxed")]
enum Stage {
    Answer(Answers),
    Handshake(Responder),
}

pub enum End {
    ExpectUpload,
    LoggedIn(Key, Record),
}

impl Server {
    pub fn new(keys: AccountKeys, purpose: Purpose, answers: Answers) -> Box<Self> {
        Box::new(Self { keys, purpose, stage: Stage::Answer(answers) })
    }

    pub fn next(
        &mut self,
        accounts: &mut dyn Accounts,
        transcript: &mut Transcript,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<End>, Error> {
        let responder = match &mut self.stage {
            Stage::Handshake(responder) => responder,
            Stage::Answer(answers) => {
                if let ControlFlow::Continue(step) = transcript.next(answers, outbox, cx)? {
                    return Ok(step);
                }
                let Purpose::LogIn(realm, record) = &self.purpose else {
                    return Ok(Step::Done(End::ExpectUpload));
                };
                let sealed = record.as_ref().map(|record| field(&record.upload, 0));
                let context = public_context(transcript, realm);
                self.stage = Stage::Handshake(Responder::new(&self.keys, sealed, context));
                return Ok(Step::Receive);
            }
        };
        let refund = |refund| match refund {
            Refund::Guess => accounts.refund(),
            Refund::Answer => {
                accounts.answer_budget().into_iter().for_each(AnswerBudget::refund_answer)
            }
        };
        match (responder.next(refund, outbox, cx)?.into_flow(), &self.purpose) {
            (ControlFlow::Continue(step), _) => Ok(step),
            (ControlFlow::Break(key), Purpose::LogIn(_, Some(record))) => {
                Ok(Step::Done(End::LoggedIn(key, record.clone())))
            }
            (ControlFlow::Break(_), Purpose::LogIn(_, None) | Purpose::Register) => {
                Err(Error::Denied)
            }
        }
    }

    pub fn receive(
        &mut self,
        (accounts, attempt): (&mut dyn Accounts, &Attempt),
        transcript: &mut Transcript,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        match &mut self.stage {
            Stage::Answer(answers) => transcript.receive(answers, message, cx),
            Stage::Handshake(responder) => responder.receive(|| accounts.charge(attempt), message),
        }
    }
}
