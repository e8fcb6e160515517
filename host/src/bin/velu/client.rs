//! The client half of a command, in this process or in firmware.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use velu::NormalisedCredentials;
use velu::internal::password;
use velu::link::{self, Connection, Transport, Trust};
use velu_core::conversation::{self, FollowUp, Once, Resumption, Script};
use velu_core::internal::opaque::code_bytes;
use velu_core::opaque::rfc9807::Profile;
use velu_core::opaque::{
    Credentials, Enrolment, EnrolmentCode, Invitation, Realm, Registration, Suite, Ticket,
};
use velu_core::oprf::Evaluator;
use velu_core::{Context, Error, MAX_MESSAGE, Refusal};
use velu_device::{Command, Cost};
use velu_lab::Device;
use zeroize::Zeroizing;

use crate::costs::Costs;
use crate::failure::Throttled;
use crate::report::Report;
use crate::ticket_last::TicketLast;
use crate::watched::Watched;

/// The request to prepare, the 20 keys and the 80 ciphertexts of a `hybrid` login.
const PREPARING_MESSAGES: usize = 101;

/// Everything that opens an account.
pub struct Account {
    pub normalised: NormalisedCredentials,
    pub suite: Suite,
    pub costs: Costs,
    pub profile: &'static Profile,
    pub realm: Realm,
}

impl Account {
    pub fn new(name: &str, password: &str, suite: Suite) -> velu::Result<Self> {
        Ok(Self {
            normalised: NormalisedCredentials::new(name, password)?,
            suite,
            costs: Costs::Device,
            profile: &Profile::DEFAULT,
            realm: Realm::default(),
        })
    }

    fn credentials(&self) -> velu::Result<Credentials> {
        let credentials = self.normalised.credentials_in(self.suite, self.realm)?;
        Ok(credentials.stretched(self.costs.stretch()?).in_profile(self.profile)?)
    }

    fn for_device(&self, evaluator: Evaluator) -> velu_device::Account<'_> {
        let (name, password) = (self.normalised.name(), password(&self.normalised));
        velu_device::Account {
            realm: self.realm,
            small: self.costs == Costs::Small,
            ..velu_device::Account::new(self.suite, evaluator, name, password)
        }
    }

    /// How many messages a registration or a login has, near enough for a progress bar.
    fn messages(&self, evaluator: Evaluator) -> usize {
        let oprf = |length| match evaluator {
            Evaluator::Ot if self.suite == Suite::Hybrid => PREPARING_MESSAGES + 4,
            _ => evaluator.messages(length),
        };
        (if self.suite.has_realm() { 8 } else { 4 }) + self.suite.prf_length().map_or(0, oprf)
    }

    /// Logs in and does what the script says. Gives the session key's fingerprint.
    fn log_in(
        &self,
        evaluator: Evaluator,
        script: impl Script,
        server: &mut dyn Transport,
        cx: &mut Context,
    ) -> velu::Result<[u8; 16]> {
        let client = conversation::Client::new(&self.credentials()?, evaluator, script, cx);
        Ok(link::run(&mut client?, server, cx)?.logged_in.session_key.fingerprint())
    }
}

/// What lets a name register.
pub enum Admission {
    /// All zeros, if registration is open.
    Invitation(Invitation),
    Enrolment(EnrolmentCode),
}

/// An answer as a device gives it: a fingerprint, any attachment after its length, and a reply.
fn answer(fingerprint: &[u8; 16], attachment: Option<&[u8]>, reply: &[u8]) -> Vec<u8> {
    let length = attachment.map(|attachment| attachment.len() as u8);
    [fingerprint, length.as_slice(), attachment.unwrap_or_default(), reply].concat()
}

/// Adds what the link knows to an error: the wait that a server has named, or what came in a receipt's place.
fn explained(error: velu::Error, link: &Watched) -> anyhow::Error {
    match (&error, link.retry_after(), link.failure()) {
        (velu::Error::Protocol(Error::Refused(Refusal::Throttled)), Some(wait), _) => {
            Throttled(wait).into()
        }
        (velu::Error::Protocol(Error::OutcomeUnknown), _, Some(cause)) => {
            anyhow::Error::msg(cause.to_owned()).context(error)
        }
        _ => error.into(),
    }
}

