//! `velu register`, `velu login` and `velu passwd`.

use std::path::PathBuf;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use velu::internal::password as normal_password;
use velu::link::{Connection, Trust};
use velu::{NormalisedCredentials, stretch};
use velu_core::Refusal;
use velu_core::internal::opaque::needs_tls_to_move;
use velu_core::opaque::{Invitation, Realm, Stretch, Suite};
use velu_device::MAX_SEND;
use velu_server::internal::suite_parser;

use crate::client::{Account, Client, Options};
use crate::report::Report;
use crate::{output, password};

#[derive(clap::Args)]
pub struct Arguments {
    /// The account's name
    user: String,
    /// The server, as HOST:PORT
    #[arg(long, value_name = "ADDR")]
    server: String,
    #[command(flatten)]
    client: Options,
    /// The service's name, as its server has it; only in the hybrid and compact suites
    #[arg(long, value_name = "NAME")]
    realm: Option<Realm>,
    /// The account's Argon2id preset; a device can open only `device`
    #[arg(long, value_name = "PRESET", default_value = "device")]
    argon2: Preset,
    /// Connect over TLS, trusting the system's certificate authorities
    #[arg(long)]
    tls: bool,
    /// Connect over TLS, trusting only the certificates in this PEM file
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Read the password from the first line of stdin, not from a hidden prompt
    #[arg(long)]
    password_stdin: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Register {
    #[command(flatten)]
    pub account: Arguments,
    /// The code that `velu user invite` printed
    #[arg(long, value_name = "CODE", env = "VELU_INVITATION", hide_env_values = true)]
    invitation: Option<String>,
}

#[derive(clap::Args)]
pub struct Login {
    #[command(flatten)]
    pub account: Arguments,
    /// Then send this through the encrypted channel, and print the service's reply
    #[arg(long, value_name = "TEXT")]
    send: Option<String>,
}

#[derive(clap::Args)]
pub struct Passwd {
    #[command(flatten)]
    pub account: Arguments,
    /// Also move the account to this suite
    #[arg(long, value_name = "SUITE", value_parser = suite_parser(), conflicts_with = "device")]
    new_suite: Option<Suite>,
    /// Also move the account to this Argon2id preset
    #[arg(long, value_name = "PRESET", conflicts_with = "device")]
    new_argon2: Option<Preset>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Preset {
    /// 32 KiB, 8 passes
    Device,
    /// 19 MiB, 2 passes
    Standard,
    /// 64 MiB, 3 passes
    Strong,
    /// 2 GiB, 1 pass
    Maximum,
}

impl From<Preset> for Stretch {
    fn from(preset: Preset) -> Self {
        match preset {
            Preset::Device => stretch::DEVICE,
            Preset::Standard => stretch::STANDARD,
            Preset::Strong => stretch::STRONG,
            Preset::Maximum => stretch::MAXIMUM,
        }
    }
}

impl Arguments {
    /// Everything that can fail without a password is done before one is asked for.
    fn client(&self, new_suite: Option<Suite>) -> Result<Client> {
        NormalisedCredentials::normal_name(&self.user)?;
        let has_realm = self.client.suite()?.has_realm() || new_suite.is_some_and(Suite::has_realm);
        ensure!(
            has_realm || self.realm.unwrap_or_default() == Realm::default(),
            velu_core::Error::NoRealm
        );
        ensure!(
            self.client.device.is_none() || self.argon2 == Preset::Device,
            "a device has memory only for the Argon2id preset `device`"
        );
        let trust = match &self.ca {
            Some(path) => Some(Trust::from_pem(path)?),
            None => self.tls.then(Trust::system).transpose()?,
        };
        let mut client = self.client.client(self.client.open_device()?)?;
        client.trust = trust;
        Ok(client)
    }

    fn ask(&self, prompt: &str, confirm: bool, suite: Suite) -> Result<Account> {
        let password = if self.password_stdin {
            password::from_stdin()?
        } else {
            password::from_prompt(prompt, confirm)?
        };
        Ok(Account {
            normalised: NormalisedCredentials::new(&self.user, &password)?,
            suite,
            stretch: self.argon2.into(),
            realm: self.realm.filter(|_| suite.has_realm()).unwrap_or_default(),
        })
    }

    /// Asks for passwords, while a device prepares its login.
    fn while_preparing<T>(
        &self,
        client: &mut Client,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let suite = self.client.suite()?;
        if !client.prepares(suite) {
            return ask();
        }
        thread::scope(|scope| {
            let preparing =
                scope.spawn(|| client.prepare(&self.server, suite, self.password_stdin));
            let typed = ask()?;
            // A failure here is met again by the login, which then reports it.
            let _ = preparing.join();
            Ok(typed)
        })
    }

