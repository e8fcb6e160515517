//! The server's side of an enrolment's handshake. A registration then runs inside its session.

use super::state::{Exchange, State};
use crate::channel::Channel;
use crate::noise::Handshake;
use crate::opaque::enrolment::code::pre_shared_key;
use crate::opaque::enrolment::handshake::{EnrolCiphertext, session_key};
use crate::opaque::messages::read_request;
use crate::opaque::server::{Accounts, Attempt, Request};
use crate::opaque::suites::pake::request::check_realm;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Refusal, xwing};

impl<A: Accounts> Exchange<A> {
    pub(super) fn start_enrolment(
        &mut self,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<State, Error> {
        let (suite, user, mut rest) = read_request(message, Kind::Enrol)?;
        let request = Request::Enrol;
        self.attempt = Some(Attempt { request, user: user.into(), suite, invitation: None });
        self.check_offered(suite)?;
        check_realm(&mut rest, &self.terms.realm)?;
        let (prologue, first) = message.split_at(message.len() - rest.rest().len());

        // A name without an invitation gets a made-up key, and so fails as a wrong code does.
        let sealed =
            self.accounts.find_invitation(user).map_err(Error::Refused)?.unwrap_or_default();
        let key = self.setup.open_invitation(user, suite, &sealed).unwrap_or(cx.secret());
        let psk = pre_shared_key(&key, &self.terms.realm);
        let mut handshake = Handshake::responder(prologue, &psk, None, cx);
        let read = handshake.read((Kind::Enrol, first), &mut []);
        read.map_err(|error| error.if_unsealed(Refusal::BadInvitation))?;

        let (kem_key, mut outbox) = (xwing::SecretKey(cx.secret()), Box::new(Outbox::new()));
        handshake.write(&kem_key.public_key(), outbox.start(Kind::EnrolKey))?;
        self.sealed_invitation = Some(sealed);
        let next = Box::new(State::ExpectCiphertext(Box::new(handshake), kem_key));
        Ok(State::Send { message: outbox, next })
    }

    pub(super) fn open_enrolment(
        &mut self,
        (handshake, kem_key): (&Handshake, &xwing::SecretKey),
        message: &[u8],
    ) -> Result<State, Error> {
        let shared = kem_key.decapsulate(EnrolCiphertext::read(message)?.ciphertext);
        self.channel = Some(Channel::server(&session_key(handshake, &shared)));
        Ok(State::ExpectRequest)
    }
}
