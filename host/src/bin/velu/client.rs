//! The client half of a command, in this process or in firmware.

use std::env;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use velu::NormalisedCredentials;
use velu::internal::password;
use velu::link::{self, Connection, Transport, Trust};
use velu_core::conversation::{self, FollowUp, Once};
use velu_core::opaque::{Credentials, Invitation, Realm, Registration, Stretch, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Context, Error, MAX_MESSAGE, Refusal};
use velu_device::{Command, Cost};
use velu_lab::Device;

use crate::output;
use crate::report::Report;
use crate::watched::Watched;
use velu_server::internal::suite_parser;

/// The request to prepare, the 20 keys and the 80 ciphertexts of a `hybrid` login.
const PREPARING_MESSAGES: usize = 101;

/// The options that say where and how the client runs.
#[derive(clap::Args)]
pub struct Options {
    /// Run the client in firmware: qemu-m33, qemu-m4, qemu-a53, or a board's serial port
    #[arg(long, value_name = "SPEC")]
    pub device: Option<String>,
    #[command(flatten)]
    logs: crate::logs::Options,
    /// How to evaluate the OPRF; `opus` picks the best window for the client
    #[arg(long, default_value = "ot", value_parser = ["ot", "opus", "opus-1", "opus-2", "opus-4"])]
    oprf: String,
    /// The account's suite: hybrid is the safest, compact the smallest, and rfc9807 is not post-quantum [default: $VELU_SUITE, or default]
    #[arg(long, value_parser = suite_parser())]
    suite: Option<Suite>,
}

impl Options {
    /// The suite that the flag names, or else the environment.
    pub fn chosen_suite(&self) -> Result<Option<Suite>> {
        let Some(name) =
            env::var_os("VELU_SUITE").filter(|name| self.suite.is_none() && !name.is_empty())
        else {
            return Ok(self.suite);
        };
        let suite = name.to_str().and_then(|name| name.parse().ok());
        suite.map(Some).with_context(|| {
            format!("VELU_SUITE is {name:?}, which is no suite; see --suite in --help")
        })
    }

    pub fn suite(&self) -> Result<Suite> {
        Ok(self.chosen_suite()?.unwrap_or_default())
    }

    /// The suite for a new account.
    pub fn suite_with_advice(&self) -> Result<Suite> {
        if self.chosen_suite()?.is_none() {
            output::note(
                "note: this uses the `default` suite. A better one exists: `--suite hybrid` sends less, \
                 and keeps the password safe even if CSIDH-512 falls.",
            );
        }
        self.suite()
    }

    pub fn open_device(&self) -> Result<Option<Device>> {
        self.logs.open(self.device.as_deref())
    }

    pub fn client(&self, device: Option<Device>) -> Result<Client> {
        let evaluator = match &*self.oprf {
            "opus" => Evaluator::Opus(best_window(device.is_some())),
            name => name.parse()?,
        };
        Ok(Client { device, evaluator, trust: None, prepared: None, lost_preparation: false })
    }
}

/// A device wants the fewest actions of its own; between hosts, the server's count as well.
pub fn best_window(on_device: bool) -> Window {
    if on_device { Window::Four } else { Window::Two }
}

/// Everything that opens an account.
pub struct Account {
    pub normalised: NormalisedCredentials,
    pub suite: Suite,
    pub stretch: Stretch,
    pub realm: Realm,
}

impl Account {
    pub fn new(name: &str, password: &str, suite: Suite) -> velu::Result<Self> {
        Ok(Self {
            normalised: NormalisedCredentials::new(name, password)?,
            suite,
            stretch: Stretch::DEVICE,
            realm: Realm::default(),
        })
    }

    fn credentials(&self) -> velu::Result<Credentials> {
        Ok(self.normalised.credentials_in(self.suite, self.realm)?.stretched(self.stretch))
    }

