//! Which seeds are in use. The database lists their fingerprints in order, and every server's
//! file must hold them all. A seed that is only in a file is staged.

use std::path::Path;

use velu_core::Secret;
use velu_core::internal::opaque::fingerprint;
use velu_core::opaque::server::Setup;
use velu_sql::Parameter::{Bytes, Integer};
use velu_sql::{Database, Row, Transaction};

use super::Location;
use super::seed_file::{self, Seeds};
use crate::{Error, Result};

pub(super) const LIST: &str = "SELECT fingerprint FROM velu_seeds ORDER BY id";
/// Listed first, in place of a fingerprint, from the start of a copy to its commit. No version of
/// Velu opens such a store.
pub(super) const UNFINISHED: &[u8] = b"unfinished";

pub(super) fn is_unfinished(listed: &[Row]) -> bool {
    listed.first().is_some_and(|row| row.bytes(0).is_ok_and(|first| first == UNFINISHED))
}

pub(super) fn enlist(transaction: &mut Transaction, id: usize, seed: &Secret<32>) -> Result<()> {
    let statement = "INSERT INTO velu_seeds VALUES ($1, $2)";
    Ok(transaction.query(statement, &[Integer(id as i64), Bytes(&fingerprint(seed))]).map(drop)?)
}

/// The listed seeds, in their order.
pub(super) fn select(listed: &[Row], seeds: &[Secret<32>], path: &Path) -> Result<Seeds> {
    if is_unfinished(listed) {
        return Err(Error::UnfinishedCopy);
    }
    let (names, mut selected): (Vec<_>, _) =
        (seeds.iter().map(fingerprint).collect(), Vec::with_capacity(listed.len()));
    for row in listed {
        let wanted = row.bytes(0)?;
        let lacks = || Error::SeedMissing { path: path.into(), fingerprint: wanted.into() };
        selected
            .push(seeds[names.iter().position(|name| name == wanted).ok_or_else(lacks)?].clone());
    }
    Ok(selected)
}

pub(super) fn read_seeds(path: &Path) -> Result<Seeds> {
    seed_file::read(path)?.ok_or_else(|| Error::SeedFileLost(path.into()))
}

pub(super) fn setup(seeds: &[Secret<32>]) -> Setup {
    seeds[1..].iter().cloned().fold(Setup::new(seeds[0].clone()), Setup::rotated)
}

/// Matches a database with its seed file. A new one takes the file's first seed, and makes that
/// file if need be. Its choice is final even without accounts, since a server may be running on it.
pub(super) fn load(database: &Database, location: &Location, may_begin: bool) -> Result<Setup> {
    let (mut transaction, path) = (database.begin()?, location.seed_file());
    let listed = transaction.query(LIST, &[])?;
    if is_unfinished(&listed) || (listed.is_empty() && location.unfinished_file().exists()) {
        return Err(Error::UnfinishedCopy);
    }
    if !listed.is_empty() {
        let seeds = select(&listed, &read_seeds(&path)?, &path)?;
        seed_file::remove_drafts(&path, &seeds[0]);
        return Ok(setup(&seeds));
    }
    if location.has_been_used() || has_accounts(&mut transaction)? {
        return Err(Error::LostContents(database.to_string()));
    }
    if !may_begin {
        return Err(Error::UnfinishedCopy);
    }
    if location.given_seed_file.is_none() && !path.exists() {
        seed_file::create(&path, &[velu_net::context()?.secret()])?;
    }
    let seeds = seed_file::read(&path)?.ok_or(Error::SeedFileNotMade(path))?;
    enlist(&mut transaction, 0, &seeds[0])?;
    transaction.commit()?;
    Ok(setup(&seeds[..1]))
}

pub(super) fn has_accounts(transaction: &mut Transaction) -> Result<bool> {
    Ok(!transaction.query("SELECT name FROM velu_accounts LIMIT 1", &[])?.is_empty())
}
