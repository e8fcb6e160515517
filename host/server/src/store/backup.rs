//! Copying a store. A backup is a data folder like any other, so restoring is the same copy.

use std::path::Path;

use velu_sql::Database;
use velu_sql::Parameter::{Bytes, Integer, Text};

use super::accounts::{self, each_row};
use super::location::MIGRATIONS;
use super::seeds::{LIST, enlist, has_accounts, read_seeds, select};
use super::{Location, Store, invitations, seed_file};
use crate::{Error, Result};

impl Store {
    /// Copies the seeds, accounts and invitations to a store that has no accounts, and returns how
    /// many accounts there were. Servers may go on using this one meanwhile. The copy is one
    /// transaction: if it fails, the target has no accounts. Tickets are not copied.
    pub fn copy_to(&self, target: &Location) -> Result<u64> {
        copy(&self.database, self.seed_file()?, target)
    }

    /// The same from a folder that [`copy_to`](Self::copy_to) has filled, which is only read.
    pub fn restore(backup: &Path, target: &Location) -> Result<u64> {
        let location = Location::new(backup);
        if !location.exists() {
            return Err(Error::NoBackup(backup.into()));
        }
        let database = Database::sqlite_read_only(&location.sqlite_file())?;
        let version = database.version("accounts")?;
        if version > MIGRATIONS.len() as i64 {
            return Err(Error::LaterBackup(backup.into()));
        }
        if version == 0 || database.query(LIST, &[])?.is_empty() {
            return Err(Error::UnfinishedBackup(backup.into()));
        }
        copy(&database, &location.seed_file(), target)
    }
}

fn copy(source: &Database, seed_file: &Path, target: &Location) -> Result<u64> {
    let listed = source.query(LIST, &[])?;
    let seeds = select(&listed, &read_seeds(seed_file)?, seed_file)?;

    let (database, path) = (target.open_accounts()?, target.seed_file());
    let mut transaction = database.begin()?;
    if has_accounts(&mut transaction)? {
        return Err(Error::TargetHasAccounts(database.to_string()));
    }
    let foreign = |what: &dyn ToString| Error::TargetHasOtherSeed(what.to_string());
    select(&transaction.query(LIST, &[])?, &seeds, &path).map_err(|_| foreign(&database))?;
    seed_file::create(&path, &seeds)?;
    select(&listed, &read_seeds(&path)?, &path).map_err(|_| foreign(&path.display()))?;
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
