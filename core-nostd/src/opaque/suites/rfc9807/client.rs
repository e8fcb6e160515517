//! The client of RFC 9807's suites.

use core::mem;

use crate::opaque::messages::write_request;
use crate::opaque::rfc9807::{ClientLogin, Group, KE3_BYTES};
use crate::opaque::{Credentials, LoggedIn};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Step};

/// The client, from its first message.
///
/// The keys are `None` after a wrong password. A random KE3 then lets the server end the exchange,
/// as in the other suites.
pub(in crate::opaque) enum Client {
    SendKe1(Group, ClientLogin),
    ExpectKe2(Group, ClientLogin),
    SendKe3([u8; KE3_BYTES], Option<LoggedIn>),
    ExpectVerdict(Option<LoggedIn>),
    Finish(LoggedIn),
    Over,
}

impl Client {
    #[inline(never)]
    pub fn next(
        &mut self,
        credentials: &Credentials,
        outbox: &mut Outbox,
    ) -> Result<Step<LoggedIn>, Error> {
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
            Self::Over => return Err(Error::OutOfTurn),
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
                match login.finish(&credentials.config(group), ke2) {
                    Ok((ke3, logged_in)) => Self::SendKe3(ke3, Some(logged_in)),
                    Err(Error::Denied) => Self::SendKe3(cx.nonce(), None),
                    Err(error) => return Err(error),
                }
            }
            Self::ExpectVerdict(keys) => {
                Reader::open(message, Kind::ServerProof)?.end()?;
                Self::Finish(keys.ok_or(Error::Denied)?)
            }
            Self::SendKe1(..) | Self::SendKe3(..) | Self::Finish(_) | Self::Over => {
                return Err(Error::OutOfTurn);
            }
        };
        Ok(())
    }
}
