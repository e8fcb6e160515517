//! The client of RFC 9807's suites.

use core::mem;

use crate::opaque::messages::write_request;
use crate::opaque::rfc9807::client::Output;
use crate::opaque::rfc9807::{ClientLogin, Group, KE2_BYTES, KE3_BYTES};
use crate::opaque::{Credentials, LoggedIn};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Secret, Step};

/// The client, from its first message.
///
/// The keys are `None` after a wrong password. A random KE3 then lets the server end the exchange,
/// as in the other suites.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(in crate::opaque) enum Client {
    SendKe1(Group, ClientLogin),
    ExpectKe2(Group, ClientLogin),
    Conclude(Group, ClientLogin, [u8; KE2_BYTES], (Secret<32>, Output)),
    SendKe3([u8; KE3_BYTES], Option<LoggedIn>),
    ExpectVerdict(Option<LoggedIn>),
    Finish(LoggedIn),
    Over,
}

impl Client {
    pub fn work(&mut self, credentials: &Credentials) -> Result<bool, Error> {
        let Self::Conclude(.., (_, output)) = self else { return Ok(false) };
        output.stretch(credentials.stretch)
    }

    /// Ends the work on KE2, if that is under way.
    fn conclude(&mut self, credentials: &Credentials, cx: &mut Context) -> Result<(), Error> {
        self.work(credentials)?;
        self.prove(credentials, cx)
    }

    #[inline(never)]
    #[allow(clippy::wildcard_enum_match_arm, reason = "these are states, not suites")]
    fn prove(&mut self, credentials: &Credentials, cx: &mut Context) -> Result<(), Error> {
        *self = match mem::replace(self, Self::Over) {
            Self::Conclude(group, login, ke2, unblinded) => {
                match login.conclude(&credentials.config(group), &ke2, unblinded) {
                    Ok((ke3, logged_in)) => Self::SendKe3(ke3, Some(logged_in)),
                    Err(Error::Denied) => Self::SendKe3(cx.nonce(), None),
                    Err(error) => return Err(error),
                }
            }
            other => other,
        };
        Ok(())
    }

    #[inline(never)]
    pub fn next(
        &mut self,
        credentials: &Credentials,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<LoggedIn>, Error> {
        self.conclude(credentials, cx)?;
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::SendKe1(group, login) => {
                write_request(outbox, Kind::Login, credentials.suite, credentials.name())
                    .put(login.ke1());
                (Self::ExpectKe2(group, login), Step::Send)
            }
            Self::SendKe3(ke3, keys) => {
                outbox.start(Kind::ClientProof).put(&ke3);
                (Self::ExpectVerdict(keys), Step::Send)
            }
            waiting @ (Self::ExpectKe2(..) | Self::ExpectVerdict(_)) => (waiting, Step::Receive),
            Self::Finish(logged_in) => (Self::Over, Step::Done(logged_in)),
            Self::Conclude(..) | Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    #[inline(never)]
    pub fn receive(
        &mut self,
        credentials: &Credentials,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        *self = match mem::replace(self, Self::Over) {
            Self::ExpectKe2(group, login) => {
                let ke2 = Reader::open(message, Kind::Response)?.last()?;
                let unblinded = login.unblind(&credentials.config(group), ke2)?;
                Self::Conclude(group, login, *ke2, unblinded)
            }
            Self::ExpectVerdict(keys) => {
                Reader::open(message, Kind::ServerProof)?.end()?;
                Self::Finish(keys.ok_or(Error::Denied)?)
            }
            Self::SendKe1(..)
            | Self::Conclude(..)
            | Self::SendKe3(..)
            | Self::Finish(_)
            | Self::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        if cx.sliced { Ok(()) } else { self.conclude(credentials, cx) }
    }
}
