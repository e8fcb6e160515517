//! One small interface over SQLite and PostgreSQL, for statements that both understand.
//!
//! This crate serves Velu's other crates and has no stable interface of its own.

mod backend;
mod error;
#[cfg(feature = "postgresql")]
mod postgresql;
mod sqlite;
#[cfg(test)]
mod tests;
mod value;

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;

use backend::{Backend, Connection};
pub use error::{Error, ErrorKind, Result};
pub use value::{Parameter, Row};

/// A database that any number of threads share. So do its clones.
#[derive(Clone)]
pub struct Database {
    backend: Arc<dyn Backend>,
    name: String,
}

// A panic rolls back the transaction that it interrupts.
impl UnwindSafe for Database {}
impl RefUnwindSafe for Database {}

/// A transaction in progress. Dropping it rolls it back.
pub struct Transaction<'a> {
    connection: Box<dyn Connection + 'a>,
    database: &'a Database,
    open: bool,
}

impl Database {
    /// Opens a file, or creates it with mode 0600. If `durable`, a commit survives a power cut.
    pub fn sqlite(path: &Path, durable: bool) -> Result<Self> {
        Self::sqlite_with(path, if durable { sqlite::DURABLE } else { sqlite::QUICK })
    }

    /// Opens a file, or creates it with mode 0600, with the caller's own `PRAGMA` statements.
    pub fn sqlite_with(path: &Path, pragmas: &str) -> Result<Self> {
        Self::new(sqlite::File::open(path, pragmas), path.display().to_string())
    }

    /// Opens a file without any way to change it.
    pub fn sqlite_read_only(path: &Path) -> Result<Self> {
        Self::new(sqlite::File::read_only(path), path.display().to_string())
    }

    /// A database that lasts as long as this value.
    pub fn in_memory() -> Result<Self> {
        Self::new(sqlite::File::in_memory(), "the database in memory".into())
    }

    /// A PostgreSQL database, by its URL.
    #[cfg(feature = "postgresql")]
    pub fn postgresql(url: &str) -> Result<Self> {
        Self::new(postgresql::Pool::new(url), "the PostgreSQL database".into())
    }

    /// Fails, for want of the feature `postgresql`.
    #[cfg(not(feature = "postgresql"))]
    pub fn postgresql(_url: &str) -> Result<Self> {
        let cause = "this program was built without it; install it with `--features postgresql`";
        Err(Error::other(cause).cannot("open", "the PostgreSQL database"))
    }

    fn new(backend: Result<impl Backend + 'static>, name: String) -> Result<Self> {
        let backend = backend.map_err(|error| error.cannot("open", &name))?;
        Ok(Self { backend: Arc::new(backend), name })
    }

    fn failed(&self, error: Error) -> Error {
        error.cannot("use", &self.name)
    }

    /// Runs one statement as a transaction of its own.
    pub fn query(&self, statement: &str, parameters: &[Parameter]) -> Result<Vec<Row>> {
        let rows = self.backend.acquire().and_then(|mut held| held.query(statement, parameters));
        rows.map_err(|cause| self.failed(cause))
    }

    /// Runs one statement as a transaction of its own. SQLite's rows are never all in memory.
    pub fn for_each(
        &self,
        statement: &str,
        parameters: &[Parameter],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let held = self.backend.acquire();
        held.and_then(|mut held| held.for_each(statement, parameters, &mut visit))
            .map_err(|cause| self.failed(cause))
    }

    /// Begins a transaction. They run one at a time, across all processes.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let connection = self.backend.acquire().map_err(|cause| self.failed(cause))?;
        let mut transaction = Transaction { connection, database: self, open: true };
        transaction.connection.begin().map_err(|cause| self.failed(cause))?;
        Ok(transaction)
    }

    /// The number of migrations that a part of the schema has had.
    pub fn version(&self, part: &str) -> Result<i64> {
        self.backend
            .acquire()
            .and_then(|mut held| held.version(part))
            .map_err(|cause| self.failed(cause))
    }

    /// Brings a part of the schema up to date in one transaction. Migration i takes it from
    /// version i to version i + 1. A later version is refused, and left untouched.
    pub fn migrate(&self, part: &str, migrations: &[&str]) -> Result<()> {
        // A part that is up to date takes no lock, and no right but to read.
        if self.version(part).is_ok_and(|version| version == migrations.len() as i64) {
            return Ok(());
        }
        let mut transaction = self.begin()?;
        let connection = &mut transaction.connection;
        let migrated = connection.version(part).and_then(|version| {
            match usize::try_from(version).ok().and_then(|done| migrations.get(done..)) {
                None => Err(Error::other(
                    "it was written by a later version of Velu, so upgrade this one",
                )),
                Some([]) => Ok(()),
                Some(pending) => connection
                    .run(&pending.concat())
                    .and_then(|()| connection.set_version(part, migrations.len() as i64)),
            }
        });
        migrated.map_err(|error| {
            let cause = format!("{}; it was left untouched", error.reason());
            self.failed(Error::new(error.kind(), cause))
        })?;
        transaction.commit()
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Transaction<'_> {
    /// Runs one statement.
    pub fn query(&mut self, statement: &str, parameters: &[Parameter]) -> Result<Vec<Row>> {
        self.connection.query(statement, parameters).map_err(|cause| self.database.failed(cause))
    }

    /// Runs one statement. SQLite's rows are never all in memory.
    pub fn for_each(
        &mut self,
        statement: &str,
        parameters: &[Parameter],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let visited = self.connection.for_each(statement, parameters, &mut visit);
        visited.map_err(|cause| self.database.failed(cause))
    }

    /// Runs one statement that gives no rows, and says how many it changed.
    pub fn execute(&mut self, statement: &str, parameters: &[Parameter]) -> Result<u64> {
        self.prepare(statement)?(parameters)
    }

    /// Gives a function that does [`execute`](Self::execute), for a statement that runs many times.
    pub fn prepare<'a>(
        &'a mut self,
        statement: &'a str,
    ) -> Result<impl FnMut(&[Parameter]) -> Result<u64> + 'a> {
        let failed = |cause| self.database.failed(cause);
        let mut execute = self.connection.prepare(statement).map_err(failed)?;
        Ok(move |parameters: &[Parameter]| execute(parameters).map_err(failed))
    }

    /// Runs statements that have no parameters.
    pub fn run(&mut self, statements: &str) -> Result<()> {
        self.connection.run(statements).map_err(|cause| self.database.failed(cause))
    }

    /// Makes the changes last.
    pub fn commit(mut self) -> Result<()> {
        self.run("COMMIT")?;
        self.open = false;
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.open {
            // It fails only if the transaction has already been rolled back.
            let _ = self.connection.run("ROLLBACK");
        }
    }
}
