//! What a server keeps an eye on between logins: its certificate and its store.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use serde_json::json;
use velu_net::Identity;

use super::{log, output};
use crate::Control;

const TICK: Duration = Duration::from_millis(100);
const RELOAD: Duration = Duration::from_secs(2);
/// How long before a certificate's end the warnings begin.
const NOTICE: Duration = Duration::from_secs(7 * 86_400);
const PROBE: Duration = Duration::from_secs(1);
/// A store that has not answered for this long is not healthy.
const SILENT: Duration = Duration::from_secs(4);

/// Repeats `look` for as long as the process lasts.
fn every(period: Duration, mut look: impl FnMut() + Send + 'static) -> Result<()> {
    let watch = move || {
        loop {
            thread::sleep(period);
            look();
        }
    };
    let thread = thread::Builder::new().name("velu-watch".into()).spawn(watch);
    thread.map(drop).context("cannot start a thread")
}

fn expiry(identity: &Identity) -> Option<String> {
    identity.expires().map(|end| humantime::format_rfc3339_seconds(end).to_string())
}

fn expiry_warning(identity: &Identity) -> Option<String> {
    let (left, end) = (identity.expires()?.duration_since(SystemTime::now()), expiry(identity)?);
    match left {
        Err(_) => Some(format!("the TLS certificate expired at {end}, so clients will refuse it")),
        Ok(left) => (left < NOTICE).then(|| format!("the TLS certificate expires at {end}")),
    }
}

/// Takes renewed files every few seconds and at SIGHUP, and logs each change.
pub fn certificate(identity: Identity, hung_up: Arc<AtomicBool>) -> Result<()> {
    let (mut told, mut looked, mut failed) = (expiry_warning(&identity), Instant::now(), false);
    told.iter().for_each(|warning| output::note(format_args!("warning: {warning}")));
    every(TICK, move || {
        let is_asked = hung_up.swap(false, Ordering::SeqCst);
        if !is_asked && looked.elapsed() < RELOAD {
            return;
        }
        let reloaded = identity.reload();
        looked = Instant::now();
        // A renewal writes two files, and the first look may fall between them.
        if !std::mem::replace(&mut failed, reloaded.is_err()) && failed && !is_asked {
            return;
        }
        let trouble = match &reloaded {
            Ok(_) => expiry_warning(&identity),
            Err(error) => Some(format!("{error}; the old certificate stays in use")),
        };
        if is_asked || matches!(reloaded, Ok(true)) || trouble != told {
            let mut line =
                json!({ "event": "tls", "ok": trouble.is_none(), "expires": expiry(&identity) });
            trouble.iter().for_each(|trouble| line["error"] = json!(trouble));
            log::write(line);
            told = trouble;
        }
    })
}

/// Logs when the count of guesses moves to memory, and when it moves back.
pub fn guesses(control: Control) -> Result<()> {
    let mut was_in_memory = false;
    every(TICK, move || {
        let fault = control.service.store().guesses.fault();
        if std::mem::replace(&mut was_in_memory, fault.is_some()) != was_in_memory {
            let mut line = json!({ "event": "guesses", "ok": fault.is_none() });
            if let Some(fault) = fault {
                line["error"] = json!(format!("{fault}; guesses are counted in memory"));
            }
            log::write(line);
        }
    })
}

/// Whether a server can take logins. Asking never waits for the store.
#[derive(Clone)]
pub struct Health {
    control: Control,
    /// When the store last answered, unless it has failed since.
    answered: Arc<Mutex<Option<Instant>>>,
}

impl Health {
    pub fn watch(control: Control) -> Result<Self> {
        let health = Self { control, answered: Arc::new(Some(Instant::now()).into()) };
        let watched = health.clone();
        every(PROBE, move || {
            let answered = watched.control.service.store().setup().ok().map(|_| Instant::now());
            *watched.answered() = answered;
        })?;
        Ok(health)
    }

    fn answered(&self) -> MutexGuard<'_, Option<Instant>> {
        self.answered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is wrong, in words that anyone may read.
    pub fn trouble(&self) -> Option<&'static str> {
        if self.control.listener.is_stopping() {
            return Some("The server is stopping.\n");
        }
        let is_sound = self.answered().is_some_and(|answered| answered.elapsed() < SILENT);
        (!is_sound).then_some("The store does not answer, or its seed is missing.\n")
    }
}
