//! `velu register`, `velu login` and `velu passwd`.

use std::path::PathBuf;
use std::thread;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;
use velu::NormalisedCredentials;
use velu::internal::password as normal_password;
use velu::link::Connection;
use velu_core::internal::opaque::{is_rfc9807, needs_tls_to_move};
use velu_core::opaque::rfc9807::Profile;
use velu_core::opaque::{EnrolmentCode, Invitation, Realm, Suite};
use velu_core::{Error, Refusal};
use velu_server::internal::{ProfileOptions, suite_parser};

use crate::client::{Account, Admission, Client};
use crate::client_options::Options;
use crate::costs::Costs;
use crate::report::Report;
use crate::{output, password, remote, ticket_file};

#[derive(clap::Args)]
pub struct Arguments {
    /// The account's name
    user: String,
    #[command(flatten)]
    remote: remote::Options,
    #[command(flatten)]
    client: Options,
    /// The service's name, as its server has it; only in the hybrid and compact suites
    #[arg(long, value_name = "NAME")]
    realm: Option<Realm>,
    /// The account's Argon2id: small, device, standard, strong, maximum, or m=KIB,t=PASSES,p=LANES; a device can open only the first two
    #[arg(long, value_name = "COSTS", default_value = "device")]
    argon2: Costs,
    /// Read the password from the first line of stdin, not from a hidden prompt
    #[arg(long)]
    password_stdin: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    profile: ProfileOptions,
}

#[derive(clap::Args)]
pub struct Register {
    #[command(flatten)]
    pub account: Arguments,
    /// The code that `velu user invite` printed; one that was made with --suite needs no TLS
    #[arg(long, value_name = "CODE", env = "VELU_INVITATION", hide_env_values = true)]
    invitation: Option<String>,
    /// After "outcome unknown": log in first, and register only if that is refused
    #[arg(long)]
    settle: bool,
}

#[derive(clap::Args)]
pub struct Login {
    #[command(flatten)]
    pub account: Arguments,
    #[command(flatten)]
    data: remote::Data,
    /// Also get a ticket for `velu resume`, and write it to this file, in place of any older one
    #[arg(long, value_name = "FILE")]
    save_ticket: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Passwd {
    #[command(flatten)]
    pub account: Arguments,
    /// Also move the account to this suite
    #[arg(long, value_name = "SUITE", value_parser = suite_parser(), conflicts_with = "device")]
    new_suite: Option<Suite>,
    /// Also move the account to these costs of Argon2id
    #[arg(long, value_name = "COSTS", conflicts_with = "device")]
    new_argon2: Option<Costs>,
    /// After "outcome unknown": log in with the new password first, and change it only if that is refused
    #[arg(long)]
    settle: bool,
}

impl Arguments {
    /// Everything that can fail without a password is done before one is asked for.
    fn client(&self, new_suite: Option<Suite>) -> Result<Client> {
        NormalisedCredentials::normal_name(&self.user)?;
        let has_realm = self.client.suite()?.has_realm() || new_suite.is_some_and(Suite::has_realm);
        ensure!(has_realm || self.realm.unwrap_or_default() == Realm::default(), Error::NoRealm);
        ensure!(
            self.client.device.is_none() || matches!(self.argon2, Costs::Small | Costs::Device),
            "a device has memory only for the Argon2id presets `small` and `device`"
        );
        if self.profile.profile() != Profile::DEFAULT {
            const FLAGS: &str = "--context, --server-identity and --client-identity";
            let suites = [Some(self.client.suite()?), new_suite];
            ensure!(
                suites.into_iter().flatten().any(is_rfc9807),
                "{FLAGS} are only for the rfc9807 suites"
            );
            ensure!(
                self.client.device.is_none(),
                "{FLAGS} are fixed in firmware, so they cannot go with --device"
            );
        }
        let trust = self.remote.trust()?;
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
            costs: self.argon2,
            profile: Box::leak(Box::new(self.profile.profile())),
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
                scope.spawn(|| client.prepare(&self.remote.server, suite, self.password_stdin));
            let typed = ask()?;
            // A failure here is met again by the login, which then reports it.
            let _ = preparing.join();
            Ok(typed)
        })
    }

    /// Says which option a refusal is about. `suite` is that of the new record, or else the account's.
    fn explained(&self, result: Result<Report>, suite: Suite, client: &Client) -> Result<Report> {
        if protocol_error(&result) == Some(Error::Denied) && is_rfc9807(self.client.suite()?) {
            output::note(
                "note: --argon2, --context and both identities must also be the account's and the server's.",
            );
        }
        let (Some(Error::Refused(refusal)), old_suite) =
            (protocol_error(&result), self.client.suite()?)
        else {
            return result;
        };
        match refusal {
            Refusal::SuiteOff if suite == old_suite => {
                output::note(format_args!("note: --suite is {suite}."))
            }
            Refusal::SuiteOff if is_rfc9807(suite) && !is_rfc9807(old_suite) => {
                output::note(format_args!(
                    "note: the suites are {old_suite} and {suite}. A server with identities of its own allows no such move."
                ))
            }
            Refusal::SuiteOff => {
                output::note(format_args!("note: the suites are {old_suite} and {suite}."))
            }
            Refusal::EvaluatorOff => {
                output::note(format_args!("note: --oprf is {}.", client.evaluator))
            }
            Refusal::OtherRealm => output::note("note: --realm must be the server's."),
            _ => {}
        }
        result
    }

    /// Has the server store a record for `new`. With `settle` it first logs in, in case an earlier
    /// try has done so.
    fn store(
        &self,
        settle: bool,
        (new, client): (&Account, &mut Client),
        store: impl FnOnce(&mut Client) -> Result<Report>,
    ) -> Result<Report> {
        if settle {
            let opened = client.login(&self.remote.server, new, None, false);
            if protocol_error(&opened) != Some(Error::Denied) {
                let report = self.explained(opened, new.suite, client)?;
                output::note(
                    "The new password opens the account, so there was nothing left to do.",
                );
                return Ok(report);
            }
        }
        let result = store(client);
        if let Some(Error::Denied | Error::Refused(Refusal::BadInvitation | Refusal::NameTaken)) =
            protocol_error(&result).filter(|_| !settle)
        {
            output::note(
                "note: if an earlier try was cut short, it may have worked; --settle logs in to find out.",
            );
        }
        self.explained(result, new.suite, client)
    }

    /// Whether nobody on the way could read an upload.
    fn is_private(&self, client: &Client) -> Result<bool> {
        Ok(client.trust.is_some() || Connection::is_local(&self.remote.server)?)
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
                report.to_json((account.normalised.name(), account.suite), Some(client.evaluator)),
            ));
        }
        output::line(text)
    }
}