pub struct Client {
    pub device: Option<Device>,
    pub evaluator: Evaluator,
    /// With this, it connects over TLS.
    pub trust: Option<Trust>,
    prepared: Option<Prepared>,
    /// Whether the last exchange counted on prepared OTs, and failed before the server had answered it.
    lost_preparation: bool,
}

/// A connection over which the device has prepared a login's OTs, and what that took.
struct Prepared {
    server: Watched,
    cost: Cost,
    elapsed: Duration,
}

impl Client {
    pub fn new(device: Option<Device>, evaluator: Evaluator) -> Self {
        Self { device, evaluator, trust: None, prepared: None, lost_preparation: false }
    }

    /// Whether a login starts with work that is worth doing before its password is known. A host
    /// does that work in milliseconds, so it saves the round trip instead.
    pub fn prepares(&self, suite: Suite) -> bool {
        self.device.is_some() && suite == Suite::Hybrid && self.evaluator == Evaluator::Ot
    }

    /// Does that work, if there is any and it is not done yet.
    pub fn prepare(&mut self, server: &str, suite: Suite, shown: bool) -> Result<()> {
        if !self.prepares(suite) || self.prepared.is_some() {
            return Ok(());
        }
        let (start, mut server) = (Instant::now(), self.connect(server)?);
        if shown {
            server.show("Preparing", PREPARING_MESSAGES);
        }
        if let Some(device) = &mut self.device {
            let answer = device.relay(&Command::Prepare, &mut server as &mut dyn Transport);
            let cost = answer.map_err(|error| explained(error, &server))?.cost;
            self.prepared = Some(Prepared { server, cost, elapsed: start.elapsed() });
        }
        Ok(())
    }

    /// Runs a login, and once more if its prepared OTs had expired or lost their connection while
    /// the user typed. The server had not answered then, so that gives a false one no second guess.
    fn retrying<T>(&mut self, log_in: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        let result = log_in(self);
        match result.as_ref().err().and_then(anyhow::Error::downcast_ref) {
            Some(
                velu::Error::Io(_) | velu::Error::Protocol(Error::Refused(Refusal::NotPrepared)),
            ) if self.lost_preparation => log_in(self),
            _ => result,
        }
    }

    fn connect(&self, server: &str) -> velu::Result<Watched> {
        Ok(Watched::new(match &self.trust {
            Some(trust) => Connection::open_tls(server, trust)?,
            None => Connection::open(server)?,
        }))
    }

