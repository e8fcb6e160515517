//! The commands that take a device to a server, through its host.

use embedded_io::{Read, Write};
#[cfg(feature = "channel")]
use velu_core::conversation::Client;
use velu_core::internal::Compose;
#[cfg(not(feature = "channel"))]
use velu_core::opaque::Login;
use velu_core::opaque::{Credentials, Invitation, Registration};
use velu_core::oprf::{self, Evaluator};
use velu_core::prf::Input;
use velu_core::{Context, Outbox, Party};
use velu_device::{Account, Command, Kind};

use crate::Error;
use crate::blocking::{Link, Pacing};
use crate::session::Session;

/// A command, copied out of the inbox that it is about to reuse.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Exchange {
    Register(Evaluator, Credentials, Invitation),
    Login(Evaluator, Credentials, Session),
    Oprf(Evaluator, Input),
}

impl Exchange {
    #[inline(never)]
    pub fn new(command: Command) -> Result<Self, velu_core::Error> {
        let credentials = |account: Account, password| {
            Credentials::for_suite(account.suite, account.name, password)
        };
        let (account, session) = match command {
            Command::Oprf { evaluator, input, .. } => return Ok(Self::Oprf(evaluator, input)),
            Command::Register(account, invitation) => {
                let credentials = credentials(account, account.password)?;
                return Ok(Self::Register(account.evaluator, credentials, (*invitation).into()));
            }
            Command::Login(account) => (account, Session::Empty),
            #[cfg(feature = "channel")]
            Command::Send(account, data) => (account, Session::send(data)?),
            #[cfg(feature = "channel")]
            Command::ChangePassword(account, password) => {
                (account, Session::ChangePassword(credentials(account, password)?))
            }
            _ => return Err(velu_core::Error::Unsupported("command")),
        };
        Ok(Self::Login(account.evaluator, credentials(account, account.password)?, session))
    }

    /// Runs the command's party, and leaves the start of an answer in the outbox.
    pub fn run<S: Read + Write>(&mut self, relay: &mut Relay<S>) -> Result<(), Error<S::Error>> {
        match self {
            Self::Register(evaluator, credentials, invitation) => {
                relay.register(*evaluator, credentials, invitation)
            }
            Self::Login(evaluator, credentials, session) => {
                relay.log_in(*evaluator, credentials, session)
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
        session: &mut Session,
    ) -> Result<(), Error<S::Error>> {
        #[cfg(feature = "channel")]
        let logged_in = {
            // The party stays in its result: moving it out would take its size in stack again.
            let mut party = Client::new(credentials, evaluator, &mut *session, self.cx);
            self.drive(party.as_mut().map_err(|error| *error)?)?.logged_in
        };
        #[cfg(not(feature = "channel"))]
        let logged_in = {
            let party = &mut Login::new(credentials, evaluator, self.cx)?;
            self.drive(party)?
        };
        self.answer().put(&logged_in.session_key.fingerprint()).put(session.reply());
        Ok(())
    }

    #[inline(never)]
    fn evaluate(&mut self, evaluator: Evaluator, input: &Input) -> Result<(), Error<S::Error>> {
        let party = &mut oprf::Client::new(input.clone(), evaluator, self.cx)?;
        let value = self.drive(party)?;
        self.answer().put(value.curve().as_bytes());
        Ok(())
    }
}
