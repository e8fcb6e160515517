//! The commands that take a device to a server, through its host.

use embedded_io::{Read, Write};
use velu_core::device::{Account, Command};
use velu_core::internal::Compose;
use velu_core::opaque::{Credentials, Invitation, Key, Login, Registration};
use velu_core::oprf::{self, Evaluator};
use velu_core::prf::Input;
use velu_core::wire::Kind;
use velu_core::{Context, Outbox, Party};
#[cfg(feature = "channel")]
use velu_core::{channel::Channel, device::MAX_SEND};

use crate::Error;
use crate::blocking::{Link, Pacing};

/// A command, copied out of the inbox that it is about to reuse.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Exchange {
    Register(Evaluator, Credentials, Invitation),
    Login(Evaluator, Credentials, FollowUp),
    Oprf(Evaluator, Input),
}

/// What follows a login.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum FollowUp {
    Nothing,
    #[cfg(feature = "channel")]
    Send(velu_core::Secret<MAX_SEND>, usize),
    #[cfg(feature = "channel")]
    ChangePassword(Credentials),
}

impl Exchange {
    #[inline(never)]
    pub fn new(command: Command) -> Result<Self, velu_core::Error> {
        let credentials = |account: Account, password| {
            Credentials::for_suite(account.suite, account.name, password)
        };
        let (account, follow_up) = match command {
            Command::Oprf(evaluator, input, _) => return Ok(Self::Oprf(evaluator, input)),
            Command::Register(account, invitation) => {
                let credentials = credentials(account, account.password)?;
                return Ok(Self::Register(account.evaluator, credentials, (*invitation).into()));
            }
            Command::Login(account) => (account, FollowUp::Nothing),
            #[cfg(feature = "channel")]
            Command::Send(account, data) => {
                let mut copy = velu_core::Secret::zero();
                let space = copy.expose_mut().get_mut(..data.len());
                space.ok_or(velu_core::Error::TooLong("data"))?.copy_from_slice(data);
                (account, FollowUp::Send(copy, data.len()))
            }
            #[cfg(feature = "channel")]
            Command::ChangePassword(account, password) => {
                (account, FollowUp::ChangePassword(credentials(account, password)?))
            }
            _ => return Err(velu_core::Error::Unsupported("command")),
        };
        Ok(Self::Login(account.evaluator, credentials(account, account.password)?, follow_up))
    }

    /// Leaves the start of an answer in the outbox.
    pub fn run<S: Read + Write>(&self, relay: &mut Relay<S>) -> Result<(), Error<S::Error>> {
        match self {
            Self::Register(evaluator, credentials, invitation) => {
                relay.register(*evaluator, credentials, invitation)
            }
            Self::Login(evaluator, credentials, follow_up) => {
                let key = relay.log_in(*evaluator, credentials)?;
                match follow_up {
                    FollowUp::Nothing => {}
                    #[cfg(feature = "channel")]
                    FollowUp::Send(data, length) => {
                        return relay.send(&key, &data.expose()[..*length]);
                    }
                    #[cfg(feature = "channel")]
                    FollowUp::ChangePassword(new) => {
                        relay.change_password(&key, *evaluator, new)?
                    }
                }
                relay.answer().put(&key.fingerprint());
                Ok(())
            }
            Self::Oprf(evaluator, input) => relay.evaluate(*evaluator, input),
        }
    }
}

/// The way to a server. Its methods are never inlined, so that one party at a time takes stack.
pub(crate) struct Relay<'a, 'link, 'hook, S> {
    pub link: &'a mut Link<'link, S>,
    pub pacing: Pacing,
    pub cx: &'a mut Context<'hook>,
}

impl<S: Read + Write> Relay<'_, '_, '_, S> {
    fn drive<P: Party>(&mut self, party: &mut P) -> Result<P::Output, Error<S::Error>> {
        self.link.drive(party, self.pacing, self.cx)
    }

    fn answer(&mut self) -> &mut Outbox {
        self.link.buffers.outbox.start(Kind::Answer)
    }

    #[inline(never)]
    fn register(
        &mut self,
        evaluator: Evaluator,
        credentials: &Credentials,
        invitation: &Invitation,
    ) -> Result<(), Error<S::Error>> {
        let party = &mut Registration::new(credentials, evaluator, self.cx)?.invited(invitation);
        self.drive(party)?;
        self.answer();
        Ok(())
    }

    #[inline(never)]
    fn log_in(
        &mut self,
        evaluator: Evaluator,
        credentials: &Credentials,
    ) -> Result<Key, Error<S::Error>> {
        let party = &mut Login::new(credentials, evaluator, self.cx)?;
        Ok(self.drive(party)?.session_key)
    }

    #[inline(never)]
    fn evaluate(&mut self, evaluator: Evaluator, input: &Input) -> Result<(), Error<S::Error>> {
        let party = &mut oprf::Client::new(input.clone(), evaluator, self.cx)?;
        let value = self.drive(party)?;
        self.answer().put(value.curve().as_bytes());
        Ok(())
    }

    #[cfg(feature = "channel")]
    #[inline(never)]
    fn send(&mut self, key: &Key, data: &[u8]) -> Result<(), Error<S::Error>> {
        let mut buffer = velu_core::Secret::<{ MAX_SEND + 1 }>::zero();
        let reply = self.drive(&mut Channel::client(key).call(data, buffer.expose_mut()))?;
        self.answer().put(&key.fingerprint()).put(reply);
        Ok(())
    }

    #[cfg(feature = "channel")]
    #[inline(never)]
    fn change_password(
        &mut self,
        key: &Key,
        evaluator: Evaluator,
        new: &Credentials,
    ) -> Result<(), Error<S::Error>> {
        let party = &mut Registration::new(new, evaluator, self.cx)?;
        self.drive(&mut Channel::client(key).tunnel(party)).map(drop)
    }
}
