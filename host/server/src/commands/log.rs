//! The server's log: one JSON object a line.

use std::net::SocketAddr;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};
use velu_core::opaque::server::{Attempt, Outcome, Request};
use velu_net::internal::Client;

use super::backlog::Backlog;
use super::log_shares::Shares;
use super::output;
use crate::{Error, Event};

static BACKLOG: Backlog = Backlog::new();
static SHARES: LazyLock<Mutex<Shares>> = LazyLock::new(Mutex::default);

pub fn start() -> std::io::Result<()> {
    BACKLOG.start(|lines| render(json!({ "event": "dropped", "lines": lines })))
}

/// Prints the line that scripts wait for. A server starts even if the log's disk is full.
pub fn first(line: &Value) {
    if let Err(error) = output::line(line) {
        output::note(format_args!("warning: {error:#}"));
    }
}

pub fn dropped() -> u64 {
    BACKLOG.dropped()
}

/// Logs the server's end, and waits a moment for whoever reads the log.
pub fn finish(unfinished: usize) {
    write(json!({ "event": "stopped", "unfinished": unfinished }));
    BACKLOG.finish();
}

/// What the client came for.
pub fn kind(event: Event) -> &'static str {
    match event.attempt.map(|attempt| attempt.request) {
        Some(Request::Register | Request::Enrol) => "register",
        Some(Request::ChangePassword) => "passwd",
        Some(Request::Resume) => "resume",
        Some(Request::Ticket) => "ticket",
        Some(_) => "login",
        None => "error",
    }
}

/// The client's claim, unless that was a ticket which nobody has.
pub fn account(event: Event<'_>) -> Option<&Attempt> {
    event.attempt.filter(|attempt| !attempt.user.is_empty())
}

pub fn event(event: Event) {
    let mut line = json!({ "event": kind(event) });
    if let Some(attempt) = account(event) {
        (line["user"], line["suite"]) = (json!(attempt.user), json!(attempt.suite.name()));
    }
    line["ok"] = event.result.is_ok().into();
    match event.result {
        Ok(Outcome::LoggedIn(session) | Outcome::Resumed(session)) => {
            line["session"] = hex::encode(session.key().fingerprint()).into();
            if let Some(id) = session.ticket() {
                line["ticket"] = hex::encode(id).into();
            }
        }
        Ok(_) => {}
        Err(Error::Protocol(velu_core::Error::Refused(why))) => {
            line["error"] = why.to_string().into()
        }
        Err(error) => line["error"] = error.to_string().into(),
    }
    line["peer"] = event.peer.to_string().into();
    // A failure that may be a guess has a budget of its own, and no flood may hide it.
    let is_attempt = event.attempt.is_some_and(|attempt| attempt.request != Request::Resume);
    match event.result {
        Err(error) if !is_attempt || error.refusal().is_some() => failure(event.peer, line),
        _ => write(line),
    }
}

/// Logs a failure, unless its client has lately caused too many.
pub fn failure(peer: SocketAddr, line: Value) {
    let client = Client::of(peer.ip());
    let has_room =
        SHARES.lock().unwrap_or_else(PoisonError::into_inner).take(client, Instant::now());
    if has_room { write(line) } else { BACKLOG.skip() }
}

/// Logs an object, with the time. It does not wait for a reader that has stalled.
pub fn write(line: Value) {
    BACKLOG.push(render(line));
}

fn render(mut line: Value) -> String {
    line["time"] = humantime::format_rfc3339_millis(SystemTime::now()).to_string().into();
    escape(&line.to_string())
}

/// JSON lets a name hold characters that some viewers take as the end of a line, or as a change of
/// direction that reorders the fields after it.
fn escape(json: &str) -> String {
    let escape = |character: char| match character {
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.into(),
    };
    json.chars().map(escape).collect()
}
