//! The messages that reach the accounts: a client's request, and its upload.

use super::envelope::server_half;
use super::state::{Exchange, Outcome, State};
use crate::opaque::Suite;
use crate::opaque::messages::read_request;
use crate::opaque::rfc9807::Profile;
use crate::opaque::server::record::Layout;
use crate::opaque::server::{Accounts, AnswerBudget, Attempt, Record, Request, Session};
use crate::opaque::suites::pake::answers::{Answers, Preparation};
use crate::opaque::suites::pake::request::{self, Method, check_realm};
use crate::opaque::suites::pake::{self, server::Purpose};
use crate::opaque::uploads::{read_invitation, read_upload};
use crate::oprf::Evaluator;
use crate::ot::feistel;
use crate::secret::field;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Refusal};

impl<A: Accounts> Exchange<A> {
    fn start_preparation(&mut self, message: &[u8], cx: &mut Context) -> Result<State, Error> {
        let mut reader = Reader::open(message, Kind::Prepare)?;
        let (suite, session) = (Suite::from_code(reader.u8()?)?, reader.last()?);
        self.check_offered(suite)?;
        Evaluator::Ot.check_offered(&self.terms.evaluators)?;
        let length = suite.prf_length().filter(|_| suite.has_realm());
        let length = length.ok_or(Error::Unsupported("preparing of OTs in this suite"))?;
        let budget = self.accounts.answer_budget().ok_or(Refusal::SuiteOff);
        budget.and_then(AnswerBudget::admit_preparation).map_err(Error::Refused)?;
        self.transcript.add(message);
        Preparation::new(length, session, cx).map(State::Prepare)
    }

    pub(super) fn start(
        &mut self,
        message: &[u8],
        prepared: Option<feistel::Sender>,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let (kind, request) = match (&self.owner, Kind::of(message)) {
            (Some(_), _) => (Kind::Register, Request::ChangePassword),
            (None, _) if self.sealed_invitation.is_some() => (Kind::Register, Request::Enrol),
            (None, _) if prepared.is_some() => (Kind::Login, Request::Login),
            (None, Some(Kind::Enrol)) => return self.start_enrolment(message, cx),
            (None, Some(Kind::Prepare)) => return self.start_preparation(message, cx),
            (None, Some(Kind::Register)) => (Kind::Register, Request::Register),
            (None, _) => (Kind::Login, Request::Login),
        };
        let (suite, user, mut rest) = read_request(message, kind)?;
        let invitation = if kind == Kind::Register { read_invitation(&mut rest)? } else { None };
        // An enrolment's handshake has named the one account that it may make.
        let is_invited = |named: &Attempt| named.user == user && named.suite == suite;
        if request == Request::Enrol && !self.attempt.as_ref().is_some_and(is_invited) {
            return Err(Error::Refused(Refusal::BadInvitation));
        }
        self.attempt = Some(Attempt { request, user: user.into(), suite, invitation });
        self.check_offered(suite)?;

        // Otherwise two accounts could have names that look the same, and one could not be typed.
        if !unicode_normalization::is_nfc(user) {
            return Err(Error::NotNormal);
        }
        match &self.owner {
            Some(owner) if owner.user != user => return Err(Error::Denied),
            Some(owner) if owner.ticket().is_some() => {
                return Err(Error::Refused(Refusal::NeedsLogin));
            }
            // Under other identities than ours, the new record would open for nobody. Only a login in
            // the same protocol shows that the client has ours.
            Some(owner)
                if suite.is_rfc9807()
                    && !owner.record.suite.is_rfc9807()
                    && self.terms.rfc9807.with_context(&[]) != Profile::DEFAULT =>
            {
                return Err(Error::Refused(Refusal::SuiteOff));
            }
            Some(_) | None => {}
        }
        self.accounts
            .admit(self.attempt.as_ref().ok_or(Error::OutOfTurn)?)
            .map_err(Error::Refused)?;
        self.transcript.add(message);
        match (request, self.accounts.find(user).map_err(Error::Refused)?) {
            (Request::Login, record) if suite.has_realm() || prepared.is_none() => {
                // An account looks absent under any suite but its own.
                let record = record.filter(|record| record.suite == suite);
                if !suite.has_realm() {
                    return self.start_login(suite, user, record, rest, cx);
                }
                let keys =
                    self.setup.account_keys(record.as_ref().map(Record::seed), suite, user)?;
                let purpose = Purpose::LogIn(self.terms.realm, record);
                self.start_pake((suite, keys), purpose, rest, prepared, cx)
            }
            _ if prepared.is_some() => Err(Error::Refused(Refusal::NotPrepared)),
            // A registration evaluates the same key as a login, so it must not run for a taken name.
            (Request::Register | Request::Enrol, Some(_)) => {
                Err(Error::Refused(Refusal::NameTaken))
            }
            _ if suite.has_realm() => {
                check_realm(&mut rest, &self.terms.realm)?;
                let keys =
                    self.setup.account_keys(Some(&self.setup.current_seed()), suite, user)?;
                self.start_pake((suite, keys), Purpose::Register, rest, None, cx)
            }
            _ => self.start_registration(suite, user, rest, cx),
        }
    }

    fn start_pake(
        &self,
        (suite, keys): (Suite, pake::account::AccountKeys),
        purpose: Purpose,
        rest: Reader,
        prepared: Option<feistel::Sender>,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let request = request::Request::read(suite, rest)?;
        if let Some(Method::Fresh(evaluator)) = request.method {
            evaluator.check_offered(&self.terms.evaluators)?;
        }
        let answers = Answers::new((suite, &keys), &request, prepared, self.stock.clone(), cx)?;
        Ok(State::Pake(pake::server::Server::new(keys, purpose, answers)))
    }

    pub(super) fn store(&mut self, message: &[u8]) -> Result<State, Error> {
        let attempt = self.attempt.as_ref().ok_or(Error::OutOfTurn)?;
        let (suite, seed) = (attempt.suite, self.setup.current_seed());
        let upload = read_upload(message, Layout::of(suite)?.upload, &self.transcript)?;
        let upload = if suite.has_realm() {
            self.setup
                .account_keys(Some(&seed), suite, &attempt.user)?
                .seal(field(upload, 0))?
                .into()
        } else {
            server_half(suite)?.check_upload(&self.setup, upload).map(|()| upload.to_vec())?
        };

        let record = Record { suite, seed, upload: upload.into() };
        let outcome = if let Some(Session { user, record: old, .. }) = &self.owner {
            let replaced = self.accounts.replace(user, old, &record).map_err(Error::Refused)?;
            replaced.then_some(Outcome::PasswordChanged).ok_or(Error::Denied)?
        } else {
            let created = match &self.sealed_invitation {
                Some(invitation) => self.accounts.enrol(&attempt.user, invitation, &record),
                None => self.accounts.create(attempt, &record),
            };
            created.map_err(Error::Refused)?;
            match self.accounts.answer_budget().filter(|_| suite.has_realm()) {
                Some(budget) => budget.refund_answer(),
                None => self.accounts.refund(),
            }
            Outcome::Registered
        };
        let mut outbox = Box::new(Outbox::new());
        outbox.start(Kind::Registered);
        Ok(State::Send { message: outbox, next: Box::new(State::Finish(outcome)) })
    }
}
