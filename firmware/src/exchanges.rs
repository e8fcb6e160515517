//! The commands that take a device to a server, through its host.

use embedded_io::{Read, Write};
use velu_core::internal::Compose;
use velu_core::opaque::{Credentials, Invitation, Registration, Stretch};
#[cfg(feature = "enrolment")]
use velu_core::opaque::{Enrolment, EnrolmentCode};
#[cfg(all(feature = "hybrid", feature = "ot"))]
use velu_core::opaque::{Preparation, Prepared};
use velu_core::oprf::{self, Evaluator};
use velu_core::prf::Input;
use velu_core::{Context, Outbox, Party, Refusal};
#[cfg(feature = "tickets")]
use velu_core::{conversation::Resumption, opaque::Ticket};
use velu_device::{Account, Command, Kind};

use crate::Error;
use crate::blocking::{Link, Pacing};
use crate::session::{Action, Session};

#[cfg(feature = "channel")]
type Client<'a> = velu_core::conversation::Client<&'a mut Session>;
#[cfg(not(feature = "channel"))]
type Client<'a> = velu_core::opaque::Login;

/// The OTs that one command has prepared for the next.
#[cfg(all(feature = "hybrid", feature = "ot"))]
pub(crate) type Held = Option<Prepared>;
#[cfg(not(all(feature = "hybrid", feature = "ot")))]
pub(crate) type Held = Option<core::convert::Infallible>;

/// A command, copied out of the inbox that it is about to reuse.
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(crate) enum Exchange {
    Register(Evaluator, Credentials, Invitation),
    #[cfg(feature = "enrolment")]
    Enrol(Evaluator, Credentials, EnrolmentCode),
    #[cfg(feature = "tickets")]
    Resume {
        ticket: Ticket,
        asks_name: bool,
        session: Session,
    },
    /// Without an evaluator, on the OTs that are held.
    Login(Option<Evaluator>, Credentials, Session),
    #[cfg(all(feature = "hybrid", feature = "ot"))]
    Prepare,
    Oprf(Evaluator, Input),
}

impl Exchange {
    #[inline(never)]
    pub fn new(command: Command) -> Result<Self, velu_core::Error> {
        let credentials = |account: Account, password| {
            let stretch = if account.small { Stretch::SMALL } else { Stretch::DEVICE };
            Credentials::in_realm(account.suite, account.realm, account.name, password)
                .map(|credentials| credentials.stretched(stretch))
        };
        let (account, session) = match command {
            Command::Oprf { evaluator, input, .. } => return Ok(Self::Oprf(evaluator, input)),
            Command::Register(account, invitation) => {
                let credentials = credentials(account, account.password)?;
                return Ok(Self::Register(account.evaluator, credentials, (*invitation).into()));
            }
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Command::Prepare => return Ok(Self::Prepare),
            #[cfg(feature = "enrolment")]
            Command::Enrol(account, code) => {
                let code =
                    velu_core::internal::opaque::code_from_bytes(account.suite, (*code).into())?;
                return Ok(Self::Enrol(
                    account.evaluator,
                    credentials(account, account.password)?,
                    code,
                ));
            }
            #[cfg(feature = "tickets")]
            Command::Resume { ticket, asks_name, data } => {
                let (ticket, session) = (Ticket::from_bytes(ticket)?, Action::send(data)?.into());
                return Ok(Self::Resume { ticket, asks_name, session });
            }
            #[cfg(feature = "tickets")]
            Command::GetTicket(account, data) => {
                let mut session = Session::from(Action::send(data)?);
                session.ticket = Some(None);
                (account, session)
            }
            Command::Login(account) => (account, Action::Empty.into()),
            #[cfg(feature = "channel")]
            Command::Send(account, data) => (account, Action::send(Some(data))?.into()),
            #[cfg(feature = "channel")]
            Command::ChangePassword(account, password) => {
                (account, Action::ChangePassword(credentials(account, password)?).into())
            }
            _ => return Err(velu_core::Error::Unsupported("command")),
        };
        let evaluator = (!account.prepared).then_some(account.evaluator);
        Ok(Self::Login(evaluator, credentials(account, account.password)?, session))
    }

    /// Runs the command's party, and leaves the start of an answer in the outbox.
    pub fn run<S: Read + Write>(&mut self, relay: &mut Relay<S>) -> Result<(), Error<S::Error>> {
        match self {
            Self::Register(evaluator, credentials, invitation) => {
                relay.register(*evaluator, credentials, invitation)
            }
            #[cfg(feature = "enrolment")]
            Self::Enrol(evaluator, credentials, code) => relay.enrol(*evaluator, credentials, code),
            #[cfg(feature = "tickets")]
            Self::Resume { ticket, asks_name, session } => {
                relay.resume(ticket, *asks_name, session)
            }
            Self::Login(evaluator, credentials, session) => {
                relay.log_in(*evaluator, credentials, session)
            }
            #[cfg(all(feature = "hybrid", feature = "ot"))]
            Self::Prepare => relay.prepare(),
            Self::Oprf(evaluator, input) => relay.evaluate(*evaluator, input),
        }
    }
}

