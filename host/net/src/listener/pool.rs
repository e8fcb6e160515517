//! A listener's threads: one that waits for sockets and timers, and a bounded pool that computes.

use std::cell::RefCell;
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};

use super::limits::Limits;
use super::seat::Seat;
use super::work::Shift;

/// Idle threads stay. While there is one, tokio queues its work if the system refuses it another.
const KEEP_ALIVE: Duration = Duration::from_secs(365 * 24 * 3600);
/// How long a future that always has something to do keeps its thread, before it queues again.
const TIME_SLICE: Duration = Duration::from_millis(20);
/// The same for a heavy client beside a light one.
const SHORT_SLICE: Duration = Duration::from_millis(1);
/// Tokio adds to a number of threads, so it must be far from overflow.
const MAX_THREADS: usize = 1 << 20;

/// One poll's place among the [`Limits::max_threads`].
struct Turn {
    start: Instant,
    _permit: OwnedSemaphorePermit,
    /// A connection that has been evicted ends without waiting for one.
    shift: Option<Shift>,
}

impl Turn {
    fn is_over(&self) -> bool {
        let lasted = self.start.elapsed();
        lasted >= TIME_SLICE
            || (lasted >= SHORT_SLICE && self.shift.as_ref().is_some_and(Shift::is_in_the_way))
    }
}

thread_local! {
    static TURN: RefCell<Option<Turn>> = const { RefCell::new(None) };
}

/// Gives up its thread's turn when a poll ends, even by a panic.
struct Polling;

impl Drop for Polling {
    fn drop(&mut self) {
        TURN.take();
    }
}

/// Runs code that may wait for a long time, such as an application's or a write to a log. Meanwhile
/// its thread does not count towards [`Limits::max_threads`], so other connections go on.
pub fn block_in_place<T>(work: impl FnOnce() -> T) -> T {
    TURN.take();
    work()
}

/// Lets other futures have the thread, and timeouts be seen, if this one's turn is over.
pub(super) async fn share_thread() {
    if TURN.with_borrow(|turn| turn.as_ref().is_none_or(Turn::is_over)) {
        tokio::task::yield_now().await;
    }
}

/// Clones share the threads, which end when the last clone and the last future have.
#[derive(Clone)]
pub(super) struct Pool {
    pub runtime: Handle,
    turns: Arc<Semaphore>,
    _running: Arc<oneshot::Sender<()>>,
}

struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

impl Pool {
    /// The runtime is made, run and dropped on a thread of its own, because tokio allows none of
    /// that inside another runtime, where the caller may be.
    pub fn start(limits: &Limits) -> io::Result<Self> {
        let turns = limits.max_threads.clamp(1, MAX_THREADS);
        // Every connection may be in `block_in_place`.
        let threads = turns + limits.max_connections.min(MAX_THREADS);
        let ((report, started), (running, dropped)) = (mpsc::channel(), oneshot::channel());
        let run = move || {
            let runtime = Builder::new_current_thread()
                .enable_io()
                .enable_time()
                .max_blocking_threads(threads)
                .thread_keep_alive(KEEP_ALIVE)
                .thread_name("velu-compute")
                .build();
            match runtime {
                Ok(runtime) => {
                    // Starts the pool's first thread.
                    runtime.spawn_blocking(|| ());
                    let _ = report.send(Ok(runtime.handle().clone()));
                    let _ = runtime.block_on(dropped);
                }
                Err(error) => drop(report.send(Err(error))),
            }
        };
        thread::Builder::new().name("velu-network".into()).spawn(run)?;
        let runtime = started.recv().map_err(io::Error::other)??;
        Ok(Self { runtime, turns: Arc::new(Semaphore::new(turns)), _running: Arc::new(running) })
    }

    /// Polls a connection's future on the pool each time that it is woken and its client's turn has
    /// come, and drops it there.
    pub fn spawn(&self, seat: Seat, future: impl Future<Output = ()> + Send + 'static) {
        let (pool, mut future) = (self.clone(), Box::pin(future));
        self.runtime.spawn(async move {
            let (pool, seat, woken) = (pool, seat, Arc::new(Woken(Notify::new())));
            loop {
                let waker = Waker::from(woken.clone());
                let mut shift = seat.eviction.unless(seat.meter.shift()).await;
                let Ok(_permit) = pool.turns.clone().acquire_owned().await else { return };
                let poll = move || {
                    let (start, is_last) = (Instant::now(), shift.is_none());
                    shift.iter_mut().for_each(Shift::begin);
                    TURN.set(Some(Turn { start, _permit, shift }));
                    let _polling = Polling;
                    let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
                    (polled.is_pending() && !is_last).then_some(future)
                };
                // A panic ends only this future.
                let Ok(Some(pending)) = pool.runtime.spawn_blocking(poll).await else { return };
                future = pending;
                seat.eviction.unless(woken.0.notified()).await;
            }
        });
    }
}
