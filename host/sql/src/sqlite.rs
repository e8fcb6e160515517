//! SQLite: one connection, taken in turns. A file holds one part of the schema.

use std::cell::Cell;
use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, Params, params_from_iter};

use crate::backend::{Backend, Connection, Prepared, Visitor};
use crate::value::Value;
use crate::{Error, ErrorKind, Parameter, Result, Row};

/// "Velu", in the file's header.
const APPLICATION_ID: i64 = 0x5665_6c75;

/// A rollback journal keeps everything in one file, and `EXTRA` syncs its removal too. What is
/// deleted is overwritten, since an old record still allows guessing.
pub const DURABLE: &str = "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;";
/// A power cut may lose the last commits, but does not damage the file. Nobody has reason to hold
/// its lock for long.
pub const QUICK: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 500;";

pub struct File(Mutex<Open>);

struct Open {
    connection: rusqlite::Connection,
    /// When a statement last gave up waiting for another process.
    gave_up: Cell<Option<Instant>>,
}

impl Open {
    fn explain(&self, error: rusqlite::Error) -> Error {
        let error = explain(error);
        if error.kind() == ErrorKind::Busy {
            self.gave_up.set(Some(Instant::now()));
        }
        error
    }
}

fn explain(error: rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            Error::new(ErrorKind::Busy, error)
        }
        _ => Error::other(error),
    }
}

fn bind<'a>(parameters: &'a [Parameter]) -> impl Params + 'a {
    params_from_iter(parameters.iter().map(|parameter| match *parameter {
        Parameter::Integer(value) => ValueRef::Integer(value),
        Parameter::Text(value) => ValueRef::Text(value.as_bytes()),
        Parameter::Bytes(value) => ValueRef::Blob(value),
        Parameter::Null => ValueRef::Null,
    }))
}

/// Copies a column into `value`, whose buffer serves again if it fits.
fn load(value: &mut Value, column: ValueRef) {
    *value = match (column, &mut *value) {
        (ValueRef::Blob(new), Value::Bytes(old)) if old.len() == new.len() => {
            return old.copy_from_slice(new);
        }
        (ValueRef::Blob(bytes), _) => Value::Bytes(bytes.to_vec().into()),
        (ValueRef::Integer(integer), _) => Value::Integer(integer),
        (ValueRef::Null, _) => Value::Null,
        _ => column.as_str().map_or(Value::Other, |text| Value::Text(text.into())),
    };
}

impl File {
    pub fn open(path: &Path, pragmas: &str) -> Result<Self> {
        // SQLite would create the file readable by everyone. Closing a file drops this process's
        // locks on it, so one that exists is left alone.
        let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
        let connection = rusqlite::Connection::open(path).map_err(explain)?;
        connection.execute_batch(pragmas).map_err(explain)?;
        check_length(&connection, path)?;
        Ok(Self::of(connection))
    }

    pub fn read_only(path: &Path) -> Result<Self> {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let connection = rusqlite::Connection::open_with_flags(path, flags).map_err(explain)?;
        check_length(&connection, path).map(|()| Self::of(connection))
    }

    pub fn in_memory() -> Result<Self> {
        rusqlite::Connection::open_in_memory().map(Self::of).map_err(explain)
    }

    fn of(connection: rusqlite::Connection) -> Self {
        Self(Mutex::new(Open { connection, gave_up: Cell::new(None) }))
    }
}

/// SQLite notices that whole pages are missing, but fills a part of one with zeros. While a
/// write-ahead log holds anything, that page may be whole there.
fn check_length(connection: &rusqlite::Connection, path: &Path) -> Result<()> {
    let statement = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size
        WHERE (SELECT count(*) FROM sqlite_schema) >= 0";
    let mut log = path.canonicalize().map_err(Error::other)?.into_os_string();
    log.push("-wal");
    // The files are measured while the statement still holds its lock.
    let measure = |row: &rusqlite::Row| Ok((row.get(0)?, path.metadata(), fs::metadata(log)));
    let (due, file, log): (i64, _, _) =
        connection.query_row(statement, [], measure).map_err(explain)?;
    if log.is_ok_and(|log| log.len() > 0) {
        return Ok(());
    }
    match due - file.map_err(Error::other)?.len() as i64 {
        ..=0 => Ok(()),
        lost => {
            Err(Error::other(format!("it is short of its last {lost} bytes; restore a backup")))
        }
    }
}

impl Backend for File {
    /// Those who have queued behind a wait for another process share its failure. Otherwise each
    /// would wait as long again, in turn.
    fn acquire(&self) -> Result<Box<dyn Connection + '_>> {
        let queued = Instant::now();
        let open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if open.gave_up.get().is_some_and(|gave_up| gave_up > queued) {
            return Err(Error::new(ErrorKind::Busy, "database is locked"));
        }
        Ok(Box::new(open))
    }
}

impl Connection for MutexGuard<'_, Open> {
    fn for_each(
        &mut self,
        statement: &str,
        parameters: &[Parameter],
        visit: Visitor,
    ) -> Result<()> {
        let explain = |error| self.explain(error);
        let mut statement =
            self.connection.prepare_cached(&statement.replace('$', "?")).map_err(explain)?;
        let mut row = Row(vec![Value::Null; statement.column_count()]);
        let mut rows = statement.query(bind(parameters)).map_err(explain)?;
        while let Some(next) = rows.next().map_err(explain)? {
            for (column, value) in row.0.iter_mut().enumerate() {
                load(value, next.get_ref(column).map_err(explain)?);
            }
            visit(&row)?;
        }
        Ok(())
    }

    fn prepare<'a>(&'a mut self, statement: &'a str) -> Result<Prepared<'a>> {
        let mut statement =
            self.connection.prepare_cached(&statement.replace('$', "?")).map_err(explain)?;
        Ok(Box::new(move |parameters| {
            Ok(statement.execute(bind(parameters)).map_err(explain)? as u64)
        }))
    }

    fn run(&mut self, statements: &str) -> Result<()> {
        self.connection.execute_batch(statements).map_err(|error| self.explain(error))
    }

    fn begin(&mut self) -> Result<()> {
        self.run("BEGIN IMMEDIATE")
    }

    fn version(&mut self, _: &str) -> Result<i64> {
        let pragma =
            |name: &str| self.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let is_new = pragma("schema_version").map_err(explain)? == 0;
        if !is_new && pragma("application_id").map_err(explain)? != APPLICATION_ID {
            return Err(Error::other("it is not a Velu database"));
        }
        pragma("user_version").map_err(explain)
    }

    fn set_version(&mut self, _: &str, version: i64) -> Result<()> {
        self.run(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}"
        ))
    }
}
