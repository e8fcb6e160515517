//! A few connections, kept by deadpool, and the thread that moves their bytes.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Object, PoolError, TimeoutType};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio::task::unconstrained;
use tokio::time::timeout;

use super::error::explain;
use super::url;
use crate::{Error, ErrorKind, Result};

const CONNECTIONS: usize = 8;
/// For a statement, for a free connection, and for a new one.
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that has not been taken for longer is tried first, in case its backend has frozen.
const FRESH: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(1);
const KEEP_ALIVE: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Pool {
    connections: deadpool_postgres::Pool,
    runtime: Handle,
    /// The runtime ends with this.
    _running: oneshot::Sender<()>,
}

pub(super) fn silent() -> Error {
    let cause = format!("it did not answer within {} seconds", TIMEOUT.as_secs());
    Error::new(ErrorKind::Disconnected, cause)
}

/// The runtime is made, run and dropped on a thread of its own, because tokio allows none of that
/// inside another runtime, where the caller may be.
fn start_runtime(dropped: oneshot::Receiver<()>) -> std::io::Result<Handle> {
    let (report, started) = mpsc::channel();
    let mut builder = Builder::new_current_thread();
    builder.enable_all().thread_keep_alive(KEEP_ALIVE);
    let run = move || match builder.build() {
        Ok(runtime) => {
            // Names are resolved on another thread, which is kept in case the system runs out.
            runtime.spawn_blocking(|| ());
            let _ = report.send(Ok(runtime.handle().clone()));
            let _ = runtime.block_on(dropped);
        }
        Err(error) => drop(report.send(Err(error))),
    };
    thread::Builder::new().name("velu-postgresql".into()).spawn(run)?;
    started.recv().map_err(std::io::Error::other)?
}

impl Pool {
    pub fn new(url: &str) -> Result<Self> {
        let (mut config, tls) = url::parse(url)?;
        config.connect_timeout(TIMEOUT).tcp_user_timeout(TIMEOUT).keepalives_idle(TIMEOUT);
        let ping = Hook::async_fn(|client, metrics| {
            Box::pin(async move {
                let answers = metrics.last_used() < FRESH
                    || matches!(timeout(PING_TIMEOUT, client.batch_execute("")).await, Ok(Ok(())));
                answers.then_some(()).ok_or(HookError::message("it is silent"))
            })
        });
        let connections = deadpool_postgres::Pool::builder(Manager::new(config, tls))
            .max_size(CONNECTIONS)
            .runtime(deadpool_postgres::Runtime::Tokio1)
            .wait_timeout(Some(TIMEOUT))
            .create_timeout(Some(TIMEOUT))
            .pre_recycle(ping)
            .build()
            .map_err(Error::other)?;
        let (_running, dropped) = oneshot::channel();
        let runtime = start_runtime(dropped).map_err(|error| Error::new(ErrorKind::Busy, error))?;
        Ok(Self { connections, runtime, _running })
    }

    /// Polls on the caller's thread, so the future may borrow.
    pub(super) fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        let _runtime = self.runtime.enter();
        pollster::block_on(unconstrained(future))
    }

    pub(super) fn get(&self) -> Result<Object> {
        self.block_on(self.connections.get()).map_err(|error| match error {
            PoolError::Backend(error) => explain(error),
            PoolError::Timeout(TimeoutType::Wait) => {
                Error::new(ErrorKind::Busy, "it is not keeping up")
            }
            PoolError::Timeout(_) => silent(),
            error => Error::other(error),
        })
    }
}
