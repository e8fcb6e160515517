//! How many items each client may ask about. The count is in the data folder, so it outlasts the
//! server. What cannot be written there, as on a full disk, is counted in memory.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use velu_net::internal::Client;
use velu_sql::Database;
use velu_sql::Parameter::{Bytes, Integer};

use crate::keys::{Id, Keys};

/// A day, in seconds.
const PERIOD: i64 = 86_400;
/// When this many clients are counted in memory, others must wait.
const MAX_CLIENTS: usize = 1 << 20;

const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE allowances (who BLOB PRIMARY KEY, start INTEGER NOT NULL, spent INTEGER NOT NULL) STRICT, WITHOUT ROWID;
    CREATE INDEX allowances_by_start ON allowances (start);
"];
/// Unlike a write-ahead log, this journal lets the file be read on a full disk.
const PRAGMAS: &str =
    "PRAGMA journal_mode = PERSIST; PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 500;";

/// What a client has spent in its period, which starts with its first query.
#[derive(Clone, Copy)]
struct Spending {
    start: i64,
    items: usize,
}

pub struct Quota {
    limit: usize,
    keys: Keys,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` for a service without a folder.
    path: Option<PathBuf>,
    database: Option<Database>,
    unsaved: HashMap<Id, Spending>,
    fault: Option<String>,
}

/// Seconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}

impl State {
    fn open(&mut self) -> velu_sql::Result<&Database> {
        let database = match (self.database.take(), &self.path) {
            (Some(database), _) => return Ok(self.database.insert(database)),
            (None, Some(path)) => Database::sqlite_with(path, PRAGMAS)?,
            (None, None) => Database::in_memory()?,
        };
        database.migrate("allowances", &MIGRATIONS)?;
        Ok(self.database.insert(database))
    }

    fn load(&mut self, who: &Id) -> velu_sql::Result<Option<Spending>> {
        let statement = "SELECT start, spent FROM allowances WHERE who = $1";
        let Some(row) = self.open()?.query(statement, &[Bytes(who)])?.pop() else {
            return Ok(None);
        };
        Ok(Some(Spending { start: row.integer(0)?, items: row.integer(1)?.max(0) as usize }))
    }

    fn save(
        &mut self,
        who: &Id,
        Spending { start, items }: Spending,
        now: i64,
    ) -> velu_sql::Result<()> {
        let mut transaction = self.open()?.begin()?;
        transaction
            .execute("DELETE FROM allowances WHERE start <= $1", &[Integer(now - PERIOD)])?;
        let row = [Bytes(who), Integer(start), Integer(items as i64)];
        transaction.execute("INSERT OR REPLACE INTO allowances VALUES ($1, $2, $3)", &row)?;
        transaction.commit()
    }
}

impl Quota {
    pub fn new(limit: usize, keys: Keys, path: Option<PathBuf>) -> Self {
        let mut state = State { path, ..State::default() };
        state.fault = state.open().err().map(|error| error.to_string());
        Self { limit, keys, state: state.into() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the file failed, unless it has been written since.
    pub fn fault(&self) -> Option<String> {
        self.state().fault.clone()
    }

    /// Takes `items` from a client's allowance if it has that many, and gives what is left.
    pub fn spend(&self, address: IpAddr, items: usize, now: i64) -> Option<usize> {
        let (who, state) = (self.keys.client_id(Client::of(address)), &mut *self.state());
        let is_current = |spending: &Spending| spending.start > now - PERIOD;
        let saved = state.load(&who).unwrap_or_else(|error| {
            state.fault = Some(error.to_string());
            None
        });
        let known = saved.into_iter().chain(state.unsaved.get(&who).copied()).filter(is_current);
        let before =
            known.max_by_key(|known| known.items).unwrap_or(Spending { start: now, items: 0 });
        let left = self.limit.saturating_sub(before.items).checked_sub(items)?;
        // A clock that is set back must not make a period longer than a day from now.
        if items == 0 && before.start <= now {
            return Some(left);
        }
        let after = Spending { start: before.start.min(now), items: before.items + items };
        state.unsaved.remove(&who);
        state.fault = state.save(&who, after, now).err().map(|error| error.to_string());
        if state.fault.is_some() {
            if state.unsaved.len() >= MAX_CLIENTS {
                state.unsaved.retain(|_, spending| is_current(spending));
            }
            (state.unsaved.len() < MAX_CLIENTS).then(|| state.unsaved.insert(who, after))?;
        }
        Some(left)
    }
}

#[test]
fn counts_by_network_and_by_day_with_or_without_its_file() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), Keys::random(&mut crate::seeded(1)));
    let open = |name: &str| Quota::new(10, keys.clone(), Some(folder.path().join(name)));
    let broken = open("no folder/file");
    assert!(broken.fault().is_some() && open("file").fault().is_none());
    for (address, items, at, left) in [
        ("192.0.2.1", 6, 0, Some(4)),
        ("::ffff:192.0.2.1", 5, PERIOD / 2, None),
        ("192.0.2.1", 4, PERIOD / 2, Some(0)),
        ("192.0.2.2", 1, PERIOD / 2, Some(9)),
        ("192.0.2.1", 1, PERIOD, Some(9)),
        ("2001:db8::1", 7, PERIOD, Some(3)),
        ("2001:db8::2", 7, PERIOD, None),
        ("2001:db8:0:1::2", 7, PERIOD, Some(3)),
        // The clock is a year fast, and is then put right.
        ("192.0.2.3", 10, 366 * PERIOD, Some(0)),
        ("192.0.2.3", 0, 2 * PERIOD, Some(0)),
        ("192.0.2.3", 0, 3 * PERIOD, Some(10)),
    ] {
        let spend = |quota: &Quota| quota.spend(address.parse().unwrap(), items, at);
        assert_eq!([spend(&open("file")), spend(&broken)], [left; 2], "{address} at {at}");
    }
}
