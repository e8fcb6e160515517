//! What SQLite and PostgreSQL each provide.

use crate::{Parameter, Result, Row};

/// Takes each row of a result.
pub type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

/// Runs one statement with the parameters that it is given, and says how many rows changed.
pub type Prepared<'a> = Box<dyn FnMut(&[Parameter]) -> Result<u64> + 'a>;

/// A connection, in the hands of one caller.
pub trait Connection {
    fn for_each(&mut self, statement: &str, parameters: &[Parameter], visit: Visitor)
    -> Result<()>;
    /// Prepares a statement that gives no rows.
    fn prepare<'a>(&'a mut self, statement: &'a str) -> Result<Prepared<'a>>;
    /// Runs statements that have no parameters.
    fn run(&mut self, statements: &str) -> Result<()>;
    /// Begins a transaction that no other can interleave with.
    fn begin(&mut self) -> Result<()>;
    /// The version of a part of the schema, which is 0 before its first migration.
    fn version(&mut self, part: &str) -> Result<i64>;
    fn set_version(&mut self, part: &str, version: i64) -> Result<()>;

    fn query(&mut self, statement: &str, parameters: &[Parameter]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.for_each(statement, parameters, &mut |row| {
            rows.push(row.clone());
            Ok(())
        })?;
        Ok(rows)
    }
}

pub trait Backend: Send + Sync {
    /// Waits for a connection that nobody else is using.
    fn acquire(&self) -> Result<Box<dyn Connection + '_>>;
}