    /// A login's account as the device takes it, once whatever can be prepared is.
    fn prepared_for<'a>(
        &mut self,
        server: &str,
        account: &'a Account,
    ) -> Result<velu_device::Account<'a>> {
        self.prepare(server, account.suite, true)?;
        Ok(velu_device::Account {
            prepared: self.prepared.is_some(),
            ..account.for_device(self.evaluator)
        })
    }

    pub fn register(
        &mut self,
        server: &str,
        account: &Account,
        admission: &Admission,
    ) -> Result<Report> {
        let (evaluator, details) = (self.evaluator, account.for_device(self.evaluator));
        let command = match admission {
            Admission::Invitation(invitation) => Command::Register(details, invitation.expose()),
            Admission::Enrolment(code) => Command::Enrol(details, code_bytes(code)),
        };
        let progress = ("Registering", account.messages(evaluator));
        self.exchange(progress, server, &command, |server, cx| {
            let credentials = &account.credentials()?;
            match admission {
                Admission::Invitation(invitation) => {
                    let registration = Registration::new(credentials, evaluator, cx)?;
                    link::run(&mut registration.invited(invitation), server, cx)?;
                }
                Admission::Enrolment(code) => {
                    link::run(&mut Enrolment::new(credentials, code, evaluator, cx)?, server, cx)?;
                }
            }
            Ok(Vec::new())
        })
    }

    pub fn login(
        &mut self,
        server: &str,
        account: &Account,
        data: Option<&[u8]>,
        gets_ticket: bool,
    ) -> Result<Report> {
        self.retrying(|client| {
            let (evaluator, details) = (client.evaluator, client.prepared_for(server, account)?);
            let command = match data {
                _ if gets_ticket => Command::GetTicket(details, data),
                Some(data) => Command::Send(details, data),
                None => Command::Login(details),
            };
            let progress = ("Logging in", account.messages(evaluator));
            client.exchange(progress, server, &command, |server, cx| {
                let mut buffer = [0; MAX_MESSAGE];
                let once = Once::new(data.map_or(FollowUp::End, FollowUp::Send), &mut buffer);
                let mut script = TicketLast { once, gets_ticket, ticket: None };
                let fingerprint = account.log_in(evaluator, &mut script, server, cx)?;
                let ticket = script.ticket.as_ref().map(Ticket::to_bytes);
                let ticket = ticket.as_ref().map(|ticket| &ticket.expose()[..]);
                Ok(answer(&fingerprint, ticket, script.once.reply()))
            })
        })
    }

    pub fn resume(&mut self, server: &str, ticket: &Ticket, data: Option<&[u8]>) -> Result<Report> {
        let bytes = ticket.to_bytes();
        let command = Command::Resume { ticket: bytes.expose(), asks_name: true, data };
        self.exchange(("Resuming", 4), server, &command, |server, cx| {
            let mut buffer = [0; MAX_MESSAGE];
            let mut once = Once::new(data.map_or(FollowUp::End, FollowUp::Send), &mut buffer);
            let resumed =
                link::run(&mut Resumption::new(ticket, &mut once).asking_name(), server, cx)?;
            let name = resumed.name().unwrap_or_default().as_bytes();
            Ok(answer(&resumed.session_key.fingerprint(), Some(name), once.reply()))
        })
    }

    pub fn change_password(
        &mut self,
        server: &str,
        old: &Account,
        new: &Account,
    ) -> Result<Report> {
        self.retrying(|client| {
            let (evaluator, details) = (client.evaluator, client.prepared_for(server, old)?);
            let command = Command::ChangePassword(details, password(&new.normalised));
            let messages = old.messages(evaluator) + new.messages(evaluator);
            client.exchange(("Changing the password", messages), server, &command, |server, cx| {
                let credentials = new.credentials()?;
                let script = Once::new(FollowUp::ChangePassword(&credentials), &mut []);
                old.log_in(evaluator, script, server, cx).map(Vec::from)
            })
        })
    }

    /// `in_process` does what a device would do for `command`, and gives the same answer.
    fn exchange(
        &mut self,
        (doing, messages): (&'static str, usize),
        server: &str,
        command: &Command,
        in_process: impl FnOnce(&mut dyn Transport, &mut Context) -> velu::Result<Vec<u8>>,
    ) -> Result<Report> {
        let (start, was_prepared) = (Instant::now(), self.prepared.is_some());
        let Prepared { server: mut link, cost: before, elapsed } = match self.prepared.take() {
            Some(prepared) => prepared,
            None => Prepared {
                server: self.connect(server)?,
                cost: Cost::default(),
                elapsed: Duration::ZERO,
            },
        };
        link.show(doing, messages - if was_prepared { PREPARING_MESSAGES } else { 0 });
        let (answer, cost) = match &mut self.device {
            None => {
                let answer = in_process(&mut link, &mut velu::context()?);
                (answer.map_err(|error| explained(error, &link))?, None)
            }
            Some(device) => {
                let answer = device.relay(command, &mut link as &mut dyn Transport);
                self.lost_preparation = was_prepared && answer.is_err() && !link.has_evaluated();
                let answer = answer.map_err(|error| explained(error, &link))?;
                let count = before.count.saturating_add(answer.cost.count);
                let stack_bytes = before.stack_bytes.max(answer.cost.stack_bytes);
                (answer.result, Some((device.unit(), Cost { count, stack_bytes })))
            }
        };
        let answer = Zeroizing::new(answer);
        let (session, rest) = answer.split_at(answer.len().min(16));
        let ((attachment, reply), has_reply) = match command {
            Command::GetTicket(_, data) | Command::Resume { data, .. } => {
                let split = rest
                    .split_first()
                    .and_then(|(&length, rest)| rest.split_at_checked(length.into()));
                (split.context("the device's answer is cut short")?, data.is_some())
            }
            _ => ((&[][..], rest), matches!(command, Command::Send(..))),
        };
        let is_session = !matches!(
            command,
            Command::Register(..) | Command::Enrol(..) | Command::ChangePassword(..)
        );
        Ok(Report {
            session: hex::encode(session),
            reply: has_reply.then(|| String::from_utf8_lossy(reply).into()),
            attachment: attachment.to_vec().into(),
            traffic: link.traffic(),
            cost,
            elapsed: elapsed + start.elapsed(),
            bytes_after_password: is_session.then(|| link.bytes_after_password()),
            preparation_count: before.count,
        })
    }
}
