//! PostgreSQL: a few connections, made when needed and replaced when they break.

use std::error::Error as _;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::backend::{Backend, Connection, Prepared, Visitor};
use crate::value::Value;
use crate::{Error, ErrorKind, Parameter, Result, Row};

const CONNECTIONS: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that has been idle for longer is checked, in case the server has restarted.
const FRESH: Duration = Duration::from_millis(100);

/// The lock's number is "Velu".
const BEGIN: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(1449487477)";

pub struct Pool {
    config: Config,
    tls: MakeRustlsConnect,
    /// An entry for each connection that is not in use, with when it was last used if it is open.
    idle: Mutex<Vec<Option<(Client, Instant)>>>,
    returned: Condvar,
}

/// Adds the cause, since `postgres` itself says only "db error" and the like.
fn explain(error: postgres::Error) -> Error {
    let cause = match (error.as_db_error(), error.source()) {
        (Some(cause), _) => cause.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    Error::new(kind_of(&error), cause)
}

fn kind_of(error: &postgres::Error) -> ErrorKind {
    // A certificate that rustls refuses is `InvalidData`.
    let io = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    let is_broken = io.is_some_and(|cause| cause.kind() != io::ErrorKind::InvalidData);
    match error.code() {
        Some(
            &SqlState::QUERY_CANCELED
            | &SqlState::LOCK_NOT_AVAILABLE
            | &SqlState::TOO_MANY_CONNECTIONS
            | &SqlState::T_R_DEADLOCK_DETECTED
            | &SqlState::T_R_SERIALIZATION_FAILURE,
        ) => ErrorKind::Busy,
        Some(
            &SqlState::ADMIN_SHUTDOWN | &SqlState::CRASH_SHUTDOWN | &SqlState::CANNOT_CONNECT_NOW,
        ) => ErrorKind::Disconnected,
        None if error.is_closed() || is_broken => ErrorKind::Disconnected,
        _ => ErrorKind::Other,
    }
}

fn bind<'a>(parameters: &'a [Parameter]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    let typed = |parameter: &'a Parameter| match parameter {
        Parameter::Integer(value) => (value as _, Type::INT8),
        Parameter::Text(value) => (value as _, Type::TEXT),
        Parameter::Bytes(value) => (value as _, Type::BYTEA),
        Parameter::Null => (&None::<&[u8]> as _, Type::BYTEA),
    };
    parameters.iter().map(typed).collect()
}

fn load(row: &postgres::Row, column: usize) -> Value {
    let bytes = |bytes: Vec<u8>| Value::Bytes(bytes.into());
    (row.try_get(column).map(|value: Option<_>| value.map(Value::Integer)))
        .or_else(|_| row.try_get(column).map(|value: Option<_>| value.map(Value::Text)))
        .or_else(|_| row.try_get(column).map(|value: Option<_>| value.map(bytes)))
        .map_or(Value::Other, |value| value.unwrap_or(Value::Null))
}

