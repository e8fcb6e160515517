//! Copying a store. A backup is a data folder like any other, so restoring is the same copy.

use std::fs;
use std::path::Path;

use velu_core::Secret;
use velu_core::internal::opaque::fingerprint;
use velu_sql::Parameter::{Bytes, Integer, Text};
use velu_sql::{Database, Transaction};

use super::accounts::{self, each_row};
use super::location::MIGRATIONS;
use super::seeds::{LIST, UNFINISHED, enlist, has_accounts, is_unfinished, read_seeds, select};
use super::{Location, Store, invitations, seed_file};
use crate::{Error, Result};

impl Store {
    /// Copies the seeds, accounts and invitations to a store that has no accounts, and returns how
    /// many accounts there were. Servers may go on using this one meanwhile. The copy is one
    /// transaction: if it fails, the target has no accounts, and does not open until a copy to it has
    /// succeeded. Tickets and counts of failures are not copied.
    pub fn copy_to(&self, target: &Location) -> Result<u64> {
        copy(&self.database, self.seed_file()?, target)
    }

    /// The same from a folder that [`copy_to`](Self::copy_to) has filled, which is only read.
    pub fn restore(backup: &Path, target: &Location) -> Result<u64> {
        let location = Location::new(backup);
        if !location.exists() {
            return Err(Error::NoBackup(backup.into()));
        }
        // The journal of a killed copy can only be undone by writing.
        let database = Database::sqlite_read_only(&location.sqlite_file()).map_err(|error| {
            if location.has_journal() && !location.has_been_used() {
                return Error::UnfinishedBackup(backup.into());
            }
            error.into()
        })?;
        let version = database.version("accounts")?;
        if version > MIGRATIONS.len() as i64 {
            return Err(Error::LaterBackup(backup.into()));
        }
        let listed = if version == 0 { Vec::new() } else { database.query(LIST, &[])? };
        if listed.is_empty() || is_unfinished(&listed) {
            return Err(Error::UnfinishedBackup(backup.into()));
        }
        copy(&database, &location.seed_file(), target)
    }
}

/// Begins a transaction on a target that has no accounts, and no seeds but these.
fn begin_on_vacant<'a>(
    database: &'a Database,
    seeds: &[Secret<32>],
    path: &Path,
) -> Result<Transaction<'a>> {
    let mut transaction = database.begin()?;
    if has_accounts(&mut transaction)? {
        return Err(Error::TargetHasAccounts(database.to_string()));
    }
    let listed = transaction.query(LIST, &[])?;
    select(&listed[usize::from(is_unfinished(&listed))..], seeds, path)
        .map_err(|_| Error::TargetHasOtherSeed(database.to_string()))?;
    Ok(transaction)
}

/// Gives the target its seed file, and keeps it from opening as an empty store if the copy is killed.
fn prepare(target: &Location, seeds: &[Secret<32>]) -> Result<Database> {
    let path = target.seed_file();
    let was_marked = target.unfinished_file().exists();
    target.mark_unfinished()?;
    let database = target.open_accounts()?;
    let claim = || {
        let mut transaction = begin_on_vacant(&database, seeds, &path)?;
        seed_file::create(&path, seeds)?;
        let present: Vec<_> = read_seeds(&path)?.iter().map(fingerprint).collect();
        if !seeds.iter().all(|seed| present.contains(&fingerprint(seed))) {
            return Err(Error::TargetHasOtherSeed(path.display().to_string()));
        }
        let statement = "INSERT INTO velu_seeds VALUES (-1, $1) ON CONFLICT (id) DO NOTHING";
        transaction.execute(statement, &[Bytes(UNFINISHED)])?;
        Ok(transaction.commit()?)
    };
    let claimed = claim();
    // The file means nothing beside a list of seeds, and a target that is refused stays as it was.
    let is_refused = !was_marked && matches!(claimed, Err(Error::TargetHasOtherSeed(_)));
    if is_refused || database.query(LIST, &[]).is_ok_and(|listed| !listed.is_empty()) {
        let _ = fs::remove_file(target.unfinished_file());
    }
    claimed.map(|()| database)
}

fn copy(source: &Database, seed_file: &Path, target: &Location) -> Result<u64> {
    let listed = source.query(LIST, &[])?;
    let seeds = select(&listed, &read_seeds(seed_file)?, seed_file)?;

    let database = prepare(target, &seeds)?;
    let mut transaction = begin_on_vacant(&database, &seeds, &target.seed_file())?;
    transaction.query("DELETE FROM velu_seeds", &[])?;
    seeds.iter().enumerate().try_for_each(|(id, seed)| enlist(&mut transaction, id, seed))?;

    // Invitations first: one that is spent meanwhile then has its account in the copy.
    each_row(source, "velu_invitations", |name, row| -> Result<()> {
        let parameters = [Text(name), Bytes(row.bytes(1)?), Integer(row.integer(2)?)];
        Ok(transaction.query(invitations::INSERT, &parameters).map(drop)?)
    })?;
    let mut count = 0;
    each_row(source, "velu_accounts", |name, row| -> Result<()> {
        count += 1;
        Ok(transaction.query(accounts::INSERT, &[Text(name), Bytes(row.bytes(1)?)]).map(drop)?)
    })?;
    if source.query(LIST, &[])?.len() != listed.len() {
        return Err(Error::RotatedDuringCopy);
    }
    transaction.commit()?;
    Ok(count)
}
