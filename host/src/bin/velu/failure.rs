//! How a command's failure is reported, to people and to scripts.

use std::process::ExitCode;
use std::time::Duration;

use serde_json::Map;
use velu_core::{Error, Refusal};

use crate::output;

/// A refusal of too many attempts, with the wait that the server has named.
#[derive(Debug, thiserror::Error)]
#[error("the server refused: there were too many failed attempts; try again in {} seconds", .0.as_secs())]
pub struct Throttled(pub Duration);

/// Prints the failure, and gives its exit status.
pub fn report(error: &anyhow::Error, json: bool) -> ExitCode {
    let protocol = match error.downcast_ref() {
        Some(velu::Error::Protocol(error)) => Some(*error),
        _ => None,
    };
    let mut fields = Map::new();
    if let Some(Throttled(wait)) = error.downcast_ref() {
        fields.insert("retry_after".into(), wait.as_secs().into());
    }
    let is_unknown = protocol == Some(Error::OutcomeUnknown);
    fields.extend(is_unknown.then(|| ("outcome".into(), "unknown".into())));
    output::failure_with(error, json.then_some(fields));
    if is_unknown {
        output::note(
            "Keep the new password. To find out and finish, run this command again with --settle.",
        );
    }
    let is_refused = matches!(protocol, Some(Error::Denied | Error::Refused(Refusal::BadTicket)));
    ExitCode::from(if is_refused { 1 } else { 2 })
}
