//! The command `user invite`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use velu_core::internal::opaque::normal_name;
use velu_core::opaque::Suite;

use super::output::{self, Listing};
use super::{data, names};
use crate::{Error, Store};

#[derive(clap::Args)]
#[group(id = "invitation")]
pub struct Arguments {
    /// The name
    #[arg(required_unless_present = "from")]
    user: Option<String>,
    /// Invite every name in this file, which has one on each line, or none of them; prints CSV
    #[arg(long, value_name = "FILE", conflicts_with = "user", requires = "suite")]
    from: Option<PathBuf>,
    /// Make a code that enrols in this suite, and needs no TLS
    #[arg(long, value_parser = PossibleValuesParser::new(["hybrid", "compact"]).try_map(|name| name.parse::<Suite>()))]
    suite: Option<Suite>,
    /// How long the code lasts, such as 90m or 30days
    #[arg(long, value_name = "TIME", default_value = "7days", value_parser = humantime::parse_duration)]
    expires: Duration,
}

fn open(store: &data::Options) -> Result<Store> {
    if !store.location()?.exists() {
        output::note("There was no store there, so this makes one.");
    }
    store.open_or_create()
}

pub fn run(arguments: &Arguments, store: &data::Options, json: bool) -> Result<()> {
    let Arguments { user, from, suite, expires } = arguments;
    if let Some((path, suite)) = from.as_ref().zip(*suite) {
        let users = names::read(path)?;
        let codes = open(store)?.invite_to_enrol(&users, suite, *expires)?;
        let mut listing = Listing::new(json.then_some("invitations"), "user,invitation\n")?;
        for (user, code) in users.iter().zip(codes.iter().map(|code| code.expose())) {
            listing.entry(
                || json!({ "user": user, "invitation": *code }),
                format_args!("{},{}", names::cell(user), *code),
            )?;
        }
        return listing.end();
    }
    let user = normal_name(user.as_deref().unwrap_or_default())?;
    let code = match *suite {
        Some(suite) => open(store)?.invite_to_enrol(&[&user], suite, *expires)?[0].expose(),
        None => {
            hex::encode(open(store)?.invite(&user, *expires).map_err(own_refusal)?.expose()).into()
        }
    };
    if json {
        return output::line(json!({ "ok": true, "user": user, "invitation": *code }));
    }
    output::line(&*code)
}

/// A store's refusal, without the words that a client would put around it.
fn own_refusal(error: Error) -> anyhow::Error {
    error.refusal().map_or_else(|| error.into(), anyhow::Error::from)
}
