//! The table of accounts.

use velu_core::Refusal;
use velu_core::opaque::Invitation;
use velu_core::opaque::server::Record;
use velu_sql::Parameter::{Bytes, Text};
use velu_sql::{Database, Row};

use super::budget::Budget;
use super::{Store, failures, invitations, tickets};
use crate::{Error, Result};

pub(super) const INSERT: &str =
    "INSERT INTO velu_accounts VALUES ($1, $2) ON CONFLICT (name) DO NOTHING RETURNING name";

fn parse(row: &Row) -> Result<Record> {
    let damaged = || Error::DamagedRecord(row.text(0).unwrap_or_default().into());
    Record::from_bytes(row.bytes(1)?).ok_or_else(damaged)
}

impl Store {
    /// A user's record.
    pub fn find(&self, user: &str) -> Result<Option<Record>> {
        let statement = "SELECT name, record FROM velu_accounts WHERE name = $1";
        self.database.query(statement, &[Text(user)])?.first().map(parse).transpose()
    }

    /// Stores a new account durably, and uses up the invitation if one is given. After
    /// [`Refusal::NameTaken`] or [`Refusal::BadInvitation`], nothing has changed.
    pub fn create(
        &self,
        user: &str,
        record: &Record,
        invitation: Option<&Invitation>,
    ) -> Result<()> {
        self.create_invited(
            user,
            record,
            invitation.map(invitations::digest).as_ref().map(|digest| &digest[..]),
        )
    }

    /// The same with an invitation of either kind, as its table holds it.
    pub(crate) fn create_invited(
        &self,
        user: &str,
        record: &Record,
        invitation: Option<&[u8]>,
    ) -> Result<()> {
        let earlier_failures = Budget::failures(&self.known_setup(), user, 1);
        let mut transaction = self.database.begin()?;
        if transaction.query(INSERT, &[Text(user), Bytes(&record.to_bytes())])?.is_empty() {
            return Err(Refusal::NameTaken.into());
        }
        invitations::spend(&mut transaction, user, invitation)?;
        transaction.execute(failures::CLEAR, &[Bytes(&earlier_failures.who)])?;
        Ok(transaction.commit()?)
    }

    /// Stores `new` durably if the account's record is still `old`, and tells whether it was. That ends
    /// the account's tickets.
    pub fn replace(&self, user: &str, old: &Record, new: &Record) -> Result<bool> {
        let statement =
            "UPDATE velu_accounts SET record = $3 WHERE name = $1 AND record = $2 RETURNING name";
        let parameters = [Text(user), Bytes(&old.to_bytes()), Bytes(&new.to_bytes())];
        let mut transaction = self.database.begin()?;
        if transaction.query(statement, &parameters)?.is_empty() {
            return Ok(false);
        }
        tickets::end_all(&mut transaction, user)?;
        transaction.commit()?;
        Ok(true)
    }

    /// Deletes a name's account and tickets, or its invitation, and tells whether it had either.
    pub fn remove(&self, user: &str) -> Result<bool> {
        let (mut transaction, mut found) = (self.database.begin()?, false);
        for table in ["velu_accounts", "velu_invitations"] {
            let statement = format!("DELETE FROM {table} WHERE name = $1 RETURNING name");
            found |= !transaction.query(&statement, &[Text(user)])?.is_empty();
        }
        tickets::end_all(&mut transaction, user)?;
        transaction.commit()?;
        Ok(found)
    }

    /// Visits every account in order of name, in fixed memory and without holding up any server.
    /// A record that cannot be read is `None`.
    pub fn each_account<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&str, Option<&Record>) -> Result<(), E>,
    ) -> Result<(), E> {
        each_row(&self.database, "velu_accounts", |name, row| visit(name, parse(row).ok().as_ref()))
    }
}

/// For a table whose first column is its key, `name`.
pub(super) fn each_row<E: From<Error>>(
    database: &Database,
    table: &str,
    mut visit: impl FnMut(&str, &Row) -> Result<(), E>,
) -> Result<(), E> {
    let statement = format!("SELECT * FROM {table} WHERE name > $1 ORDER BY name LIMIT 500");
    let mut last = String::new();
    loop {
        let page = database.query(&statement, &[Text(&last)]).map_err(Error::from)?;
        if page.is_empty() {
            return Ok(());
        }
        for row in page {
            last = row.text(0).map_err(Error::from)?.to_owned();
            visit(&last, &row)?;
        }
    }
}
