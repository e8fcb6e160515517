//! The table of guesses that all servers share, which is left alone for a while after it fails. A
//! lock on it thus holds up one login every few seconds, and not all of them.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use velu_sql::{Database, ErrorKind, Parameter, Row};

use super::Location;
use crate::DatabaseError;

pub(super) const MIGRATIONS: [&str; 1] =
    ["CREATE TABLE velu_guesses (who BYTEA PRIMARY KEY, recovered BIGINT NOT NULL);"];
const RETRY: Duration = Duration::from_secs(5);

/// A table that cannot be written can often still be read.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Write,
    Read,
}

pub(super) struct SharedTable {
    /// `None` for a store in memory.
    location: Option<Location>,
    accounts: Database,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    database: Option<Database>,
    /// For each [`Access`] that has failed: why, and when it was last tried.
    faults: [Option<(DatabaseError, Instant)>; 2],
}

impl SharedTable {
    pub fn new(location: Option<Location>, accounts: Database) -> Self {
        let table = Self { location, accounts, state: Mutex::default() };
        if let Err(fault) = table.open() {
            table.state().faults.fill(Some((fault, Instant::now())));
        }
        table
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn open(&self) -> Result<Database, DatabaseError> {
        if let Some(database) = &self.state().database {
            return Ok(database.clone());
        }
        let open = |location: &Location| location.open_guesses(&self.accounts);
        let database = self.location.as_ref().map_or_else(Database::in_memory, open);
        let database = database.map_err(DatabaseError)?;
        database.migrate("guesses", &MIGRATIONS).map_err(DatabaseError)?;
        Ok(self.state().database.get_or_insert(database).clone())
    }

    /// Why it failed, unless it has worked since.
    pub fn fault(&self) -> Option<DatabaseError> {
        self.state().faults.iter().flatten().next().map(|(fault, _)| fault.clone())
    }

    /// The rows and their database, unless that fails or has lately.
    pub fn query(
        &self,
        access: Access,
        statement: &str,
        parameters: &[Parameter],
    ) -> Option<(Vec<Row>, Database)> {
        match &mut self.state().faults[access as usize] {
            Some((_, tried)) if tried.elapsed() < RETRY => return None,
            Some((_, tried)) => *tried = Instant::now(),
            None => {}
        }
        let answer = self.open().and_then(|database| {
            let rows = database.query(statement, parameters).or_else(|error| match access {
                // It may only have queued behind a write that met a lock.
                Access::Read if error.kind() == ErrorKind::Busy => {
                    database.query(statement, parameters)
                }
                _ => Err(error),
            });
            Ok((rows.map_err(DatabaseError)?, database))
        });
        let fault = answer.as_ref().err().map(|fault| (fault.clone(), Instant::now()));
        let faults = &mut self.state().faults;
        match (access, fault) {
            (Access::Write, None) => *faults = [None, None],
            (_, fault) => faults[access as usize] = fault,
        }
        answer.ok()
    }
}
