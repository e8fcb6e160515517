//! The count of guesses, which every server of a store shares.
//!
//! A budget of n an hour allows n at once, and then one in each n-th of an hour. Its row holds the
//! time by which it will have recovered, and each guess moves that on (the generic cell rate
//! algorithm), so one statement both checks and counts.
//!
//! Those times are by a clock that never goes back. One more row holds its latest reading, from
//! which the other servers, and this one after a restart, go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, Ordering};
use std::time::Duration;

use velu_sql::Parameter::{self, Bytes, Integer};
use velu_sql::{Database, Row};

use super::budget::{Budget, Scope};
use super::clock::SteadyClock;
use super::refunds::{Refund, Refunds};
use super::shared_table::{Access, MIGRATIONS, SharedTable};
use super::{Location, failures};
use crate::{DatabaseError, Result};

const HOUR: i64 = 3_600_000;
/// Rows that have recovered are deleted after this many guesses.
const SWEEP_EVERY: u32 = 1024;
/// The clock's row, which is written at most once in a [`TICK`].
const CLOCK: Parameter = Bytes(b"clock");
const TICK: i64 = 1000;
/// A reading beyond the year 9999 is damage, and would overflow.
const END_OF_TIME: i64 = 253_402_300_800_000;
const FORGET: &str = "DELETE FROM velu_guesses WHERE who = $1";
const READ: &str = "SELECT recovered FROM velu_guesses WHERE who = $1";
const RAISE: &str = "INSERT INTO velu_guesses AS old VALUES ($1, $2) ON CONFLICT (who) DO UPDATE
    SET recovered = CASE WHEN old.recovered > $2 THEN old.recovered ELSE $2 END RETURNING recovered";

fn cost(budget: &Budget) -> i64 {
    HOUR / i64::from(budget.limit).min(HOUR)
}

/// The most that may be owed before a guess, if `excused` earlier ones are left out.
fn room(budget: &Budget, excused: u32) -> i64 {
    cost(budget) * (i64::from(budget.limit).min(HOUR) - 1 + i64::from(excused))
}

/// How long until the row that [`READ`] has found will have recovered.
fn debt(rows: &[Row], now: i64) -> Result<i64> {
    let recovered = rows.first().map(|row| row.integer(0)).transpose()?;
    Ok(recovered.unwrap_or(now).min(END_OF_TIME).max(now) - now)
}

/// A guess that has been counted, and where.
pub(crate) struct Charge {
    pub budget: Budget,
    table: Database,
    refunds: Arc<Refunds>,
}

pub(crate) struct Guesses {
    accounts: Database,
    shared: SharedTable,
    pub(super) opening_fault: Option<DatabaseError>,
    /// Counts while the shared table cannot be written, as on a full disk, so that users can still
    /// log in and guessers are still limited.
    spare: Database,
    spare_is_used: AtomicBool,
    /// The number of the last row of `velu_unlocks` that the spare has followed.
    last_unlock: AtomicI64,
    clock: SteadyClock,
    last_tick: AtomicI64,
    charges: AtomicU32,
    refunds: Arc<Refunds>,
    /// Those for the failures in a row, which are in another database.
    pardons: Arc<Refunds>,
}

impl Guesses {
    /// Without a location, all is in memory.
    pub(super) fn new(location: Option<Location>, accounts: &Database) -> Result<Self> {
        let (shared, spare) =
            (SharedTable::new(location, accounts.clone()), Database::in_memory()?);
        spare.migrate("guesses", &MIGRATIONS)?;
        Ok(Self {
            accounts: accounts.clone(),
            opening_fault: shared.fault(),
            shared,
            spare,
            spare_is_used: false.into(),
            last_unlock: 0.into(),
            clock: SteadyClock::new(),
            last_tick: 0.into(),
            charges: 0.into(),
            refunds: Arc::default(),
            pardons: Arc::default(),
        })
    }

    pub fn is_in_memory(&self) -> bool {
        self.shared.fault().is_some()
    }

    /// Why guesses are counted in memory, if they are. It tries the shared table again when that is due.
    pub fn fault(&self) -> Option<DatabaseError> {
        if self.is_in_memory() {
            self.now();
        }
        self.retry_refunds();
        self.pardons.retry();
        self.shared.fault()
    }