fn is_local(host: &Host) -> bool {
    let Host::Tcp(name) = host else { return true };
    name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Pool {
    pub fn new(url: &str) -> Result<Self> {
        let mut config: Config = url.parse().map_err(|_| {
            Error::other("its URL must be like postgres://USER:PASSWORD@HOST/NAME, with an sslmode of disable or require")
        })?;
        // Records must not cross a network in clear just because the other end declined TLS.
        if config.get_ssl_mode() == SslMode::Prefer {
            let local = config.get_hosts().iter().all(is_local)
                && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
            config.ssl_mode(if local { SslMode::Disable } else { SslMode::Require });
        }
        config.connect_timeout(TIMEOUT).tcp_user_timeout(TIMEOUT).keepalives_idle(TIMEOUT);

        let mut roots = rustls::RootCertStore::empty();
        if config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(Error::other)?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let idle = Mutex::new((0..CONNECTIONS).map(|_| None).collect());
        Ok(Self { config, tls: MakeRustlsConnect::new(tls), idle, returned: Condvar::new() })
    }

    /// Connects on a thread of its own, because the timeout of `postgres` ends before the handshake begins.
    fn connect(&self) -> Result<Client> {
        let (config, tls, (sender, receiver)) =
            (self.config.clone(), self.tls.clone(), mpsc::channel());
        let connect = move || {
            let mut client = config.connect(tls)?;
            client.batch_execute(&format!("SET statement_timeout = {}", TIMEOUT.as_millis()))?;
            Ok(client)
        };
        let thread = thread::Builder::new().spawn(move || drop(sender.send(connect())));
        thread.map_err(|error| Error::new(ErrorKind::Busy, error))?;
        let silent = format!("it did not answer within {} seconds", TIMEOUT.as_secs());
        receiver
            .recv_timeout(TIMEOUT)
            .or(Err(Error::new(ErrorKind::Disconnected, silent)))?
            .map_err(explain)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Option<(Client, Instant)>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Pool {
    fn acquire(&self) -> Result<Box<dyn Connection + '_>> {
        let waited = self.returned.wait_timeout_while(self.idle(), TIMEOUT, |idle| idle.is_empty());
        let entry = waited.unwrap_or_else(PoisonError::into_inner).0.pop();
        let entry = entry.ok_or_else(|| Error::new(ErrorKind::Busy, "it is not keeping up"))?;
        let client = entry.and_then(|(mut client, used)| {
            (used.elapsed() < FRESH || client.is_valid(TIMEOUT).is_ok()).then_some(client)
        });
        Ok(Box::new(Pooled { pool: self, client }))
    }
}

struct Pooled<'a> {
    pool: &'a Pool,
    client: Option<Client>,
}

impl Pooled<'_> {
    fn client(&mut self) -> Result<&mut Client> {
        let client = self.client.take().map_or_else(|| self.pool.connect(), Ok)?;
        Ok(self.client.insert(client))
    }
}

impl Drop for Pooled<'_> {
    fn drop(&mut self) {
        let client = self.client.take().filter(|client| !client.is_closed());
        self.pool.idle().push(client.map(|client| (client, Instant::now())));
        self.pool.returned.notify_one();
    }
}

impl Connection for Pooled<'_> {
    fn for_each(
        &mut self,
        statement: &str,
        parameters: &[Parameter],
        visit: Visitor,
    ) -> Result<()> {
        let rows = self.client()?.query_typed(statement, &bind(parameters)).map_err(explain)?;
        rows.iter()
            .try_for_each(|row| visit(&Row((0..row.len()).map(|at| load(row, at)).collect())))
    }

    fn prepare<'a>(&'a mut self, statement: &'a str) -> Result<Prepared<'a>> {
        let client = self.client()?;
        Ok(Box::new(|parameters| {
            client.execute_typed(statement, &bind(parameters)).map_err(explain)
        }))
    }

    fn run(&mut self, statements: &str) -> Result<()> {
        // Never a new connection, on which a commit would succeed and commit nothing.
        self.client
            .as_mut()
            .ok_or_else(|| Error::new(ErrorKind::Disconnected, "the connection is closed"))?
            .batch_execute(statements)
            .map_err(explain)
    }

    fn begin(&mut self) -> Result<()> {
        self.client()?.batch_execute(BEGIN).map_err(explain)
    }

    fn version(&mut self, part: &str) -> Result<i64> {
        self.run("CREATE TABLE IF NOT EXISTS velu_schema (part TEXT PRIMARY KEY, version BIGINT NOT NULL)")?;
        let rows = self
            .query("SELECT version FROM velu_schema WHERE part = $1", &[Parameter::Text(part)])?;
        rows.first().map_or(Ok(0), |row| row.integer(0))
    }

    fn set_version(&mut self, part: &str, version: i64) -> Result<()> {
        let statement =
            "INSERT INTO velu_schema VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET version = $2";
        self.query(statement, &[Parameter::Text(part), Parameter::Integer(version)]).map(drop)
    }
}