fn protocol_error<T>(result: &Result<T>) -> Option<Error> {
    match result.as_ref().err()?.downcast_ref()? {
        velu::Error::Protocol(error) => Some(*error),
        _ => None,
    }
}

/// No mistake makes one kind of code pass for the other, so an enrolment's never crosses the link.
fn admission(code: Option<&str>) -> Result<Admission> {
    let mut invitation = Invitation::zero();
    match code.map(str::trim) {
        Some(code) if hex::decode_to_slice(code, invitation.expose_mut()).is_err() => {
            code.parse::<EnrolmentCode>().map(Admission::Enrolment).map_err(|error| {
                anyhow!(
                    "an invitation is the 32 hex digits that `velu user invite` prints, and {error}"
                )
            })
        }
        _ => Ok(Admission::Invitation(invitation)),
    }
}

pub fn register(Register { account: arguments, invitation, settle }: &Register) -> Result<()> {
    let admission = admission(invitation.as_deref())?;
    let (suite, mut client) = if let Admission::Enrolment(code) = &admission {
        let (suite, chosen) = (code.suite(), arguments.client.chosen_suite()?);
        if let Some(other) = chosen.filter(|&chosen| chosen != suite) {
            bail!("the invitation is for the {suite} suite, and not for {other}");
        }
        (suite, arguments.client(Some(suite))?)
    } else {
        let client = arguments.client(None)?;
        ensure!(
            arguments.is_private(&client)?,
            "registering with another machine needs TLS, or anyone on the way could take the account; add --tls, or --ca FILE, or use a code from `velu user invite --suite`"
        );
        (arguments.client.suite_with_advice()?, client)
    };
    let account = arguments.ask("Password", true, suite)?;
    let register =
        |client: &mut Client| client.register(&arguments.remote.server, &account, &admission);
    let report = arguments.store(*settle, (&account, &mut client), register)?;
    let text = format!("Registered {}.", account.normalised.name());
    arguments.print(&report, &account, &client, text)
}

pub fn login(Login { account: arguments, data, save_ticket }: &Login) -> Result<()> {
    let data = data.bytes()?;
    save_ticket.iter().try_for_each(|path| ticket_file::check_writable(path))?;
    let (mut client, suite) = (arguments.client(None)?, arguments.client.suite()?);
    let account =
        arguments.while_preparing(&mut client, || arguments.ask("Password", false, suite))?;
    let report = client.login(&arguments.remote.server, &account, data, save_ticket.is_some());
    let report = arguments.explained(report, suite, &client)?;
    save_ticket.iter().try_for_each(|path| ticket_file::write(path, &report.attachment))?;
    let text =
        format!("Logged in as {}.\n{}", account.normalised.name(), report.session_and_costs());
    arguments.print(&report, &account, &client, text)
}

pub fn passwd(Passwd { account: arguments, new_suite, new_argon2, settle }: &Passwd) -> Result<()> {
    let (mut client, suite) = (arguments.client(*new_suite)?, arguments.client.suite()?);
    let new_suite = new_suite.unwrap_or(suite);
    ensure!(
        !needs_tls_to_move(suite, new_suite) || arguments.is_private(&client)?,
        "moving an account from {suite} to {new_suite} needs TLS, or a quantum computer could later read its new record; add --tls, or --ca FILE"
    );
    let has_identities = arguments.profile.profile().with_context(&[]) != Profile::DEFAULT;
    ensure!(
        !has_identities || is_rfc9807(suite),
        "an account moves from {suite} to {new_suite} only under the default identities, since no login has shown that others are the server's"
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
    new.costs = new_argon2.unwrap_or(old.costs);
    let keeps_password = normal_password(&old.normalised) == normal_password(&new.normalised);
    if new_suite != suite && keeps_password {
        output::note(format_args!(
            "warning: the password is unchanged, so it stays only as safe as its past logins in {suite} were."
        ));
    }
    let change = |client: &mut Client| client.change_password(&arguments.remote.server, &old, &new);
    // No login tells two records of the same credentials apart, and storing another does no harm.
    let is_same = keeps_password && new.costs == old.costs && new_suite == suite;
    let report = arguments.store(*settle && !is_same, (&new, &mut client), change)?;
    arguments.print(
        &report,
        &new,
        &client,
        format!("Changed the password of {}.", new.normalised.name()),
    )
}