    /// The write before them leaves a table that is still locked alone for a while.
    fn retry_refunds(&self) {
        let tick = || [CLOCK, Integer(self.clock.at_least(0))];
        if self.refunds.any_wait() && self.shared.query(Access::Write, RAISE, &tick()).is_some() {
            self.refunds.retry();
        }
    }

    fn now(&self) -> i64 {
        let now = self.clock.at_least(0);
        if now - self.last_tick.load(Ordering::SeqCst) < TICK {
            return now;
        }
        let latest = (self.shared.query(Access::Write, RAISE, &[CLOCK, Integer(now)]))
            .or_else(|| self.shared.query(Access::Read, READ, &[CLOCK]))
            .and_then(|(rows, _)| rows.first()?.integer(0).ok());
        let now = self.clock.at_least(latest.filter(|&latest| latest < END_OF_TIME).unwrap_or(0));
        self.last_tick.store(now, Ordering::SeqCst);
        now
    }

    /// Makes every server forget these, whether it counts in the shared table or in its memory.
    pub(super) fn forget(&self, budgets: &[Budget]) -> Result<()> {
        let forget_shared = || -> Result<()> {
            let shared = self.shared.open()?;
            let forget = |budget: &Budget| shared.query(FORGET, &[Bytes(&budget.who)]).map(drop);
            Ok(budgets.iter().try_for_each(forget)?)
        };
        forget_shared().and(self.announce_unlocks(budgets))
    }

    /// Their numbers rise, and are close to the time, so that those of a day ago can go.
    fn announce_unlocks(&self, budgets: &[Budget]) -> Result<()> {
        let (mut transaction, now) = (self.accounts.begin()?, self.clock.at_least(0));
        let statement = "INSERT INTO velu_unlocks SELECT max(number) + 1, $1
            FROM (SELECT number FROM velu_unlocks UNION ALL SELECT $2) AS numbers";
        for budget in budgets {
            transaction.execute(failures::CLEAR, &[Bytes(&budget.who)])?;
            transaction.execute(statement, &[Bytes(&budget.who), Integer(now)])?;
        }
        transaction
            .execute("DELETE FROM velu_unlocks WHERE number < $1", &[Integer(now - 24 * HOUR)])?;
        Ok(transaction.commit()?)
    }

    fn query_spare(&self, statement: &str, parameters: &[Parameter]) -> Result<Vec<Row>> {
        let unlocks = "SELECT number, who FROM velu_unlocks WHERE number > $1 ORDER BY number";
        for row in
            self.accounts.query(unlocks, &[Integer(self.last_unlock.load(Ordering::SeqCst))])?
        {
            let number = row.integer(0)?;
            if self.last_unlock.fetch_max(number, Ordering::SeqCst) < number {
                self.spare.query(FORGET, &[Bytes(row.bytes(1)?)])?;
            }
        }
        Ok(self.spare.query(statement, parameters)?)
    }

    /// Whether there is no room for a guess, even if `excused` earlier ones are left out.
    pub fn is_spent(&self, budget: &Budget, excused: u32) -> Result<bool> {
        if budget.scope == Scope::Failures {
            self.pardons.retry();
            return failures::is_spent(&self.accounts, budget, excused);
        }
        Ok(self.wait(budget, excused)?.is_some())
    }

    /// How long it will be until there is such room, if there is none now and time will make it.
    pub fn wait(&self, budget: &Budget, excused: u32) -> Result<Option<Duration>> {
        if budget.scope == Scope::Failures {
            return Ok(None);
        }
        self.retry_refunds();
        let now = self.now();
        let mut owed = self.shared_debt(budget, now)?;
        if self.spare_is_used.load(Ordering::SeqCst) {
            owed += debt(&self.query_spare(READ, &[Bytes(&budget.who)])?, now)?;
        }
        let wait = owed - room(budget, excused);
        Ok((wait > 0).then(|| Duration::from_millis(wait as u64)))
    }

    /// Counts a guess, if there is room for one. An hourly budget leaves out `excused` earlier ones.
    pub fn charge(&self, budget: Budget, excused: u32) -> Result<Option<Charge>> {
        if budget.scope == Scope::Failures {
            self.pardons.retry();
            let is_counted = failures::charge(&self.accounts, &budget)?;
            return Ok(is_counted.then(|| self.counted(budget, self.accounts.clone())));
        }
        self.retry_refunds();
        self.charge_at(budget, excused, self.now())
    }

