//! `velu psi serve`: a thread for each connection, and one query on each.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use velu::link::{self, Connection, Transport};
use velu_core::Refusal;
use velu_net::internal::Client;
use velu_psi::{Policy, Served, Service, Shard, Store};

use super::setup::Set;
use crate::{listen, output};

/// A step of a query takes a core about 3 s, and its client waits for 60. Further clients are told
/// that the server is busy.
const CONNECTIONS_PER_CORE: usize = 16;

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
    let service = Arc::new(set_up(arguments)?);
    let listener = listen::announce(&arguments.listen)?;
    let most = CONNECTIONS_PER_CORE * rayon::current_num_threads().max(2);
    let mut open: Vec<(Client, thread::JoinHandle<()>)> = Vec::new();
    loop {
        let Ok((stream, peer)) = listener.accept() else {
            // Out of file descriptors, most likely.
            thread::sleep(Duration::from_millis(50));
            continue;
        };
        open.retain(|(_, thread)| !thread.is_finished());
        let client = Client::of(peer.ip());
        let held = open.iter().filter(|(other, _)| *other == client).count();
        let started = if open.len() >= most || held >= client.share(most) {
            let busy = velu_core::Error::Refused(Refusal::Busy).into();
            Connection::accept(stream)
                .and_then(|mut connection| connection.send(&link::refusal(&busy)))
                .and(Err(busy))
        } else {
            let service = Arc::clone(&service);
            let thread =
                thread::Builder::new().spawn(move || report(peer, answer(&service, stream, peer)));
            thread
                .map(|thread| open.push((client, thread)))
                .map_err(|error| velu::Error::Io(format!("cannot start a thread: {error}")))
        };
        started.unwrap_or_else(|error| report(peer, Err(error)));
    }
}

fn set_up(Arguments { set, max_items, .. }: &Arguments) -> Result<Service> {
    let ((items, mut policy), cx) = (set.read()?, &mut velu::context()?);
    policy.max_items = *max_items;
    let mut store = Store::open(&set.folder.data, cx)?;
    Set::evaluate(&mut store, &items, &policy, Shard::WHOLE)?;
    Ok(Service::new(&mut store, &items, policy, cx)?)
}

fn answer(service: &Service, stream: TcpStream, peer: SocketAddr) -> velu::Result<Served> {
    let (mut connection, cx) = (Connection::accept(stream)?, &mut velu::context()?);
    link::run(&mut service.answer(peer.ip(), cx), &mut connection, cx)
        .inspect_err(|error| connection.refuse(error))
}

/// Clients are served whether or not anyone is still reading the events.
fn report(peer: SocketAddr, result: velu::Result<Served>) {
    let _ = output::line(match result {
        Ok(Served { oprf, items, .. }) => {
            json!({ "event": "query", "ok": true, "oprf": oprf.name(), "items": items, "peer": peer })
        }
        Err(error) => {
            json!({ "event": "query", "ok": false, "error": error.to_string(), "peer": peer })
        }
    });
}
