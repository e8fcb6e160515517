//! What the two-party commands share: listening, and reporting a link's traffic.

use std::net::TcpListener;

use anyhow::Result;
use serde_json::{Value, json};
use velu_net::Traffic;
pub use velu_net::listener::bind;

use crate::output;

/// Binds, and prints the line that scripts wait for.
pub fn announce(address: &str) -> Result<TcpListener> {
    let listener = bind(address)?;
    output::line(json!({ "event": "listening", "address": listener.local_addr()? }))?;
    Ok(listener)
}

/// Prints a client's result, with what has crossed its connection.
pub fn print_json(mut result: Value, traffic: Traffic) -> Result<()> {
    result["bytes_sent"] = traffic.bytes_sent.into();
    result["bytes_received"] = traffic.bytes_received.into();
    result["round_trips"] = traffic.round_trips.into();
    output::line(result)
}