    fn charge_at(&self, budget: Budget, excused: u32, now: i64) -> Result<Option<Charge>> {
        if self.charges.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP_EVERY) {
            let sweep = "DELETE FROM velu_guesses WHERE recovered < $1 AND who <> $2";
            self.shared.query(Access::Write, sweep, &[Integer(now), CLOCK]);
            self.spare.query(sweep, &[Integer(now), CLOCK])?;
        }
        let statement = "INSERT INTO velu_guesses AS old VALUES ($1, $3 + $2) ON CONFLICT (who)
            DO UPDATE SET recovered = $2 + CASE WHEN old.recovered > $3 THEN old.recovered ELSE $3 END
            WHERE old.recovered <= $4 RETURNING who";
        let parameters =
            |room| [Bytes(&budget.who), Integer(cost(&budget)), Integer(now), Integer(now + room)];
        let room = room(&budget, excused);
        let (rows, table) = match self.shared.query(Access::Write, statement, &parameters(room)) {
            Some(answer) => answer,
            None => {
                self.spare_is_used.store(true, Ordering::SeqCst);
                // The spare has only the room that the shared count leaves, if that can be read.
                let room = room - self.shared_debt(&budget, now)?;
                if room < 0 {
                    return Ok(None);
                }
                (self.query_spare(statement, &parameters(room))?, self.spare.clone())
            }
        };
        Ok((!rows.is_empty()).then(|| self.counted(budget, table)))
    }

    fn counted(&self, budget: Budget, table: Database) -> Charge {
        let refunds = if budget.scope == Scope::Failures { &self.pardons } else { &self.refunds };
        Charge { budget, table, refunds: refunds.clone() }
    }

    fn shared_debt(&self, budget: &Budget, now: i64) -> Result<i64> {
        let answer = self.shared.query(Access::Read, READ, &[Bytes(&budget.who)]);
        answer.map_or(Ok(0), |(rows, _)| debt(&rows, now))
    }
}

impl Charge {
    /// For an attempt that tested no password after all.
    pub fn refund(&self) {
        if self.budget.scope == Scope::Failures {
            self.take_back(failures::TAKE_BACK, None);
        } else {
            let statement = "UPDATE velu_guesses SET recovered = recovered - $2 WHERE who = $1";
            self.take_back(statement, Some(cost(&self.budget)));
        }
    }

    /// For one that had the right password, which also ends a run of failures.
    pub fn acquit(&self) {
        if self.budget.scope == Scope::Failures {
            self.take_back(failures::CLEAR, None);
        } else {
            self.refund();
        }
    }

    fn take_back(&self, statement: &'static str, cost: Option<i64>) {
        let (table, who) = (self.table.clone(), self.budget.who);
        self.refunds.make(Refund { table, statement, who, cost });
    }
}

#[test]
fn a_budget_allows_a_burst_and_then_a_steady_rate() {
    use velu_net::internal::Client;

    let setup = velu_core::opaque::server::Setup::new([1; 32].into());
    let budget = |address: &str| {
        let client = Client::of(address.parse().unwrap());
        Budget::client(&setup, super::budget::Counted::Guesses, client, 4)
    };
    assert!(
        budget("2001:db8::1") == budget("2001:db8::2:3")
            && budget("::ffff:10.0.0.1") == budget("10.0.0.1")
    );
    assert!(budget("2001:db8::1") != budget("2001:db8:0:1::1"));

    let accounts = Database::in_memory().unwrap();
    accounts.migrate("accounts", &super::location::MIGRATIONS).unwrap();
    let [sound, fallen_back] = [(); 2].map(|()| Guesses::new(None, &accounts).unwrap());
    fallen_back.shared.open().unwrap().query("DROP TABLE velu_guesses", &[]).unwrap();
    for guesses in [sound, fallen_back] {
        let allowed = |address: &str, at: i64| {
            (0..9).filter(|_| guesses.charge_at(budget(address), 0, at).unwrap().is_some()).count()
        };
        let times = [0, HOUR / 4 - 1, HOUR / 4, HOUR * 3 / 4, HOUR * 9];
        assert_eq!(times.map(|at| allowed("10.0.0.1", at)), [4, 0, 1, 2, 4]);
        guesses.charge_at(budget("10.0.0.2"), 0, HOUR * 9).unwrap().unwrap().refund();
        assert_eq!([allowed("10.0.0.1", HOUR * 9), allowed("10.0.0.2", HOUR * 9)], [0, 4]);
    }
}
