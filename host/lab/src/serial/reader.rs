//! Reading a port on a thread of its own. A bridge without flow control drops what the host does
//! not take at once, and the relay may be waiting for a slow server.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use zeroize::{Zeroize, Zeroizing};

use crate::error::BACKLOG;

/// The timeout that a source must have. Its thread ends within that time.
pub const POLL: Duration = Duration::from_millis(20);

/// More than [`BACKLOG`] bytes waited, and were dropped.
#[derive(Debug, thiserror::Error)]
#[error("the port's backlog overflowed")]
pub struct Overflow;

#[derive(Default)]
struct State {
    /// These may hold a ticket or a key, so it never grows, and they are zeroed as they leave.
    bytes: VecDeque<u8>,
    has_overflowed: bool,
    /// Set by whichever ends first, the source or the reader.
    has_ended: bool,
}

impl State {
    fn discard(&mut self, count: usize) {
        self.bytes.iter_mut().take(count).for_each(Zeroize::zeroize);
        self.bytes.drain(..count);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.discard(self.bytes.len());
    }
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fill_from(&self, mut source: impl Read) {
        let mut chunk = Zeroizing::new([0; 4096]);
        while !self.lock().has_ended {
            let read = source.read(&mut *chunk);
            let mut state = self.lock();
            match read.map_err(|error| error.kind()) {
                Err(ErrorKind::TimedOut | ErrorKind::Interrupted) => continue,
                Ok(0) | Err(_) => state.has_ended = true,
                Ok(count) if state.bytes.len() + count > BACKLOG => state.has_overflowed = true,
                Ok(count) => state.bytes.extend(&chunk[..count]),
            }
            self.changed.notify_one();
        }
    }
}

pub struct Reader {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Reader {
    pub fn start(source: impl Read + Send + 'static) -> io::Result<Self> {
        let mut state = State::default();
        state.bytes.reserve_exact(BACKLOG);
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let (theirs, builder) = (shared.clone(), thread::Builder::new().name("velu-port".into()));
        Ok(Self { shared, thread: Some(builder.spawn(move || theirs.fill_from(source))?) })
    }

    /// Gives 0 once the source has ended or failed, and all its bytes have been read.
    pub fn read(&self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let is_idle = |state: &mut State| state.bytes.is_empty() && !state.has_ended;
        let waited = self.shared.changed.wait_timeout_while(self.shared.lock(), timeout, is_idle);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if is_idle(&mut state) {
            return Err(ErrorKind::TimedOut.into());
        }
        let waiting = state.bytes.len();
        if std::mem::take(&mut state.has_overflowed) {
            state.discard(waiting);
            return Err(io::Error::other(Overflow));
        }
        let count = state.bytes.as_slices().0.read(buffer)?;
        state.discard(count);
        Ok(count)
    }
}

impl Drop for Reader {
    /// Waits for the thread, so that the port is free for the next to open it.
    fn drop(&mut self) {
        self.shared.lock().has_ended = true;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a reader gives that was not read until its source had ended.
    fn read_late(bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        let mut reader = Reader::start(io::Cursor::new(bytes))?;
        reader.thread.take().unwrap().join().unwrap();
        let (mut all, mut chunk) = (Vec::new(), [0; 5000]);
        while let count @ 1.. = reader.read(&mut chunk, Duration::ZERO)? {
            all.extend(&chunk[..count]);
        }
        Ok(all)
    }

    #[test]
    fn it_keeps_a_whole_backlog_and_reports_one_byte_more() {
        let bytes = |count| (0..count).map(|i| (i % 251) as u8).collect::<Vec<_>>();
        assert!(read_late(bytes(BACKLOG)).unwrap() == bytes(BACKLOG));
        assert!(read_late(bytes(BACKLOG + 1)).unwrap_err().downcast::<Overflow>().is_ok());
    }
}
