//! `velu psi serve`.

use std::net::SocketAddr;

use anyhow::Result;
use serde_json::json;
use velu_net::listener::Listener;
use velu_psi::internal::{Responder, limits};
use velu_psi::{Policy, Served, Service, Shard, Store};

use super::setup::Set;
use crate::{listen, output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    set: Set,
    /// Where to listen, as HOST:PORT; port 0 picks a free one
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// How many items one client may ask about in a day
    #[arg(long, value_name = "N", default_value_t = Policy::default().max_items)]
    max_items: u32,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // A bad address should not wait for the set-up to be found out.
    drop(listen::bind(&arguments.listen)?);
    let service = set_up(arguments)?;
    let listener = Listener::bind(&arguments.listen, limits())?;
    listen::print_address(listener.address())?;
    listener.run(Responder { service, report });
    Ok(())
}

fn set_up(Arguments { set, max_items, .. }: &Arguments) -> Result<Service> {
    let ((items, mut policy), cx) = (set.read()?, &mut velu::context()?);
    policy.max_items = *max_items;
    let mut store = Store::open(&set.folder.data, cx)?;
    Set::evaluate(&mut store, &items, &policy, Shard::WHOLE)?;
    Ok(Service::new(&mut store, &items, policy, cx)?)
}

/// Logs a query. Clients are served whether or not anyone is still reading the log.
fn report(peer: SocketAddr, result: velu_net::Result<Served>) {
    let _ = output::line(match result {
        Ok(Served { oprf, items, .. }) => {
            json!({ "event": "query", "ok": true, "oprf": oprf.name(), "items": items, "peer": peer })
        }
        Err(error) => {
            json!({ "event": "query", "ok": false, "error": error.to_string(), "peer": peer })
        }
    });
}
