//! What an exchange holds between two messages.

use std::sync::Arc;
use std::time::Instant;

use crate::channel::Channel;
use crate::noise::Handshake;
use crate::opaque::server::half::{FirstStep, LaterStep};
use crate::opaque::server::{Accounts, Attempt, Record, Session, Setup, Terms};
use crate::opaque::suites::pake::{self, answers::Preparation};
use crate::opaque::{Suite, Transcript};
use crate::oprf::{self, Stock};
use crate::ot::feistel;
use crate::{Error, Outbox, Refusal, xwing};

/// The result of a successful exchange.
#[derive(Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// The account has been stored.
    Registered,
    /// The client knows the password.
    LoggedIn(Session),
    /// The account's record has been replaced.
    PasswordChanged,
    /// The client holds a ticket. Only a [`conversation`](crate::conversation) gives this.
    Resumed(Session),
}

/// The server's side of one registration, enrolment or login. It cannot be copied or rewound, so each password guess needs a new one.
///
/// After an error, send the client a refusal with the error's [`refusal_code`](crate::Error::refusal_code), as
/// `velu::link::refusal` makes.
pub struct Exchange<A> {
    pub(super) setup: Arc<Setup>,
    pub(super) terms: Arc<Terms>,
    pub(super) accounts: A,
    pub(super) stock: Arc<dyn Stock>,
    /// In a change of password, the session that asks for it.
    pub(super) owner: Option<Session>,
    /// In an enrolment, the invitation whose code the client has shown that it holds.
    pub(super) sealed_invitation: Option<Vec<u8>>,
    /// In either, what every further message goes through.
    pub(super) channel: Option<Channel>,
    pub(super) attempt: Option<Attempt>,
    pub(super) charged: bool,
    pub(super) transcript: Transcript,
    pub(super) state: State,
}

pub(super) enum State {
    ExpectRequest,
    ExpectCiphertext(Box<Handshake>, xwing::SecretKey),
    Prepare(Preparation),
    /// The OTs wait for their login, since that time.
    Prepared(feistel::Sender, Instant),
    /// A suite with a verifier, from the request to the upload or to the end.
    Pake(Box<pake::server::Server>),
    Send {
        message: Box<Outbox>,
        next: Box<State>,
    },
    /// The isogeny OPRF is running. `login` is `None` in a registration.
    Evaluate {
        oprf: Box<oprf::Server>,
        login: Option<(Login, FirstStep)>,
    },
    ExpectUpload,
    Handshake {
        login: Login,
        step: LaterStep,
    },
    Finish(Outcome),
    /// A sealed refusal of this error has been sent.
    Fail(Error),
    Over,
}

impl<A: Accounts> Exchange<A> {
    pub(super) fn check_offered(&mut self, suite: Suite) -> Result<(), Error> {
        let is_limited = !suite.has_realm() || self.accounts.answer_budget().is_some();
        let is_offered = is_limited && self.terms.suites.contains(&suite);
        is_offered.then_some(()).ok_or(Error::Refused(Refusal::SuiteOff))
    }
}

pub(super) struct Login {
    /// The account's record, or a fake one unless the name is `known`.
    pub record: Record,
    pub known: bool,
}
