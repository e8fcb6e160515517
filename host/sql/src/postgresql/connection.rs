//! Statements on one connection.
//!
//! Every statement runs in a transaction that sets its own limits with `SET LOCAL`, so nothing stays
//! behind on a backend that a pooler then gives to somebody else.

use std::time::Duration;

use deadpool_postgres::Object;
use futures_util::future::join3;
use tokio::time::timeout;
use tokio_postgres::Client;
use tokio_postgres::types::{ToSql, Type};

use super::error::explain;
use super::pool::{Pool, TIMEOUT, silent};
use crate::backend::{Backend, Connection, Prepared, Visitor};
use crate::value::Value;
use crate::{Error, ErrorKind, Parameter, Result, Row};

/// The second limit makes the database end the transaction, and free its locks, if we vanish. It is
/// the shorter, so that whoever waits for those locks gets them.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL statement_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '8s'";
/// The lock's number is "Velu".
const LOCK: &str = "SELECT pg_advisory_xact_lock(1449487477)";
/// For the news that the database has stopped a statement itself.
const GRACE: Duration = Duration::from_secs(1);

fn bind<'a>(parameters: &'a [Parameter]) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    let typed = |parameter: &'a Parameter| match parameter {
        Parameter::Integer(value) => (value as _, Type::INT8),
        Parameter::Text(value) => (value as _, Type::TEXT),
        Parameter::Bytes(value) => (value as _, Type::BYTEA),
        Parameter::Null => (&None::<&[u8]> as _, Type::BYTEA),
    };
    parameters.iter().map(typed).collect()
}

fn load(row: &tokio_postgres::Row, column: usize) -> Value {
    let bytes = |bytes: Vec<u8>| Value::Bytes(bytes.into());
    (row.try_get(column).map(|value: Option<_>| value.map(Value::Integer)))
        .or_else(|_| row.try_get(column).map(|value: Option<_>| value.map(Value::Text)))
        .or_else(|_| row.try_get(column).map(|value: Option<_>| value.map(bytes)))
        .map_or(Value::Other, |value| value.unwrap_or(Value::Null))
}

impl Backend for Pool {
    fn acquire(&self) -> Result<Box<dyn Connection + '_>> {
        Ok(Box::new(Pooled { pool: self, client: Some(self.get()?), has_begun: false }))
    }
}

struct Pooled<'a> {
    pool: &'a Pool,
    /// It is never replaced: on a new connection a commit would succeed, and commit nothing.
    client: Option<Object>,
    has_begun: bool,
}

impl Pooled<'_> {
    /// A connection that falls silent leaves the pool, since a frozen backend enforces no limit.
    fn call<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let closed = || Error::new(ErrorKind::Disconnected, "the connection is closed");
        let client = self.client.as_ref().ok_or_else(closed)?;
        let answer = self.pool.block_on(async { timeout(TIMEOUT + GRACE, work(client)).await });
        let result = answer.map_or_else(|_| Err(silent()), |answer| answer.map_err(explain));
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Disconnected) {
            drop(self.client.take().map(Object::take));
        }
        result
    }
}

impl Connection for Pooled<'_> {
    fn for_each(
        &mut self,
        statement: &str,
        parameters: &[Parameter],
        visit: Visitor,
    ) -> Result<()> {
        let (parameters, has_begun) = (bind(parameters), self.has_begun);
        let rows = self.call(async |client| {
            let query = client.query_typed(statement, &parameters);
            if has_begun {
                return query.await;
            }
            // These are pipelined, and take one round trip.
            let (begun, rows, committed) =
                join3(client.batch_execute(BEGIN), query, client.batch_execute("COMMIT")).await;
            begun.and(rows).and_then(|rows| committed.map(|()| rows))
        })?;
        rows.iter()
            .try_for_each(|row| visit(&Row((0..row.len()).map(|at| load(row, at)).collect())))
    }

    fn prepare<'a>(&'a mut self, statement: &'a str) -> Result<Prepared<'a>> {
        Ok(Box::new(|parameters| {
            self.call(async |client| client.execute_typed(statement, &bind(parameters)).await)
        }))
    }

    fn run(&mut self, statements: &str) -> Result<()> {
        self.call(async |client| client.batch_execute(statements).await)
    }

    fn begin(&mut self) -> Result<()> {
        self.has_begun = true;
        self.run(&format!("{BEGIN}; {LOCK}"))
    }

    fn version(&mut self, part: &str) -> Result<i64> {
        // Only a migration needs the right to create tables. Unlike `to_regclass`, this sees a table
        // that was made while we waited for the lock.
        let exists = "SELECT 1 FROM pg_tables
            WHERE tablename = 'velu_schema' AND schemaname = current_schema()";
        if self.query(exists, &[])?.is_empty() {
            return Ok(0);
        }
        let rows = self
            .query("SELECT version FROM velu_schema WHERE part = $1", &[Parameter::Text(part)])?;
        rows.first().map_or(Ok(0), |row| row.integer(0))
    }

    fn set_version(&mut self, part: &str, version: i64) -> Result<()> {
        self.run("CREATE TABLE IF NOT EXISTS velu_schema (part TEXT PRIMARY KEY, version BIGINT NOT NULL)")?;
        let statement =
            "INSERT INTO velu_schema VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET version = $2";
        self.query(statement, &[Parameter::Text(part), Parameter::Integer(version)]).map(drop)
    }
}
