//! The processor's time that a thread has used, with what it has had other threads use for it.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

thread_local! {
    static BORROWED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The threads that are in [`on_many_cores`], among which the whole process's time is divided.
struct Borrowers {
    count: u32,
    process_time: Duration,
    /// What one that had always been among them would have used.
    share: Duration,
}

static BORROWERS: Mutex<Borrowers> =
    Mutex::new(Borrowers { count: 0, process_time: Duration::ZERO, share: Duration::ZERO });

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

/// This thread's time so far.
pub(super) fn used() -> Duration {
    read(ClockId::ThreadCPUTime) + BORROWED.get()
}

/// The share so far, as a borrower comes or goes.
fn share_at_change(change: i32) -> Duration {
    let mut borrowers = BORROWERS.lock().unwrap_or_else(PoisonError::into_inner);
    let (Borrowers { count, process_time, share }, now) =
        (&mut *borrowers, read(ClockId::ProcessCPUTime));
    *share += now.saturating_sub(*process_time).checked_div(*count).unwrap_or_default();
    (*count, *process_time) = (count.saturating_add_signed(change), now);
    *share
}

struct Borrower {
    share: Duration,
    own_time: Duration,
    start: Instant,
    most_cores: u32,
}

impl Drop for Borrower {
    fn drop(&mut self) {
        let (share, own_time) = (share_at_change(-1) - self.share, used() - self.own_time);
        let share = share.min(self.start.elapsed().saturating_mul(self.most_cores));
        BORROWED.set(BORROWED.get() + share.saturating_sub(own_time));
    }
}

/// Runs work that may spread over a pool of threads, and counts their time as this thread's. That
/// cannot be told from the time of the process's other threads, so it is capped at `most_cores`.
pub fn on_many_cores<T>(most_cores: u32, work: impl FnOnce() -> T) -> T {
    let (share, own_time, start) = (share_at_change(1), used(), Instant::now());
    let _borrower = Borrower { share, own_time, start, most_cores };
    work()
}

#[test]
fn time_that_is_waited_is_free_and_time_that_is_borrowed_is_not() {
    const WORK: Duration = Duration::from_millis(200);
    let delegate = || std::thread::spawn(|| while used() < WORK {}).join().unwrap();
    let start = used();
    delegate();
    assert!(used() - start < WORK / 2);
    on_many_cores(1, delegate);
    assert!(used() - start > WORK / 2);
}
