//! `velu psi serve`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use velu_net::Network;
use velu_net::listener::{Limits, Listener};
use velu_psi::internal::{Responder, limits, quota_fault};
use velu_psi::{Policy, Served, Service, Shard, Store};
use velu_server::internal::{config, log, process};

use super::setup::Set;
use crate::listen;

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
    /// Processor time spent in five minutes on one client's queries that end without answers
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().wasted_work.as_secs(), value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    address_work: u64,
    /// Take the PROXY protocol from these addresses or networks, separated by commas, and from no others
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    trusted_proxy: Vec<Network>,
    #[command(flatten)]
    _config: config::File,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // A bad address should not wait for the set-up to be found out.
    drop(listen::bind(&arguments.listen)?);
    process::prepare()?;
    let (service, mut limits) = (Arc::new(set_up(arguments)?), limits());
    limits.wasted_work = Duration::from_secs(arguments.address_work);
    let listener =
        Listener::bind(&arguments.listen, limits)?.behind(arguments.trusted_proxy.clone());
    process::stop_on_signal(&listener.control().stop_flag())?;
    process::check_connections(limits.max_connections, listener.max_connections());
    log::first(&json!({ "event": "listening", "address": listener.address() }));

    let (watched, was_in_memory) = (service.clone(), AtomicBool::new(false));
    watch_allowances(&watched, &was_in_memory);
    let report = move |peer, result| {
        report(peer, result);
        watch_allowances(&watched, &was_in_memory);
    };
    log::finish(listener.run(Responder { service, report }));
    Ok(())
}

/// Logs when the count of items moves to memory, and when it moves back.
fn watch_allowances(service: &Service, was_in_memory: &AtomicBool) {
    let fault = quota_fault(service);
    if was_in_memory.swap(fault.is_some(), Ordering::SeqCst) != fault.is_some() {
        log::write(match fault {
            None => json!({ "event": "allowances", "ok": true }),
            Some(fault) => {
                let error = format!("{fault}; allowances are counted in memory");
                json!({ "event": "allowances", "ok": false, "error": error })
            }
        });
    }
}

fn set_up(Arguments { set, max_items, .. }: &Arguments) -> Result<Service> {
    let ((items, mut policy), cx) = (set.read()?, &mut velu::context()?);
    policy.max_items = *max_items;
    let mut store = Store::open(&set.folder.data, cx)?;
    Set::evaluate(&mut store, &items, &policy, Shard::WHOLE)?;
    Ok(Service::new(&mut store, &items, policy, cx)?)
}

fn report(peer: SocketAddr, result: velu_net::Result<Served>) {
    match result {
        Ok(Served { oprf, items, .. }) => log::write(
            json!({ "event": "query", "ok": true, "oprf": oprf.name(), "items": items, "peer": peer }),
        ),
        Err(error) => log::failure(
            peer,
            json!({ "event": "query", "ok": false, "error": error.to_string(), "peer": peer }),
        ),
    }
}