    /// Says which option a refusal is about.
    fn explained(&self, result: velu::Result<Report>, client: &Client) -> Result<Report> {
        let Err(velu::Error::Protocol(velu_core::Error::Refused(refusal))) = &result else {
            return Ok(result?);
        };
        let suite = self.client.suite()?;
        match refusal {
            Refusal::SuiteOff => output::note(format_args!("note: --suite is {suite}.")),
            Refusal::EvaluatorOff => {
                output::note(format_args!("note: --oprf is {}.", client.evaluator))
            }
            Refusal::OtherRealm => output::note("note: --realm must be the server's."),
            _ => {}
        }
        Ok(result?)
    }

    /// Whether nobody on the way could read an upload.
    fn is_private(&self, client: &Client) -> Result<bool> {
        Ok(client.trust.is_some() || Connection::is_local(&self.server)?)
    }

    fn print(
        &self,
        report: &Report,
        account: &Account,
        client: &Client,
        text: String,
    ) -> Result<()> {
        if self.json {
            return output::line(Value::from(
                report.to_json((account.normalised.name(), account.suite), client.evaluator),
            ));
        }
        output::line(text)
    }
}

pub fn register(Register { account: arguments, invitation }: &Register) -> Result<()> {
    let mut code = Invitation::zero();
    if let Some(text) = invitation {
        hex::decode_to_slice(text.trim(), code.expose_mut()).map_err(|_| {
            anyhow!("an invitation is the 32 hex digits that `velu user invite` prints")
        })?;
    }
    let mut client = arguments.client(None)?;
    ensure!(
        arguments.is_private(&client)?,
        "registering with another machine needs TLS, or anyone on the way could take the account; add --tls, or --ca FILE"
    );
    let account = arguments.ask("Password", true, arguments.client.suite_with_advice()?)?;
    let report = client.register(&arguments.server, &account, &code);
    let report = arguments.explained(report, &client)?;
    arguments.print(
        &report,
        &account,
        &client,
        format!("Registered {}.", account.normalised.name()),
    )
}

pub fn login(Login { account: arguments, send }: &Login) -> Result<()> {
    let data = send.as_deref().map(str::as_bytes);
    ensure!(
        data.is_none_or(|data| data.len() <= MAX_SEND),
        "--send takes at most {MAX_SEND} bytes"
    );
    let (mut client, suite) = (arguments.client(None)?, arguments.client.suite()?);
    let account =
        arguments.while_preparing(&mut client, || arguments.ask("Password", false, suite))?;
    let report = client.retrying(|client| client.login(&arguments.server, &account, data));
    let report = arguments.explained(report, &client)?;
    let reply =
        report.reply.as_ref().map(|reply| format!("  reply    {reply:?}\n")).unwrap_or_default();
    let (user, session) = (account.normalised.name(), &report.session);
    let text = format!("Logged in as {user}.\n  session  {session}\n{reply}{}", report.costs());
    arguments.print(&report, &account, &client, text)
}

pub fn passwd(Passwd { account: arguments, new_suite, new_argon2 }: &Passwd) -> Result<()> {
    let (mut client, suite) = (arguments.client(*new_suite)?, arguments.client.suite()?);
    let new_suite = new_suite.unwrap_or(suite);
    ensure!(
        !needs_tls_to_move(suite, new_suite) || arguments.is_private(&client)?,
        "moving an account from {suite} to {new_suite} needs TLS, or a quantum computer could later read its new record; add --tls, or --ca FILE"
    );
    let (old, mut new) = arguments.while_preparing(&mut client, || {
        let old = arguments.ask("Current password", false, suite)?;
        let new = arguments.ask("New password", true, new_suite).map_err(|error| {
            if arguments.password_stdin {
                error.context("the new password goes on the second line of stdin")
            } else {
                error
            }
        })?;
        Ok((old, new))
    })?;
    new.stretch = new_argon2.map_or(old.stretch, Into::into);
    if new_suite != suite && normal_password(&old.normalised) == normal_password(&new.normalised) {
        output::note(format_args!(
            "warning: the password is unchanged, so it stays only as safe as its past logins in {suite} were."
        ));
    }
    let report = client.retrying(|client| client.change_password(&arguments.server, &old, &new));
    let report = arguments.explained(report, &client)?;
    arguments.print(
        &report,
        &new,
        &client,
        format!("Changed the password of {}.", new.normalised.name()),
    )
}
