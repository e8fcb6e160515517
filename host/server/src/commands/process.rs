//! What a server's process needs from the system before it starts.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use super::{log, output};

/// Raises the limit on files, starts the log's and rayon's threads, and returns a flag that SIGHUP sets.
pub fn prepare() -> Result<Arc<AtomicBool>> {
    // The usual soft limit of 1,024 files is below the server's limit on connections.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    // A file that may grow no further is then an error like a full disk, not the end.
    flag::register(SIGXFSZ, Arc::default()).context("cannot handle signals")?;
    let hung_up = Arc::default();
    flag::register(SIGHUP, Arc::clone(&hung_up)).context("cannot handle signals")?;
    log::start().context("cannot start a thread")?;
    velu_core::internal::start_threads(give_way).context("cannot start a thread")?;
    Ok(hung_up)
}

/// A step of OPUS takes every core and cannot be stopped. At this priority it gets a third of the time
/// of a thread that has a quick exchange to answer.
fn give_way() {
    // Elsewhere this would slow the whole process.
    if cfg!(target_os = "linux") {
        let _ = rustix::process::nice(5);
    }
}

/// The first SIGTERM or Ctrl-C sets the flag, and a second ends the process at once.
pub fn stop_on_signal(stop: &Arc<AtomicBool>) -> Result<()> {
    let register = |signal| {
        flag::register_conditional_default(signal, stop.clone())?;
        flag::register(signal, stop.clone()).map(drop)
    };
    [SIGTERM, SIGINT].into_iter().try_for_each(register).context("cannot handle signals")
}

/// Warns if the process has too few file descriptors for the connections that it was to take.
pub fn check_connections(wanted: usize, possible: usize) {
    if possible < wanted {
        output::note(format_args!(
            "warning: the limit on open files leaves room for {possible} connections, not {wanted}; raise it with `ulimit -n` or LimitNOFILE"
        ));
    }
}
