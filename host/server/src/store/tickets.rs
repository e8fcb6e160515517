//! The table of tickets. A backup leaves it out, since restoring it would revive revoked ones.

use std::time::{Duration, SystemTime};

use velu_core::opaque::server::{Record, StoredTicket};
use velu_sql::Parameter::{Bytes, Integer, Text};
use velu_sql::{Row, Transaction};

use super::Store;
use super::clock::now;
use crate::{Error, Result};

/// Each new ticket deletes up to sixteen that have expired, so they cannot pile up.
const SWEEP: &str = "DELETE FROM velu_tickets WHERE id IN
    (SELECT id FROM velu_tickets WHERE expires <= $1 ORDER BY expires LIMIT 16)";
const MAKE_ROOM: &str = "DELETE FROM velu_tickets WHERE name = $1 AND id NOT IN
    (SELECT id FROM velu_tickets WHERE name = $1 AND expires > $2 ORDER BY issued DESC LIMIT $3)";

/// A ticket, as its operator sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TicketEntry {
    /// Its name, which is no secret.
    pub id: [u8; 16],
    /// The account's name.
    pub user: String,
    /// When it was issued.
    pub issued: SystemTime,
    /// When it ends.
    pub expires: SystemTime,
}

fn entry(row: &Row) -> Result<TicketEntry> {
    let time = |column| -> Result<_> {
        Ok(SystemTime::UNIX_EPOCH + Duration::from_millis(row.integer(column)?.max(0) as u64))
    };
    Ok(TicketEntry {
        id: row.array(0)?,
        user: row.text(1)?.into(),
        issued: time(2)?,
        expires: time(3)?,
    })
}

impl Store {
    /// Stores a ticket durably if the account's record is still `record`, and tells whether it was.
    /// The account then has at most `limit`, since its oldest make room.
    pub(crate) fn store_ticket(
        &self,
        ticket: &StoredTicket,
        record: &Record,
        limit: u32,
    ) -> Result<bool> {
        let (mut transaction, user, now) =
            (self.database.begin()?, Text(&ticket.user), Integer(now()));
        let statement = "SELECT name FROM velu_accounts WHERE name = $1 AND record = $2";
        if transaction.query(statement, &[user, Bytes(&record.to_bytes())])?.is_empty() {
            return Ok(false);
        }
        transaction.execute(SWEEP, &[now])?;
        transaction.execute(MAKE_ROOM, &[user, now, Integer(limit.saturating_sub(1).into())])?;
        let row =
            [Bytes(&ticket.id), user, now, Integer(ticket.expires as i64), Bytes(&ticket.sealed)];
        transaction.execute("INSERT INTO velu_tickets VALUES ($1, $2, $3, $4, $5)", &row)?;
        transaction.commit()?;
        Ok(true)
    }

    pub(crate) fn find_ticket(&self, id: &[u8; 16]) -> Result<Option<StoredTicket>> {
        let statement = "SELECT name, expires, sealed FROM velu_tickets WHERE id = $1";
        let Some(row) = self.database.query(statement, &[Bytes(id)])?.pop() else {
            return Ok(None);
        };
        let (user, expires) = (row.text(0)?.into(), row.integer(1)? as u64);
        Ok(Some(StoredTicket { id: *id, user, expires, sealed: row.bytes(2)?.into() }))
    }

    /// Visits the tickets that have not expired, of one account or of all, in order of name. It
    /// takes fixed memory, and holds up no server.
    pub fn each_ticket<E: From<Error>>(
        &self,
        user: Option<&str>,
        mut visit: impl FnMut(&TicketEntry) -> Result<(), E>,
    ) -> Result<(), E> {
        let statement = format!(
            "SELECT id, name, issued, expires FROM velu_tickets WHERE (name, issued, id) > ($1, $2, $3)
                AND expires > $4 {} ORDER BY name, issued, id LIMIT 500",
            if user.is_some() { "AND name = $1" } else { "" }
        );
        let (mut name, mut issued, mut id) = (user.unwrap_or_default().to_owned(), -1, [0; 16]);
        loop {
            let after = [Text(&name), Integer(issued), Bytes(&id), Integer(now())];
            let page = self.database.query(&statement, &after).map_err(Error::from)?;
            if page.is_empty() {
                return Ok(());
            }
            for row in page {
                let ticket = entry(&row)?;
                visit(&ticket)?;
                (name, issued, id) = (ticket.user, row.integer(2).map_err(Error::from)?, ticket.id);
            }
        }
    }

    /// Ends one of an account's tickets, or all of them, and tells how many there were. Sessions that
    /// are open last until they close.
    pub fn revoke_tickets(&self, user: &str, id: Option<&[u8; 16]>) -> Result<u64> {
        let mut transaction = self.database.begin()?;
        let count = match id {
            None => end_all(&mut transaction, user)?,
            Some(id) => {
                let statement = "DELETE FROM velu_tickets WHERE name = $1 AND id = $2";
                transaction.execute(statement, &[Text(user), Bytes(id)])?
            }
        };
        transaction.commit()?;
        Ok(count)
    }
}

pub(super) fn end_all(transaction: &mut Transaction, user: &str) -> Result<u64> {
    Ok(transaction.execute("DELETE FROM velu_tickets WHERE name = $1", &[Text(user)])?)
}
