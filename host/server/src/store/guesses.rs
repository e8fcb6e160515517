//! The count of guesses, which every server of a store shares.
//!
//! A budget of n an hour allows n at once, and then one in each n-th of an hour. Its row holds the
//! time by which it will have recovered, and each guess moves that on (the generic cell rate
//! algorithm), so one statement both checks and counts.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use velu_core::internal::opaque::derive;
use velu_core::opaque::server::Setup;
use velu_net::internal::Client;
use velu_sql::Parameter::{self, Bytes, Integer};
use velu_sql::{Database, Row};

use super::clock::now;
use crate::{DatabaseError, Result};

const MIGRATIONS: [&str; 1] =
    ["CREATE TABLE velu_guesses (who BYTEA PRIMARY KEY, recovered BIGINT NOT NULL);"];
const HOUR: i64 = 3_600_000;
/// Rows that have recovered are deleted after this many guesses.
const SWEEP_EVERY: u32 = 1024;

/// What a budget counts.
#[derive(Clone, Copy)]
pub(crate) enum Counted {
    Guesses,
    /// The OPRF answers of `hybrid` and `compact`.
    Answers,
}

impl Counted {
    pub const ALL: [Self; 2] = [Self::Guesses, Self::Answers];
}

/// The guesses or the answers of one account or one client.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Budget {
    /// A keyed hash, because what was typed as a name may be a password.
    who: [u8; 16],
    per_hour: i64,
}

impl Budget {
    pub fn account(setup: &Setup, counted: Counted, user: &str, per_hour: u32) -> Self {
        Self::new(setup, counted, &[b"account", user.as_bytes()], per_hour)
    }

    pub fn client(setup: &Setup, counted: Counted, client: Client, per_hour: u32) -> Self {
        Self::new(setup, counted, &[b"address", &client.octets()], per_hour)
    }

    fn new(setup: &Setup, counted: Counted, who: &[&[u8]], per_hour: u32) -> Self {
        let per_hour = i64::from(per_hour).clamp(1, HOUR);
        let label = match counted {
            Counted::Guesses => "velu guesser 1",
            Counted::Answers => "velu asker 1",
        };
        Self { who: *derive(setup, label, who).expose(), per_hour }
    }

    /// Who it is, what a guess costs, the time, and the latest recovery that leaves room for one.
    fn parameters(&self, now: i64) -> [Parameter<'_>; 4] {
        let cost = HOUR / self.per_hour;
        [Bytes(&self.who), Integer(cost), Integer(now), Integer(now + cost * (self.per_hour - 1))]
    }
}

/// A guess that has been counted, and where.
pub(crate) struct Charge {
    pub budget: Budget,
    table: Database,
}

pub(crate) struct Guesses {
    shared: Result<Database, DatabaseError>,
    /// Counts while the shared table cannot be written, as on a full disk, so that users can still
    /// log in and guessers are still limited.
    spare: Database,
    charges: AtomicU32,
}

impl Guesses {
    pub(super) fn new(shared: velu_sql::Result<Database>) -> Result<Self> {
        let migrated =
            |database: Database| database.migrate("guesses", &MIGRATIONS).map(|()| database);
        let shared = shared.and_then(migrated).map_err(DatabaseError);
        Ok(Self { shared, spare: migrated(Database::in_memory()?)?, charges: AtomicU32::new(0) })
    }

    pub(super) fn fault(&self) -> Option<&DatabaseError> {
        self.shared.as_ref().err()
    }

    pub(super) fn forget(&self, budget: Budget) -> Result<()> {
        let shared = self.shared.as_ref().map_err(DatabaseError::clone)?;
        shared.query("DELETE FROM velu_guesses WHERE who = $1", &[Bytes(&budget.who)])?;
        Ok(())
    }

    /// The rows, and the table that gave them.
    fn query(&self, statement: &str, parameters: &[Parameter]) -> Result<(Vec<Row>, &Database)> {
        let shared = self.shared.as_ref().ok();
        match shared.and_then(|shared| shared.query(statement, parameters).ok()).zip(shared) {
            Some(answer) => Ok(answer),
            None => Ok((self.spare.query(statement, parameters)?, &self.spare)),
        }
    }

    pub fn is_spent(&self, budget: &Budget) -> Result<bool> {
        Ok(self.wait(budget)?.is_some())
    }

    /// How long it will be until there is room for a guess, unless there is now.
    pub fn wait(&self, budget: &Budget) -> Result<Option<Duration>> {
        let [who, .., latest] = budget.parameters(now());
        let statement = "SELECT recovered - $2 FROM velu_guesses WHERE who = $1 AND recovered > $2";
        let wait = self.query(statement, &[who, latest])?.0.pop().map(|row| row.integer(0));
        Ok(wait.transpose()?.map(|milliseconds| Duration::from_millis(milliseconds as u64)))
    }

    /// Counts a guess, if there is room for one.
    pub fn charge(&self, budget: Budget) -> Result<Option<Charge>> {
        self.charge_at(budget, now())
    }

    fn charge_at(&self, budget: Budget, now: i64) -> Result<Option<Charge>> {
        if self.charges.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP_EVERY) {
            for table in self.shared.iter().chain([&self.spare]) {
                // The next sweep will do as well.
                let _ =
                    table.query("DELETE FROM velu_guesses WHERE recovered < $1", &[Integer(now)]);
            }
        }
        let statement = "INSERT INTO velu_guesses AS old VALUES ($1, $3 + $2) ON CONFLICT (who)
            DO UPDATE SET recovered = $2 + CASE WHEN old.recovered > $3 THEN old.recovered ELSE $3 END
            WHERE old.recovered <= $4 RETURNING who";
        let (rows, table) = self.query(statement, &budget.parameters(now))?;
        Ok((!rows.is_empty()).then(|| Charge { budget, table: table.clone() }))
    }
}

impl Charge {
    /// If this fails, the guess stays counted.
    pub fn refund(&self) {
        let statement = "UPDATE velu_guesses SET recovered = recovered - $2 WHERE who = $1";
        let _ = self.table.query(statement, &self.budget.parameters(0)[..2]);
    }
}

#[test]
fn a_budget_allows_a_burst_and_then_a_steady_rate() {
    let (setup, broken) = (Setup::new([1; 32].into()), Database::in_memory().unwrap());
    let budget = |address: &str| {
        Budget::client(&setup, Counted::Guesses, Client::of(address.parse().unwrap()), 4)
    };
    assert!(
        budget("2001:db8::1") == budget("2001:db8::2:3")
            && budget("::ffff:10.0.0.1") == budget("10.0.0.1")
    );
    assert!(budget("2001:db8::1") != budget("2001:db8:0:1::1"));

    let [sound, fallen_back] = [Database::in_memory().unwrap(), broken.clone()]
        .map(|shared| Guesses::new(Ok(shared)).unwrap());
    broken.query("DROP TABLE velu_guesses", &[]).unwrap();
    for guesses in [sound, fallen_back] {
        let allowed = |address: &str, at: i64| {
            (0..9).filter(|_| guesses.charge_at(budget(address), at).unwrap().is_some()).count()
        };
        let times = [0, HOUR / 4 - 1, HOUR / 4, HOUR * 3 / 4, HOUR * 9];
        assert_eq!(times.map(|at| allowed("10.0.0.1", at)), [4, 0, 1, 2, 4]);
        guesses.charge_at(budget("10.0.0.2"), HOUR * 9).unwrap().unwrap().refund();
        assert_eq!([allowed("10.0.0.1", HOUR * 9), allowed("10.0.0.2", HOUR * 9)], [0, 4]);
    }
}
