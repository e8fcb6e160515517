//! What an exchange holds between two messages.

use std::sync::Arc;
use std::time::Instant;

use crate::Outbox;
use crate::opaque::Transcript;
use crate::opaque::server::half::{FirstStep, LaterStep};
use crate::opaque::server::{Attempt, Record, Session, Setup, Terms};
use crate::opaque::suites::pake::{self, answers::Preparation};
use crate::oprf::{self, Stock};
use crate::ot::feistel;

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
}

/// The server's side of one registration or login. It cannot be copied or rewound, so each password guess needs a new one.
///
/// After an error, send the client a refusal with the error's [`refusal_code`](crate::Error::refusal_code), as
/// `velu::link::refusal` makes.
pub struct Exchange<A> {
    pub(super) setup: Arc<Setup>,
    pub(super) terms: Arc<Terms>,
    pub(super) accounts: A,
    pub(super) stock: Arc<dyn Stock>,
    /// In a change of password, the account that has been opened.
    pub(super) owner: Option<(String, Record)>,
    pub(super) attempt: Option<Attempt>,
    pub(super) charged: bool,
    pub(super) transcript: Transcript,
    pub(super) state: State,
}

pub(super) enum State {
    ExpectRequest,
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
    Over,
}

pub(super) struct Login {
    /// The account's record, or a fake one unless the name is `known`.
    pub record: Record,
    pub known: bool,
}