    fn for_device(&self, evaluator: Evaluator) -> velu_device::Account<'_> {
        let (name, password) = (self.normalised.name(), password(&self.normalised));
        velu_device::Account {
            realm: self.realm,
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

    /// Logs in and does `follow_up`. Like a device, it answers with the session key's fingerprint
    /// and then any reply.
    fn log_in(
        &self,
        evaluator: Evaluator,
        follow_up: FollowUp,
        server: &mut dyn Transport,
        cx: &mut Context,
    ) -> velu::Result<Vec<u8>> {
        let mut buffer = [0; MAX_MESSAGE];
        let mut script = Once::new(follow_up, &mut buffer);
        let client = conversation::Client::new(&self.credentials()?, evaluator, &mut script, cx);
        let session_key = link::run(&mut client?, server, cx)?.logged_in.session_key;
        Ok([&session_key.fingerprint(), script.reply()].concat())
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
    /// Whether a login starts with work that is worth doing before its password is known. A host
    /// does that work in milliseconds, so it saves the round trip instead.
    pub fn prepares(&self, suite: Suite) -> bool {
        self.device.is_some() && suite == Suite::Hybrid && self.evaluator == Evaluator::Ot
    }

    /// Does that work, if there is any and it is not done yet.
    pub fn prepare(&mut self, server: &str, suite: Suite, shown: bool) -> velu::Result<()> {
        if !self.prepares(suite) || self.prepared.is_some() {
            return Ok(());
        }
        let (start, mut server) = (Instant::now(), self.connect(server)?);
        if shown {
            server.show("Preparing", PREPARING_MESSAGES);
        }
        if let Some(device) = &mut self.device {
            let cost = device.relay(&Command::Prepare, &mut server as &mut dyn Transport)?.cost;
            self.prepared = Some(Prepared { server, cost, elapsed: start.elapsed() });
        }
        Ok(())
    }

    /// Runs a login, and once more if its prepared OTs had expired or lost their connection while
    /// the user typed. The server had not answered then, so that gives a false one no second guess.
    pub fn retrying<T>(
        &mut self,
        log_in: impl Fn(&mut Self) -> velu::Result<T>,
    ) -> velu::Result<T> {
        match log_in(self) {
            Err(
                velu::Error::Io(_) | velu::Error::Protocol(Error::Refused(Refusal::NotPrepared)),
            ) if self.lost_preparation => log_in(self),
            result => result,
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
    ) -> velu::Result<velu_device::Account<'a>> {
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
        invitation: &Invitation,
    ) -> velu::Result<Report> {
        let evaluator = self.evaluator;
        let command = Command::Register(account.for_device(evaluator), invitation.expose());
        self.exchange(
            ("Registering", account.messages(evaluator)),
            server,
            &command,
            |server, cx| {
                let registration = Registration::new(&account.credentials()?, evaluator, cx)?;
                link::run(&mut registration.invited(invitation), server, cx).map(|_| Vec::new())
            },
        )
    }

    pub fn login(
        &mut self,
        server: &str,
        account: &Account,
        data: Option<&[u8]>,
    ) -> velu::Result<Report> {
        let (evaluator, details) = (self.evaluator, self.prepared_for(server, account)?);
        let command = data.map_or(Command::Login(details), |data| Command::Send(details, data));
        self.exchange(
            ("Logging in", account.messages(evaluator)),
            server,
            &command,
            |server, cx| {
                account.log_in(evaluator, data.map_or(FollowUp::End, FollowUp::Send), server, cx)
            },
        )
    }

    pub fn change_password(
        &mut self,
        server: &str,
        old: &Account,
        new: &Account,
    ) -> velu::Result<Report> {
        let evaluator = self.evaluator;
        let command =
            Command::ChangePassword(self.prepared_for(server, old)?, password(&new.normalised));
        let messages = old.messages(evaluator) + new.messages(evaluator);
        self.exchange(("Changing the password", messages), server, &command, |server, cx| {
            old.log_in(evaluator, FollowUp::ChangePassword(&new.credentials()?), server, cx)
        })
    }

    /// `in_process` does what a device would do for `command`, and gives the same answer.
    fn exchange(
        &mut self,
        (doing, messages): (&'static str, usize),
        server: &str,
        command: &Command,
        in_process: impl FnOnce(&mut dyn Transport, &mut Context) -> velu::Result<Vec<u8>>,
    ) -> velu::Result<Report> {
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
            None => (in_process(&mut link, &mut velu::context()?)?, None),
            Some(device) => {
                let answer = device.relay(command, &mut link as &mut dyn Transport);
                self.lost_preparation = was_prepared && answer.is_err() && !link.has_evaluated();
                let answer = answer?;
                let count = before.count.saturating_add(answer.cost.count);
                let stack_bytes = before.stack_bytes.max(answer.cost.stack_bytes);
                (answer.result, Some((device.unit(), Cost { count, stack_bytes })))
            }
        };
        let (session, reply) = answer.split_at(answer.len().min(16));
        Ok(Report {
            session: hex::encode(session),
            reply: matches!(command, Command::Send(..))
                .then(|| String::from_utf8_lossy(reply).into()),
            traffic: link.traffic(),
            cost,
            elapsed: elapsed + start.elapsed(),
            bytes_after_password: matches!(command, Command::Login(_) | Command::Send(..))
                .then(|| link.bytes_after_password()),
            preparation_count: before.count,
        })
    }
}
