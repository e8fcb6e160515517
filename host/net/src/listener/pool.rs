//! A listener's threads: one that waits for sockets and timers, and a bounded pool that computes.

use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use std::{io, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::{Notify, oneshot};

/// Idle threads stay. While there is one, tokio queues its work if the system refuses it another.
const KEEP_ALIVE: Duration = Duration::from_secs(365 * 24 * 3600);

/// Clones share the threads, which end when the last clone and the last future have.
#[derive(Clone)]
pub(super) struct Pool {
    pub runtime: Handle,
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
    pub fn start(max_threads: usize) -> io::Result<Self> {
        let ((report, started), (running, dropped)) = (mpsc::channel(), oneshot::channel());
        let run = move || {
            let runtime = Builder::new_current_thread()
                .enable_io()
                .enable_time()
                // Tokio adds to this number, and takes no zero.
                .max_blocking_threads(max_threads.clamp(1, 1 << 20))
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
        Ok(Self { runtime, _running: Arc::new(running) })
    }

    /// Polls a future on the pool each time that it is woken, and drops it there. It may block.
    pub fn spawn(&self, future: impl Future<Output = ()> + Send + 'static) {
        let (pool, mut future) = (self.clone(), Box::pin(future));
        self.runtime.spawn(async move {
            let (pool, woken) = (pool, Arc::new(Woken(Notify::new())));
            loop {
                let waker = Waker::from(woken.clone());
                let poll = move || {
                    let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
                    polled.is_pending().then_some(future)
                };
                // A panic ends only this future.
                let Ok(Some(pending)) = pool.runtime.spawn_blocking(poll).await else { return };
                future = pending;
                woken.0.notified().await;
            }
        });
    }
}
