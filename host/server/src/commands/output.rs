//! Writing to streams that may have been closed, which is never a reason to panic.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use anyhow::Context;
use serde_json::{Map, Value};
use velu_net::internal::with_causes;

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
    failure_with(error, json.then(Map::new));
}

/// The same, with JSON if there are further fields for it.
pub fn failure_with(error: &anyhow::Error, fields: Option<Map<String, Value>>) {
    let error = with_causes(&**error);
    note(format_args!("error: {error}"));
    if let Some(fields) = fields {
        let start = [("ok".into(), false.into()), ("error".into(), error.into())];
        let _ = line(Value::Object(start.into_iter().chain(fields).collect()));
    }
}

/// A result that is written as it is read, since it may have millions of entries.
pub struct Listing {
    stdout: BufWriter<StdoutLock<'static>>,
    /// In JSON, what comes before the next entry.
    separator: Option<&'static str>,
}

impl Listing {
    /// Lines under a header, or one JSON object with an array in this field.
    pub fn new(json_field: Option<&str>, header: &str) -> anyhow::Result<Self> {
        let stdout = BufWriter::new(io::stdout().lock());
        let mut listing = Self { stdout, separator: json_field.map(|_| "") };
        match json_field {
            Some(field) => listing.write(format_args!(r#"{{"ok":true,"{field}":["#))?,
            None => listing.write(header)?,
        }
        Ok(listing)
    }

    fn write(&mut self, text: impl Display) -> anyhow::Result<()> {
        write!(self.stdout, "{text}").context("cannot write to stdout")
    }

    /// Writes the object or the line.
    pub fn entry(
        &mut self,
        object: impl FnOnce() -> Value,
        line: impl Display,
    ) -> anyhow::Result<()> {
        match self.separator.as_mut().map(|separator| std::mem::replace(separator, ",")) {
            Some(separator) => self.write(format_args!("{separator}{}", object())),
            None => self.write(format_args!("{line}\n")),
        }
    }

    /// Finishes it.
    pub fn end(mut self) -> anyhow::Result<()> {
        self.write(if self.separator.is_some() { "]}\n" } else { "" })?;
        self.stdout.flush().context("cannot write to stdout")
    }
}
