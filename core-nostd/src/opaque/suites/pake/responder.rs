//! The server's half of the handshake, which needs no allocator.

use core::mem;

use velu_asm::ct::{Mask, Public};

use super::account::{AccountKeys, FAKE, SEALED_BYTES};
use super::handshake::{
    Confirmation, OquakeResponse, PasswordChallenge, PublicContext, Response, SessionKeys, Share,
    ShareAndKey, Velu,
};
use crate::opaque::Key;
use crate::opaque::messages::ServerProof;
use crate::pake::{self, Confirmed, Randomness, Verifier};
use crate::{Context, Error, Outbox, Refusal, Secret, Step};

/// What a login has earned back.
pub enum Refund {
    /// Its password was right.
    Guess,
    /// It has succeeded. Whoever holds only the verifier gets no further than a right password.
    Answer,
}

/// The server, from the end of the OPRFs. After an error it answers only [`Error::OutOfTurn`].
pub struct Responder {
    verifier: Verifier,
    /// Whether the verifier is the account's. A thief of the first seed knows every fake one.
    sound: Mask,
    /// Whether the name has a record, sound or not.
    stored: bool,
    context: PublicContext,
    state: State,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum State {
    ExpectShare,
    SendKey([u8; 32]),
    ExpectResponse(pake::Responder),
    /// The guess has been charged.
    Judge(pake::Responder, Response),
    ExpectConfirmation(Confirmed),
    /// Without a tag, the client does not wait for an acceptance.
    Accept(Key, Option<Secret<32>>),
    Finish(Key),
    Over,
}

impl Responder {
    /// `sealed` is `None` for a name without a record, which is served as a wrong password is.
    pub fn new(
        keys: &AccountKeys,
        sealed: Option<&[u8; SEALED_BYTES]>,
        context: PublicContext,
    ) -> Self {
        let (verifier, sound) = keys.open(sealed.unwrap_or(FAKE));
        Self { verifier, sound, stored: sealed.is_some(), context, state: State::ExpectShare }
    }

    /// As [`Party::next`](crate::Party::next). It calls `refund` with each charge that no longer stands.
    #[inline(never)]
    pub fn next(
        &mut self,
        refund: impl FnOnce(Refund),
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<Key>, Error> {
        let step;
        (self.state, step) = match mem::replace(&mut self.state, State::Over) {
            State::SendKey(ya) => (State::ExpectResponse(self.offer(&ya, outbox, cx)?), Step::Send),
            State::Judge(pake, response) => {
                let verdict = pake.finish::<Velu>(&response);
                if !self.sound.reveal(Public::Verdict) {
                    return Err(if self.stored { Error::Record } else { Error::Denied });
                }
                let agreed = verdict?;
                refund(Refund::Guess);
                let (confirmed, challenge) =
                    pake::challenge::<Velu>(&agreed, &self.verifier, &cx.secret())?;
                PasswordChallenge { challenge: challenge.expose() }.write(outbox);
                (State::ExpectConfirmation(confirmed), Step::Send)
            }
            State::Accept(key, tag) => {
                refund(Refund::Answer);
                let Some(tag) = tag else { return Ok(Step::Done(key)) };
                ServerProof { mac: tag.expose() }.write(outbox);
                (State::Finish(key), Step::Send)
            }
            waiting @ (State::ExpectShare
            | State::ExpectResponse(_)
            | State::ExpectConfirmation(_)) => (waiting, Step::Receive),
            State::Finish(key) => (State::Over, Step::Done(key)),
            State::Over => return Err(Error::OutOfTurn),
        };
        cx.report_progress();
        Ok(step)
    }

    #[inline(never)]
    fn offer(
        &self,
        ya: &[u8; 32],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<pake::Responder, Error> {
        let (mut share, mut init) = ([0; _], [0; _]);
        let (v, randomness) = (self.verifier.v(), (&cx.secret(), &Randomness::new(cx)));
        let pake = pake::Responder::new::<Velu>(
            v,
            &self.context,
            ya,
            randomness,
            (&mut share, &mut init),
        )?;
        ShareAndKey { share: &share, init: &init }.write(outbox);
        Ok(pake)
    }

    /// As [`Party::receive`](crate::Party::receive). It calls `charge` for the message that holds a
    /// guess, which only the following [`next`](Self::next) looks at.
    #[inline(never)]
    pub fn receive(
        &mut self,
        charge: impl FnOnce() -> Result<(), Refusal>,
        message: &[u8],
    ) -> Result<(), Error> {
        self.state = match mem::replace(&mut self.state, State::Over) {
            State::ExpectShare => State::SendKey(*Share::read(message)?.share),
            State::ExpectResponse(pake) => {
                let response = OquakeResponse::read(message)?.response;
                charge().map_err(Error::Refused)?;
                State::Judge(pake, *response)
            }
            State::ExpectConfirmation(confirmed) => {
                let Confirmation { tag, more, more_tag } = Confirmation::read(message)?;
                let keys = SessionKeys::new(&confirmed.verify(tag)?, more);
                keys.more_tag.check_tag(more_tag)?;
                State::Accept(keys.key, (*more == [0]).then_some(keys.acceptance))
            }
            State::SendKey(_)
            | State::Judge(..)
            | State::Accept(..)
            | State::Finish(_)
            | State::Over => return Err(Error::OutOfTurn),
        };
        Ok(())
    }
}
