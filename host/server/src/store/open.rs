//! Opening a store.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use velu_core::opaque::server::Setup;
use velu_sql::Database;

use super::guesses::Guesses;
use super::location::{Location, MIGRATIONS};
use super::seeds;
use crate::Result;

/// The accounts of one service, with the keys that they were made under. Any number of processes
/// may have the same store open.
pub struct Store {
    pub(super) database: Database,
    pub(crate) guesses: Guesses,
    /// `None` for a store in memory.
    pub(super) seed_file: Option<PathBuf>,
    pub(super) setup: Mutex<Arc<Setup>>,
}

impl Store {
    /// Opens a data folder with its own seed file and SQLite database, and creates it on first use.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_at(&Location::new(folder))
    }

    /// Opens a store, and creates whatever it needs on first use.
    ///
    /// Accounts without their seeds are an error: a new seed would lock every user out.
    pub fn open_at(location: &Location) -> Result<Self> {
        Self::open_with(location, true)
    }

    /// The same for a command that only tends a store, and must not turn the remains of a copy into
    /// one. In PostgreSQL such a command may come before the first start.
    pub(crate) fn open_existing(location: &Location) -> Result<Self> {
        Self::open_with(location, location.url.is_some())
    }

    fn open_with(location: &Location, may_begin: bool) -> Result<Self> {
        let database = location.open_accounts()?;
        let setup = seeds::load(&database, location, may_begin)?;
        let guesses = Guesses::new(Some(location.clone()), &database)?;
        Ok(Self {
            database,
            guesses,
            seed_file: Some(location.seed_file()),
            setup: Arc::new(setup).into(),
        })
    }

    /// A store with a random seed, which lasts as long as this value.
    pub fn in_memory() -> Result<Self> {
        let database = Database::in_memory()?;
        database.migrate("accounts", &MIGRATIONS)?;
        let setup = Arc::new(Setup::new(velu_net::context()?.secret())).into();
        Ok(Self { guesses: Guesses::new(None, &database)?, database, seed_file: None, setup })
    }
}
