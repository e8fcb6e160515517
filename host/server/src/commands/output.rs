//! Writing to streams that may have been closed, which is never a reason to panic.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Context;

/// A line of results.
pub fn line(text: impl Display) -> anyhow::Result<()> {
    writeln!(io::stdout().lock(), "{text}").context("cannot write to stdout")
}

/// A line of progress or complaint.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// Why a command has failed: on stderr, and with `json` as its result too.
pub fn failure(error: &anyhow::Error, json: bool) {
    note(format_args!("error: {error:#}"));
    if json {
        let _ = line(serde_json::json!({ "ok": false, "error": format!("{error:#}") }));
    }
}