/// The way to a server. Its methods are never inlined, so that one party at a time takes stack.
pub(crate) struct Relay<'a, 'link, 'hook, S> {
    pub link: &'a mut Link<'link, S>,
    pub pacing: Pacing,
    pub held: &'a mut Held,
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
        #[inline(never)]
        fn party(
            account: (&Credentials, &Invitation),
            evaluator: Evaluator,
            cx: &mut Context,
        ) -> Result<Registration, velu_core::Error> {
            Ok(Registration::new(account.0, evaluator, cx)?.invited(account.1))
        }
        let mut party = party((credentials, invitation), evaluator, self.cx);
        self.drive(party.as_mut().map_err(|error| *error)?)?;
        self.answer();
        Ok(())
    }

    #[cfg(feature = "enrolment")]
    #[inline(never)]
    fn enrol(
        &mut self,
        evaluator: Evaluator,
        credentials: &Credentials,
        code: &EnrolmentCode,
    ) -> Result<(), Error<S::Error>> {
        let mut party = Enrolment::new(credentials, code, evaluator, self.cx);
        self.drive(party.as_mut().map_err(|error| *error)?)?;
        self.answer();
        Ok(())
    }

    #[cfg(feature = "tickets")]
    #[inline(never)]
    fn resume(
        &mut self,
        ticket: &Ticket,
        asks_name: bool,
        session: &mut Session,
    ) -> Result<(), Error<S::Error>> {
        let party = Resumption::new(ticket, &mut *session);
        let resumed = self.drive(&mut if asks_name { party.asking_name() } else { party })?;
        let name = resumed.name().unwrap_or_default().as_bytes();
        let answer = self.answer().put(&resumed.session_key.fingerprint());
        answer.put(&[name.len() as u8]).put(name).put(session.reply());
        Ok(())
    }

    #[cfg(all(feature = "hybrid", feature = "ot"))]
    #[inline(never)]
    fn prepare(&mut self) -> Result<(), Error<S::Error>> {
        let party = &mut Preparation::new(self.cx);
        *self.held = Some(self.drive(party)?);
        self.answer();
        Ok(())
    }

    /// The party of a login. Its arguments' copies take no stack once it has been made.
    #[inline(never)]
    #[cfg_attr(not(feature = "channel"), expect(unused_variables, reason = "there is no session"))]
    fn client<'s>(
        &mut self,
        evaluator: Option<Evaluator>,
        credentials: &Credentials,
        session: &'s mut Session,
    ) -> Result<Client<'s>, velu_core::Error> {
        #[cfg(all(feature = "hybrid", feature = "ot"))]
        let held = velu_core::internal::opaque::take_prepared(self.held);
        #[cfg(not(all(feature = "hybrid", feature = "ot")))]
        let held = self.held.take();
        match (evaluator, held) {
            #[cfg(feature = "channel")]
            (Some(evaluator), _) => Client::new(credentials, evaluator, session, self.cx),
            #[cfg(not(feature = "channel"))]
            (Some(evaluator), _) => Client::new(credentials, evaluator, self.cx),
            #[cfg(all(feature = "hybrid", feature = "ot", feature = "channel"))]
            (None, Some(prepared)) => Client::prepared(credentials, prepared, session, self.cx),
            #[cfg(all(feature = "hybrid", feature = "ot", not(feature = "channel")))]
            (None, Some(prepared)) => Client::prepared(credentials, prepared, self.cx),
            (None, None) => Err(velu_core::Error::Refused(Refusal::NotPrepared)),
        }
    }

    #[inline(never)]
    fn log_in(
        &mut self,
        evaluator: Option<Evaluator>,
        credentials: &Credentials,
        session: &mut Session,
    ) -> Result<(), Error<S::Error>> {
        let logged_in = {
            // The party stays in its result: moving it out would take its size in stack again.
            let mut party = self.client(evaluator, credentials, session);
            self.drive(party.as_mut().map_err(|error| *error)?)?
        };
        #[cfg(feature = "channel")]
        let logged_in = logged_in.logged_in;
        let answer = self.answer().put(&logged_in.session_key.fingerprint());
        #[cfg(feature = "tickets")]
        if let Some(Some(ticket)) = &session.ticket {
            answer.put(&[Ticket::BYTES as u8]).put(ticket.to_bytes().expose());
        }
        answer.put(session.reply());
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
