//! The command `user`, for accounts. It works beside running servers.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use serde_json::json;
use velu_core::internal::opaque::normal_name;

use super::output::{self, Listing};
use super::{data, invite};
use crate::{Store, TicketEntry};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a one-time code that lets this name register
    Invite {
        #[command(flatten)]
        arguments: invite::Arguments,
        #[command(flatten)]
        common: Common,
    },
    /// Print every account's name; with --json, its suite and seed too
    List(Common),
    /// Print each ticket's id, when it was issued, when it expires, and its account
    Tickets {
        /// Only this name's
        user: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// End an account's tickets, so that its devices must log in again
    Revoke {
        /// The name
        user: String,
        /// Only the ticket with this id
        #[arg(long, value_name = "ID", value_parser = ticket_id)]
        ticket: Option<[u8; 16]>,
        #[command(flatten)]
        common: Common,
    },
    /// Delete an account and its tickets, or withdraw an invitation
    Remove {
        /// The name
        user: String,
        #[command(flatten)]
        common: Common,
    },
    /// Forget the guesses, OPRF answers and failures at an account, or from an address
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
            | Self::Tickets { common, .. }
            | Self::Revoke { common, .. }
            | Self::Remove { common, .. }
            | Self::Unlock { common, .. } => common.json,
        }
    }
}

pub fn run(command: &Command) -> Result<()> {
    let (object, text) = match command {
        Command::List(common) => return list(&common.store.open()?, common.json),
        Command::Invite { arguments, common } => {
            return invite::run(arguments, &common.store, common.json);
        }
        Command::Tickets { user, common } => {
            return tickets(&common.store.open()?, user.as_deref(), common.json);
        }
        Command::Revoke { user, ticket, common } => {
            let (user, store) = (normal_name(user)?, common.store.open()?);
            check_account(&store, &user)?;
            let count = store.revoke_tickets(&user, ticket.as_ref())?;
            ensure!(count > 0 || ticket.is_none(), "{user:?} has no such ticket");
            (
                json!({ "ok": true, "user": user, "revoked": count }),
                format!("Tickets revoked: {count}."),
            )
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

fn list(store: &Store, json: bool) -> Result<()> {
    let mut listing = Listing::new(json.then_some("users"), "")?;
    store.each_account(|user, record| {
        let entry = || {
            let (suite, seed) =
                record.map(|record| (record.suite().name(), hex::encode(record.seed()))).unzip();
            json!({ "user": user, "suite": suite, "seed": seed })
        };
        listing.entry(entry, user)
    })?;
    listing.end()
}

fn tickets(store: &Store, user: Option<&str>, json: bool) -> Result<()> {
    let user = user.map(normal_name).transpose()?;
    user.iter().try_for_each(|user| check_account(store, user))?;
    let mut listing = Listing::new(json.then_some("tickets"), "")?;
    store.each_ticket(user.as_deref(), |TicketEntry { id, user, issued, expires }| {
        let (id, [issued, expires]) = (hex::encode(id), [issued, expires].map(rfc3339));
        let entry = || json!({ "id": id, "user": user, "issued": issued, "expires": expires });
        listing.entry(entry, format_args!("{id}  {issued}  {expires}  {user}"))
    })?;
    listing.end()
}

/// A damaged row may hold a time that the format cannot.
fn rfc3339(time: &SystemTime) -> String {
    let end_of_9999 = SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799);
    humantime::format_rfc3339_seconds(end_of_9999.min(*time)).to_string()
}

/// A mistyped name must not look like one without tickets.
fn check_account(store: &Store, user: &str) -> Result<()> {
    ensure!(store.find(user)?.is_some(), "{user:?} has no account");
    Ok(())
}

fn ticket_id(text: &str) -> Result<[u8; 16], &'static str> {
    hex::FromHex::from_hex(text).or(Err("an id is the 32 hex digits that `user tickets` prints"))
}
