//! Where the parts of a store are.

use std::path::{Path, PathBuf};

use velu_net::internal::file;
use velu_sql::Database;
use zeroize::Zeroizing;

use crate::{Error, Result};

/// Entries are only ever added. Times are milliseconds since 1970.
pub(super) const MIGRATIONS: [&str; 3] = ["
    CREATE TABLE velu_seeds (id BIGINT PRIMARY KEY, fingerprint BYTEA NOT NULL UNIQUE);
    CREATE TABLE velu_accounts (name TEXT PRIMARY KEY, record BYTEA NOT NULL);
    CREATE TABLE velu_invitations (name TEXT PRIMARY KEY, digest BYTEA NOT NULL, expires BIGINT NOT NULL);
", "
    CREATE TABLE velu_tickets (id BYTEA PRIMARY KEY, name TEXT NOT NULL, issued BIGINT NOT NULL, expires BIGINT NOT NULL, sealed BYTEA NOT NULL);
    CREATE INDEX velu_tickets_by_name ON velu_tickets (name, issued, id);
    CREATE INDEX velu_tickets_by_expiry ON velu_tickets (expires);
", "
    CREATE TABLE velu_failures (who BYTEA PRIMARY KEY, failures BIGINT NOT NULL);
    CREATE TABLE velu_unlocks (number BIGINT PRIMARY KEY, who BYTEA NOT NULL);
"];

/// A data folder, and whatever is kept outside it.
#[derive(Clone)]
pub struct Location {
    folder: PathBuf,
    /// It may hold a password.
    pub(super) url: Option<Zeroizing<String>>,
    pub(super) given_seed_file: Option<PathBuf>,
}

impl Location {
    /// Everything in one folder.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), url: None, given_seed_file: None }
    }

    /// Keeps the accounts in PostgreSQL. Every server that shares it needs the same seed file.
    /// Without the feature `postgresql`, such a store does not open.
    #[must_use]
    pub fn with_postgresql(self, url: &str) -> Self {
        Self { url: Some(url.to_owned().into()), ..self }
    }

    /// Takes the seeds from a file that exists.
    #[must_use]
    pub fn with_seed_file(self, path: &Path) -> Self {
        Self { given_seed_file: Some(path.into()), ..self }
    }

    /// Whether a store has been made here, as far as its files show.
    pub fn exists(&self) -> bool {
        if self.url.is_some() { self.seed_file().exists() } else { self.sqlite_file().exists() }
    }

    pub(super) fn seed_file(&self) -> PathBuf {
        self.given_seed_file.clone().unwrap_or_else(|| self.folder.join("seed"))
    }

    /// Whether a store in SQLite has ever been opened here.
    pub(super) fn has_been_used(&self) -> bool {
        self.url.is_none() && self.guesses_file().exists()
    }

    /// Whether a transaction is in progress, or was when its process was killed.
    pub(super) fn has_journal(&self) -> bool {
        self.folder.join("accounts.sqlite-journal").exists()
    }

    fn guesses_file(&self) -> PathBuf {
        self.folder.join("guesses.sqlite")
    }

    pub(super) fn sqlite_file(&self) -> PathBuf {
        self.folder.join("accounts.sqlite")
    }

    /// A file that says that a copy has begun, until the database can say so itself.
    pub(super) fn unfinished_file(&self) -> PathBuf {
        self.folder.join("unfinished")
    }

    pub(super) fn mark_unfinished(&self) -> Result<()> {
        self.create_folder()?;
        let created = file::create_if_missing(&self.unfinished_file(), &[]);
        created.map_err(|cause| Error::CreateFolder { path: self.folder.clone(), cause })
    }

    fn create_folder(&self) -> Result<()> {
        let created = file::create_folder(&self.folder);
        created.map_err(|cause| Error::CreateFolder { path: self.folder.clone(), cause })
    }

    pub(super) fn open_accounts(&self) -> Result<Database> {
        self.create_folder()?;
        let database = match &self.url {
            Some(url) => Database::postgresql(url)?,
            None => Database::sqlite(&self.sqlite_file(), true)?,
        };
        database.migrate("accounts", &MIGRATIONS)?;
        Ok(database)
    }

    /// Every login writes to the count of guesses, so in SQLite it has a quicker file of its own.
    pub(super) fn open_guesses(&self, accounts: &Database) -> velu_sql::Result<Database> {
        if self.url.is_some() {
            return Ok(accounts.clone());
        }
        Database::sqlite(&self.guesses_file(), false)
    }
}
