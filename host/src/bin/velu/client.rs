//! The client half of a command, in this process or in firmware.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::{Map, Value};
use velu::NormalisedCredentials;
use velu::internal::password;
use velu::link::{self, Connection, Traffic, Transport, Trust};
use velu_core::conversation::{self, FollowUp, Once};
use velu_core::opaque::{Credentials, Invitation, Registration, Stretch, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Context, MAX_MESSAGE};
use velu_device::{Command, Cost, Unit};
use velu_lab::Device;

use crate::output;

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
}

impl Options {
    pub fn open_device(&self) -> Result<Option<Device>> {
        self.logs.open(self.device.as_deref())
    }

    pub fn client(&self, device: Option<Device>) -> Result<Client> {
        let evaluator = match &*self.oprf {
            "opus" => Evaluator::Opus(best_window(device.is_some())),
            name => name.parse()?,
        };
        Ok(Client { device, evaluator, trust: None })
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
}

impl Account {
    pub fn new(name: &str, password: &str, suite: Suite) -> velu::Result<Self> {
        Ok(Self {
            normalised: NormalisedCredentials::new(name, password)?,
            suite,
            stretch: Stretch::DEVICE,
        })
    }

    fn credentials(&self) -> velu::Result<Credentials> {
        Ok(self.normalised.credentials_for(self.suite)?.stretched(self.stretch))
    }

    fn for_device(&self, evaluator: Evaluator) -> velu_device::Account<'_> {
        let (name, password) = (self.normalised.name(), password(&self.normalised));
        velu_device::Account { suite: self.suite, evaluator, name, password }
    }

    /// How many messages a registration or a login has, near enough for a progress bar.
    fn messages(&self, evaluator: Evaluator) -> usize {
        4 + self.suite.prf_length().map_or(0, |length| evaluator.messages(length))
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
}

/// What an exchange gave and what it cost.
pub struct Report {
    /// The session key's fingerprint, in hex; empty after a registration.
    pub session: String,
    /// The answer to what was sent through the channel.
    pub reply: Option<String>,
    pub traffic: Traffic,
    pub cost: Option<(Unit, Cost)>,
    pub elapsed: Duration,
}

impl Client {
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
        let (evaluator, details) = (self.evaluator, account.for_device(self.evaluator));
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
        let command = Command::ChangePassword(old.for_device(evaluator), password(&new.normalised));
        let messages = old.messages(evaluator) + new.messages(evaluator);
        self.exchange(("Changing the password", messages), server, &command, |server, cx| {
            old.log_in(evaluator, FollowUp::ChangePassword(&new.credentials()?), server, cx)
        })
    }

    /// `in_process` does what a device would do for `command`, and gives the same answer.
    fn exchange(
        &mut self,
        progress: (&'static str, usize),
        server: &str,
        command: &Command,
        in_process: impl FnOnce(&mut dyn Transport, &mut Context) -> velu::Result<Vec<u8>>,
    ) -> velu::Result<Report> {
        let start = Instant::now();
        let connection = match &self.trust {
            Some(trust) => Connection::open_tls(server, trust)?,
            None => Connection::open(server)?,
        };
        let mut server = Watched::new(connection, progress);
        let (answer, cost) = match &mut self.device {
            None => (in_process(&mut server, &mut velu::context()?)?, None),
            Some(device) => {
                let answer = device.relay(command, &mut server as &mut dyn Transport)?;
                (answer.result, Some((device.unit(), answer.cost)))
            }
        };
        let (session, reply) = answer.split_at(answer.len().min(16));
        Ok(Report {
            session: hex::encode(session),
            reply: matches!(command, Command::Send(..))
                .then(|| String::from_utf8_lossy(reply).into()),
            traffic: server.connection.traffic(),
            cost,
            elapsed: start.elapsed(),
        })
    }
}

impl Report {
    pub fn to_json(&self, account: &Account, evaluator: Evaluator) -> Map<String, Value> {
        let mut object = Map::from_iter([("ok".into(), true.into())]);
        object.insert("user".into(), account.normalised.name().into());
        object.insert("suite".into(), account.suite.name().into());
        if account.suite.prf_length().is_some() {
            object.insert("oprf".into(), evaluator.to_string().into());
        }
        object.extend(self.reply.clone().map(|reply| ("reply".into(), reply.into())));
        if !self.session.is_empty() {
            object.insert("session".into(), self.session.clone().into());
        }
        object.insert("bytes_sent".into(), self.traffic.bytes_sent.into());
        object.insert("bytes_received".into(), self.traffic.bytes_received.into());
        object.insert("round_trips".into(), self.traffic.round_trips.into());
        output::add_cost(&mut object, self.cost);
        object
    }

    /// The costs, as indented lines for people.
    pub fn costs(&self) -> String {
        let Traffic { bytes_sent, bytes_received, round_trips, .. } = self.traffic;
        let mut text = format!(
            "  link     {} bytes sent, {} received, {round_trips} round trips\n  time     {:.2} s",
            HumanCount(bytes_sent),
            HumanCount(bytes_received),
            self.elapsed.as_secs_f64()
        );
        if let Some((unit, cost)) = self.cost {
            let emulated =
                if unit == Unit::Instructions { " (emulated; these are not cycles)" } else { "" };
            text += &format!(
                "\n  work     {} {}{emulated}",
                HumanCount(cost.count),
                output::unit_name(unit)
            );
            text += &format!("\n  stack    {} bytes", HumanCount(cost.stack_bytes.into()));
        }
        text
    }
}

/// A connection whose messages move a progress bar. The bar shows only on a terminal.
struct Watched {
    connection: Connection,
    bar: ProgressBar,
}

impl Watched {
    fn new(connection: Connection, (doing, messages): (&'static str, usize)) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} [{bar:40}] {percent}% {elapsed}");
        let bar = ProgressBar::new(messages as u64).with_message(doing);
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { connection, bar }
    }
}

impl Transport for Watched {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.connection.send(message).inspect(|()| self.bar.inc(1))
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.connection.receive().inspect(|_| self.bar.inc(1))
    }
}
