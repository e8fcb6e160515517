//! How many items each client may ask about. The count is in the data folder, so it outlasts the
//! server. What cannot be written there, as on a full disk, is counted in memory.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use velu_net::internal::Client;
use velu_sql::Database;
use velu_sql::Parameter::{Bytes, Integer};

use crate::keys::{Id, Keys};

/// A day, in seconds.
const PERIOD: i64 = 86_400;
/// When this many clients are counted in memory, others must wait.
const MAX_CLIENTS: usize = 1 << 20;
/// How long the file is left alone after it has failed, so that a lock on it holds up few queries.
const RETRY: Duration = Duration::from_secs(5);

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
    /// What is still to be added to the file.
    unsaved: HashMap<Id, Spending>,
    /// What queries in progress have asked for, and have not had.
    reserved: HashMap<Id, usize>,
    /// For each [`Access`] that has failed: why, and when.
    faults: [Option<(String, Instant)>; 2],
}

/// A file that cannot be written can often still be read.
#[derive(Clone, Copy)]
enum Access {
    Write,
    Read,
}

/// Room in an allowance for one query. What it has not spent is free again when it is dropped.
pub struct Reservation<'a> {
    quota: &'a Quota,
    who: Id,
    left: AtomicUsize,
}

/// Seconds since 1970.
pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}

fn load(database: &Database, who: &Id) -> velu_sql::Result<Option<Spending>> {
    let statement = "SELECT start, spent FROM allowances WHERE who = $1";
    let Some(row) = database.query(statement, &[Bytes(who)])?.pop() else { return Ok(None) };
    Ok(Some(Spending { start: row.integer(0)?, items: row.integer(1)?.max(0) as usize }))
}

fn add(database: &Database, who: &Id, more: Spending, now: i64) -> velu_sql::Result<()> {
    let mut transaction = database.begin()?;
    transaction.execute("DELETE FROM allowances WHERE start <= $1", &[Integer(now - PERIOD)])?;
    let statement = "INSERT INTO allowances VALUES ($1, $2, $3)
        ON CONFLICT (who) DO UPDATE SET start = min(start, $2), spent = spent + $3";
    transaction
        .execute(statement, &[Bytes(who), Integer(more.start), Integer(more.items as i64)])?;
    transaction.commit()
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

    /// Uses the file, unless that fails or has lately.
    fn attempt<T>(
        &mut self,
        access: Access,
        work: impl FnOnce(&Database) -> velu_sql::Result<T>,
    ) -> Option<T> {
        if self.faults[access as usize].as_ref().is_some_and(|(_, at)| at.elapsed() < RETRY) {
            return None;
        }
        let result = self.open().and_then(work);
        self.faults[access as usize] =
            result.as_ref().err().map(|error| (error.to_string(), Instant::now()));
        result.ok()
    }

    /// Adds to what a client has spent, and gives the sum. `None` if there is nowhere to count it.
    fn spend(&mut self, who: &Id, items: usize, now: i64) -> Option<usize> {
        let is_current = |spending: &Spending| spending.start > now - PERIOD;
        let saved = self.attempt(Access::Read, |file| load(file, who)).flatten().filter(is_current);
        let unsaved = self.unsaved.remove(who).filter(is_current);
        let start = saved.or(unsaved).map_or(now, |spending| spending.start);
        let items = items + unsaved.map_or(0, |unsaved| unsaved.items);
        // A clock that is set back must not make a period longer than a day from now.
        let more = Spending { start: start.min(now), items };
        if (items > 0 || start > now)
            && self.attempt(Access::Write, |file| add(file, who, more, now)).is_none()
        {
            if self.unsaved.len() >= MAX_CLIENTS {
                self.unsaved.retain(|_, spending| is_current(spending));
            }
            (self.unsaved.len() < MAX_CLIENTS).then(|| self.unsaved.insert(*who, more))?;
        }
        Some(items + saved.map_or(0, |saved| saved.items))
    }

    /// What a client has spent or reserved.
    fn taken(&mut self, who: &Id, now: i64) -> usize {
        let reserved = self.reserved.get(who).copied().unwrap_or(0);
        self.spend(who, 0, now).map_or(usize::MAX, |spent| spent + reserved)
    }

    fn release(&mut self, who: &Id, items: usize) {
        let reserved = self.reserved.remove(who).unwrap_or(0) - items;
        self.reserved.extend((reserved > 0).then_some((*who, reserved)));
    }
}

impl Quota {
    pub fn new(limit: usize, keys: Keys, path: Option<PathBuf>) -> Self {
        let mut state = State { path, ..State::default() };
        state.attempt(Access::Write, |_| Ok(()));
        Self { limit, keys, state: state.into() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Why the file failed, unless it has worked since.
    pub fn fault(&self) -> Option<String> {
        self.state().faults.iter().flatten().next().map(|(fault, _)| fault.clone())
    }

    /// How many items a client may still ask about.
    pub fn left(&self, address: IpAddr, now: i64) -> usize {
        self.limit
            .saturating_sub(self.state().taken(&self.keys.client_id(Client::of(address)), now))
    }

    /// Sets so many aside, if it has them.
    pub fn reserve(&self, address: IpAddr, items: usize, now: i64) -> Option<Reservation<'_>> {
        let (who, mut state) = (self.keys.client_id(Client::of(address)), self.state());
        self.limit.saturating_sub(state.taken(&who, now)).checked_sub(items)?;
        *state.reserved.entry(who).or_default() += items;
        Some(Reservation { quota: self, who, left: items.into() })
    }
}

impl Reservation<'_> {
    /// Counts some of its items as answered, if it has that many.
    pub fn spend(&self, items: usize, now: i64) -> Option<()> {
        let mut state = self.quota.state();
        self.left.store(self.left.load(Ordering::SeqCst).checked_sub(items)?, Ordering::SeqCst);
        state.release(&self.who, items);
        // The file may not have been readable when these were reserved.
        (state.spend(&self.who, items, now)? <= self.quota.limit).then_some(())
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.quota.state().release(&self.who, *self.left.get_mut());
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
        let spend = |quota: &Quota| {
            quota.reserve(address.parse().unwrap(), items, at)?.spend(items, at)?;
            Some(quota.left(address.parse().unwrap(), at))
        };
        assert_eq!([spend(&open("file")), spend(&broken)], [left; 2], "{address} at {at}");
    }
}

#[test]
fn queries_at_once_and_a_locked_file_neither_overspend_nor_lose_a_count() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), Keys::random(&mut crate::seeded(1)));
    let (path, client) = (folder.path().join("file"), [192, 0, 2, 1].into());
    let [quota, other] = [(); 2].map(|()| Quota::new(100, keys.clone(), Some(path.clone())));
    let query = quota.reserve(client, 60, 0).unwrap();
    assert!(quota.reserve(client, 60, 0).is_none() && query.spend(61, 0).is_none());
    query.spend(20, 0).unwrap();
    assert_eq!([quota.left(client, 0), other.left(client, 0)], [40, 80]);

    let locker = Database::sqlite_with(&path, PRAGMAS).unwrap();
    locker.query("BEGIN EXCLUSIVE", &[]).unwrap();
    (0..10).for_each(|_| query.spend(1, 0).unwrap());
    assert!(quota.fault().unwrap().contains("locked"));
    locker.query("COMMIT", &[]).unwrap();
    other.reserve(client, 5, 0).unwrap().spend(5, 0).unwrap();
    drop(query);
    quota.state().faults = Default::default();
    assert_eq!([quota.left(client, 0), other.left(client, 0)], [65, 65]);
    assert!(quota.state().reserved.is_empty());
}
