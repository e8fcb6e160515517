//! The steps of a suite whose record has an envelope.

use super::state::{Exchange, Login, Outcome, State};
use crate::opaque::Suite;
use crate::opaque::server::half::{Next, ServerHalf, Turn};
use crate::opaque::server::{Accounts, Record, Session};
use crate::opaque::suite::{Protocol, UNSUPPORTED};
use crate::opaque::suites::{default, isogeny, rfc9807};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, oprf};

pub(super) fn server_half(suite: Suite) -> Result<Box<dyn ServerHalf>, Error> {
    Ok(match suite.protocol()? {
        Protocol::Kems => Box::new(default::server::Server),
        Protocol::Signed => Box::new(isogeny::server::Server),
        Protocol::ThreeDh(group) => Box::new(rfc9807::server::Server { suite, group }),
        Protocol::Pake => return Err(UNSUPPORTED),
    })
}

impl<A: Accounts> Exchange<A> {
    /// The isogeny OPRF's server for an account, if the suite has one.
    fn oprf(
        &self,
        suite: Suite,
        seed: &[u8; 16],
        user: &str,
    ) -> Result<Option<Box<oprf::Server>>, Error> {
        let key = suite.prf_length().map(|length| self.setup.prf_key(seed, user, length));
        let server =
            |key| oprf::Server::sharing(key, self.stock.clone()).offering(&self.terms.evaluators);
        Ok(key.transpose()?.map(server).map(Box::new))
    }

    pub(super) fn start_registration(
        &mut self,
        suite: Suite,
        user: &str,
        rest: Reader,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let mut outbox = Box::new(Outbox::new());
        outbox.start(Kind::ServerKey);
        server_half(suite)?.answer_registration(&self.setup, user, rest, &mut outbox, cx)?;
        self.transcript.add(outbox.message());
        let oprf = self.oprf(suite, &self.setup.current_seed(), user)?;
        let next = oprf.map_or(State::ExpectUpload, |oprf| State::Evaluate { oprf, login: None });
        Ok(State::Send { message: outbox, next: Box::new(next) })
    }

    /// `record` is the name's, if it has one in this suite.
    pub(super) fn start_login(
        &mut self,
        suite: Suite,
        user: &str,
        record: Option<Record>,
        rest: Reader,
        cx: &mut Context,
    ) -> Result<State, Error> {
        let half = server_half(suite)?;
        // The fake is made for every name, so that an unknown one takes no longer.
        let fake = self.setup.fake_record(suite, user, &half.fake_public_key(&self.setup, cx)?)?;
        let login = Login { known: record.is_some(), record: record.unwrap_or(fake) };
        let first_step = half.start_login(rest)?;
        match self.oprf(suite, &login.record.seed, user)? {
            Some(oprf) => Ok(State::Evaluate { oprf, login: Some((login, first_step)) }),
            None => self.handshake_step(login, cx, first_step),
        }
    }

    /// Takes one step of the key exchange.
    pub(super) fn handshake_step(
        &mut self,
        login: Login,
        cx: &mut Context,
        step: impl FnOnce(Turn) -> Result<Next, Error>,
    ) -> Result<State, Error> {
        let user = &self.attempt.as_ref().ok_or(Error::OutOfTurn)?.user;
        let (mut message, transcript) = (Box::new(Outbox::new()), &mut self.transcript);
        let (setup, record, outbox) = (&*self.setup, &login.record, &mut *message);
        let profile = &self.terms.rfc9807;
        let next = match step(Turn { setup, profile, user, record, transcript, outbox, cx })? {
            Next::Expect(step) => State::Handshake { login, step },
            Next::Accept(key) if login.known => {
                self.accounts.refund();
                let session = Session::logged_in(user.clone(), key, login.record);
                State::Finish(Outcome::LoggedIn(session))
            }
            Next::Accept(_) => return Err(Error::Denied),
        };
        Ok(State::Send { message, next: Box::new(next) })
    }
}
