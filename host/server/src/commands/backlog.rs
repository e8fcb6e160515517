//! The lines of a log that are still to be written. A thread of its own writes them, so a reader that
//! stalls costs lines, which are counted, and holds up neither logins nor the server's end.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

const MAX_LINES: usize = 1024;
/// A write that has taken this long is stalled. Until then, a full backlog waits for it.
const STALLED: Duration = Duration::from_millis(100);
/// The wait for the last lines.
const LAST_WAIT: Duration = Duration::from_secs(2);

pub struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    lines: Vec<String>,
    dropped: u64,
    writing_since: Option<Instant>,
}

impl Backlog {
    pub const fn new() -> Self {
        let state = State { lines: Vec::new(), dropped: 0, writing_since: None };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(
        &self,
        limit: Duration,
        condition: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.state(), limit, condition);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Starts writing to stdout. `gap` makes the line that stands for so many lost ones.
    pub fn start(&'static self, gap: fn(u64) -> String) -> io::Result<()> {
        let write = move || {
            let mut reported = 0;
            loop {
                let mut state = self.wait_while(Duration::MAX, |state| state.lines.is_empty());
                let (mut lines, dropped) = (mem::take(&mut state.lines), state.dropped);
                state.writing_since = Some(Instant::now());
                drop(state);
                self.changed.notify_all();

                let count = lines.len() as u64;
                lines.extend((dropped > reported).then(|| gap(dropped - reported)));
                let written = io::stdout().write_all((lines.join("\n") + "\n").as_bytes());
                let mut state = self.state();
                match written {
                    Ok(()) => reported = dropped,
                    Err(_) => state.dropped += count,
                }
                state.writing_since = None;
                self.changed.notify_all();
            }
        };
        thread::Builder::new().name("velu-log".into()).spawn(write).map(drop)
    }

    pub fn push(&self, line: String) {
        let mut state = self.wait_while(STALLED, |state| {
            state.lines.len() >= MAX_LINES
                && state.writing_since.is_none_or(|since| since.elapsed() < STALLED)
        });
        if state.lines.len() < MAX_LINES {
            state.lines.push(line);
            self.changed.notify_all();
        } else {
            state.dropped += 1;
        }
    }

    /// Counts a line that is not to be written.
    pub fn skip(&self) {
        self.state().dropped += 1;
    }

    /// How many lines have been lost in all.
    pub fn dropped(&self) -> u64 {
        self.state().dropped
    }

    /// Gives the reader a moment to take what is left.
    pub fn finish(&self) {
        drop(self.wait_while(LAST_WAIT, |state| {
            !state.lines.is_empty() || state.writing_since.is_some()
        }));
    }
}
