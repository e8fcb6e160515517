//! `velu register`, `velu login` and `velu passwd`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::Value;
use velu::link::{Connection, Trust};
use velu::{NormalisedCredentials, stretch};
use velu_core::opaque::{Invitation, Stretch, Suite};
use velu_device::MAX_SEND;

use crate::client::{Account, Client, Options, Report};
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
    /// The account's OPAQUE suite; `rfc9807` is not post-quantum
    #[arg(long, default_value = "default", value_parser = suites())]
    suite: Suite,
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
    #[arg(long, value_name = "SUITE", value_parser = suites(), conflicts_with = "device")]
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

fn suites() -> impl TypedValueParser<Value = Suite> {
    PossibleValuesParser::new(Suite::ALL.iter().map(|suite| suite.name()))
        .try_map(|name| name.parse())
}

impl Arguments {
    /// Everything that can fail without a password is done before one is asked for.
    fn client(&self) -> Result<Client> {
        NormalisedCredentials::normal_name(&self.user)?;
        ensure!(
            self.client.device.is_none() || self.argon2 == Preset::Device,
            "a device has memory only for the Argon2id preset `device`"
        );
        let trust = match &self.ca {
            Some(path) => Some(Trust::from_pem(path)?),
            None => self.tls.then(Trust::system).transpose()?,
        };
        Ok(Client { trust, ..self.client.client(self.client.open_device()?)? })
    }

    fn ask(&self, prompt: &str, confirm: bool) -> Result<Account> {
        let password = if self.password_stdin {
            password::from_stdin()?
        } else {
            password::from_prompt(prompt, confirm)?
        };
        Ok(Account {
            normalised: NormalisedCredentials::new(&self.user, &password)?,
            suite: self.suite,
            stretch: self.argon2.into(),
        })
    }

    fn print(
        &self,
        report: &Report,
        account: &Account,
        client: &Client,
        text: String,
    ) -> Result<()> {
        if self.json {
            return output::line(Value::from(report.to_json(account, client.evaluator)));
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
    let mut client = arguments.client()?;
    ensure!(
        client.trust.is_some() || Connection::is_local(&arguments.server)?,
        "registering with another machine needs TLS, or anyone on the way could take the account; add --tls, or --ca FILE"
    );
    let account = arguments.ask("Password", true)?;
    let report = client.register(&arguments.server, &account, &code)?;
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
    let (mut client, account) = (arguments.client()?, arguments.ask("Password", false)?);
    let report = client.login(&arguments.server, &account, data)?;
    let reply =
        report.reply.as_ref().map(|reply| format!("  reply    {reply:?}\n")).unwrap_or_default();
    let (user, session) = (account.normalised.name(), &report.session);
    let text = format!("Logged in as {user}.\n  session  {session}\n{reply}{}", report.costs());
    arguments.print(&report, &account, &client, text)
}

pub fn passwd(Passwd { account: arguments, new_suite, new_argon2 }: &Passwd) -> Result<()> {
    let (mut client, old) = (arguments.client()?, arguments.ask("Current password", false)?);
    let new = arguments.ask("New password", true).map_err(|error| {
        if arguments.password_stdin {
            error.context("the new password goes on the second line of stdin")
        } else {
            error
        }
    })?;
    let (suite, stretch) =
        (new_suite.unwrap_or(old.suite), new_argon2.map_or(old.stretch, Into::into));
    let new = Account { suite, stretch, ..new };
    let report = client.change_password(&arguments.server, &old, &new)?;
    arguments.print(
        &report,
        &new,
        &client,
        format!("Changed the password of {}.", new.normalised.name()),
    )
}
