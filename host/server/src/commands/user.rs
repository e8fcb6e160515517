//! The command `user`, for accounts. It works beside running servers.

use std::io::{self, BufWriter, Write};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use velu_core::internal::opaque::normal_name;

use super::{data, output};
use crate::{Error, Store};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a one-time code that lets this name register
    Invite {
        /// The name
        user: String,
        /// How long the code lasts, such as 90m or 30days
        #[arg(long, value_name = "TIME", default_value = "7days", value_parser = humantime::parse_duration)]
        expires: Duration,
        #[command(flatten)]
        common: Common,
    },
    /// Print every account's name; with --json, its suite and seed too
    List(Common),
    /// Delete an account, or withdraw an invitation
    Remove {
        /// The name
        user: String,
        #[command(flatten)]
        common: Common,
    },
    /// Forget the guesses and OPRF answers at an account, or from an address
    Unlock {
        /// The name
        #[arg(required_unless_present = "address")]
        user: Option<String>,
        /// The address
        #[arg(long, value_name = "IP")]
        address: Option<IpAddr>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    #[command(flatten)]
    store: data::Options,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn json(&self) -> bool {
        match self {
            Self::List(common)
            | Self::Invite { common, .. }
            | Self::Remove { common, .. }
            | Self::Unlock { common, .. } => common.json,
        }
    }
}

pub fn run(command: &Command) -> Result<()> {
    let (object, text) = match command {
        Command::List(common) => return list(&common.store.open()?, common.json),
        Command::Invite { user, expires, common } => {
            let user = normal_name(user)?;
            if !common.store.location()?.exists() {
                output::note("There was no store there, so this makes one.");
            }
            let invited = common.store.open_or_create()?.invite(&user, *expires);
            let code = hex::encode(invited.map_err(own_refusal)?.expose());
            (json!({ "ok": true, "user": user, "invitation": code }), code)
        }
        Command::Remove { user, common } => {
            let user = normal_name(user)?;
            ensure!(
                common.store.open()?.remove(&user)?,
                "{user:?} has no account and no invitation"
            );
            (json!({ "ok": true, "user": user }), format!("Removed {user}."))
        }
        Command::Unlock { user, address, common } => {
            let store = common.store.open()?;
            user.iter().try_for_each(|user| store.unlock(&normal_name(user)?))?;
            address.iter().try_for_each(|&address| store.unlock_address(address))?;
            (json!({ "ok": true }), "Unlocked.".into())
        }
    };
    if command.json() { output::line(object) } else { output::line(text) }
}

/// A store's refusal, without the words that a client would put around it.
fn own_refusal(error: Error) -> anyhow::Error {
    error.refusal().map_or_else(|| error.into(), anyhow::Error::from)
}

/// Written as it is read, since there may be millions.
fn list(store: &Store, json: bool) -> Result<()> {
    let (mut stdout, mut separator) = (BufWriter::new(io::stdout().lock()), "");
    let mut write =
        |text: &str| stdout.write_all(text.as_bytes()).context("cannot write to stdout");
    write(if json { r#"{"ok":true,"users":["# } else { "" })?;
    store.each_account(|user, record| {
        if !json {
            return write(&format!("{user}\n"));
        }
        let (suite, seed) =
            record.map(|record| (record.suite().name(), hex::encode(record.seed()))).unzip();
        let entry = json!({ "user": user, "suite": suite, "seed": seed });
        write(&format!("{}{entry}", std::mem::replace(&mut separator, ",")))
    })?;
    write(if json { "]}\n" } else { "" })?;
    stdout.flush().context("cannot write to stdout")
}
