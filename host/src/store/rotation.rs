//! Which seeds are in use. The database lists their fingerprints in order, and every server's
//! file must hold them all. A seed that is only in a file is staged.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use velu_core::Secret;
use velu_core::internal::opaque::fingerprint;
use velu_sql::Parameter::{Bytes, Integer};
use velu_sql::{Database, Row, Transaction};

use super::seed_file::{self, MAX_SEEDS, Seeds};
use super::{Location, Store};
use crate::opaque::Setup;
use crate::{Error, Result};

pub(super) const LIST: &str = "SELECT fingerprint FROM velu_seeds ORDER BY id";

pub(super) fn enlist(transaction: &mut Transaction, id: usize, seed: &Secret<32>) -> Result<()> {
    let statement = "INSERT INTO velu_seeds VALUES ($1, $2)";
    Ok(transaction.query(statement, &[Integer(id as i64), Bytes(&fingerprint(seed))]).map(drop)?)
}

fn unusable(path: &Path, problem: &str) -> Error {
    Error::Io(format!(
        "{} {problem}; give the --seed-file that these accounts were made with, or copy it from their server or backup",
        path.display()
    ))
}

/// The listed seeds, in their order.
pub(super) fn select(listed: &[Row], seeds: &[Secret<32>], path: &Path) -> Result<Seeds> {
    let (names, mut selected): (Vec<_>, _) =
        (seeds.iter().map(fingerprint).collect(), Vec::with_capacity(listed.len()));
    for row in listed {
        let wanted = row.bytes(0)?;
        let lacks =
            || unusable(path, &format!("does not hold the accounts' seed {}", hex::encode(wanted)));
        selected
            .push(seeds[names.iter().position(|name| name == wanted).ok_or_else(lacks)?].clone());
    }
    Ok(selected)
}

pub(super) fn read_seeds(path: &Path) -> Result<Seeds> {
    seed_file::read(path)?.ok_or_else(|| unusable(path, "is missing"))
}

fn setup(seeds: &[Secret<32>]) -> Setup {
    seeds[1..].iter().cloned().fold(Setup::new(seeds[0].clone()), Setup::rotated)
}

/// Matches a database with its seed file. A new one takes the file's first seed, and makes that
/// file if need be. Its choice is final even without accounts, since a server may be running on it.
pub(super) fn load(database: &Database, location: &Location) -> Result<Setup> {
    let (mut transaction, path) = (database.begin()?, location.seed_file());
    let listed = transaction.query(LIST, &[])?;
    if !listed.is_empty() {
        return Ok(setup(&select(&listed, &read_seeds(&path)?, &path)?));
    }
    if location.has_been_used() || has_accounts(&mut transaction)? {
        return Err(Error::Io(format!(
            "{database} has lost its contents; restore a backup, or start afresh in a new folder"
        )));
    }
    if location.given_seed_file.is_none() && !path.exists() {
        seed_file::write(&path, &[crate::context()?.secret()], false)?;
    }
    let missing = || Error::Io(format!("{} is missing; `velu seed new` makes one", path.display()));
    let seeds = seed_file::read(&path)?.ok_or_else(missing)?;
    enlist(&mut transaction, 0, &seeds[0])?;
    transaction.commit()?;
    Ok(setup(&seeds[..1]))
}

pub(super) fn has_accounts(transaction: &mut Transaction) -> Result<bool> {
    Ok(!transaction.query("SELECT name FROM velu_accounts LIMIT 1", &[])?.is_empty())
}

impl Store {
    /// Writes a new seed file with mode 0600. It never overwrites one.
    pub fn create_seed_file(path: &Path) -> Result<()> {
        if path.symlink_metadata().is_ok() {
            return Err(Error::Io(format!("{} exists, and was left as it is", path.display())));
        }
        seed_file::write(path, &[crate::context()?.secret()], false)
    }

    /// The server's keys. After a rotation by any process, it reads the seed file again; until
    /// that holds the new seed, it fails for all names alike.
    pub fn setup(&self) -> Result<Arc<Setup>> {
        let current = || self.setup.lock().unwrap_or_else(PoisonError::into_inner);
        let (known, Some(path)) = (current().clone(), &self.seed_file) else {
            return Ok(current().clone());
        };
        let listed = self.database.query(LIST, &[])?;
        let names = listed.iter().map(|row| row.bytes(0).ok());
        if listed.is_empty() || names.eq(known.seeds().map(|name| Some(&name[..]))) {
            return Ok(known);
        }
        let fresh = Arc::new(setup(&select(&listed, &read_seeds(path)?, path)?));
        *current() = fresh.clone();
        Ok(fresh)
    }

    /// Adds a seed to the file, unless one is staged already, and returns its fingerprint. Nothing
    /// uses it until [`rotate_seed`](Self::rotate_seed), so the file can first go to other servers.
    pub fn stage_seed(&self) -> Result<[u8; 16]> {
        Ok(fingerprint(&self.staged(&mut self.database.begin()?)?.1))
    }

    /// Puts the staged seed, or else a new one, to use for new records, and returns its fingerprint.
    pub fn rotate_seed(&self) -> Result<[u8; 16]> {
        let mut transaction = self.database.begin()?;
        let (id, seed) = self.staged(&mut transaction)?;
        enlist(&mut transaction, id, &seed)?;
        transaction.commit()?;
        Ok(fingerprint(&seed))
    }

    /// The next seed and its id. The transaction keeps two rotations from losing one's line.
    fn staged(&self, transaction: &mut Transaction) -> Result<(usize, Secret<32>)> {
        let path = self.seed_file()?;
        let (listed, mut seeds) = (transaction.query(LIST, &[])?, read_seeds(path)?);
        let used: Vec<_> = select(&listed, &seeds, path)?.iter().map(fingerprint).collect();
        if let Some(seed) = seeds.iter().find(|seed| !used.contains(&fingerprint(seed))) {
            return Ok((used.len(), seed.clone()));
        }
        if seeds.len() >= MAX_SEEDS {
            return Err(Error::Io(format!("a store holds at most {MAX_SEEDS} seeds")));
        }
        let seed = crate::context()?.secret();
        seeds.push(seed.clone());
        seed_file::write(path, &seeds, true).map(|()| (used.len(), seed))
    }

    pub(super) fn seed_file(&self) -> Result<&Path> {
        self.seed_file
            .as_deref()
            .ok_or_else(|| Error::Io("a store in memory has no seed file".into()))
    }
}
