//! Each name's failed logins in a row. They are kept with the accounts, so they outlast a power cut,
//! and a login that cannot be counted is not tried. Unknown names have rows too, or a lock would show
//! which names have accounts.

use velu_sql::Database;
use velu_sql::Parameter::{Bytes, Integer};

use super::budget::Budget;
use crate::Result;

pub(super) const CLEAR: &str = "DELETE FROM velu_failures WHERE who = $1";
pub(super) const TAKE_BACK: &str =
    "UPDATE velu_failures SET failures = failures - 1 WHERE who = $1 AND failures > 0";

/// Whether the limit has been reached, even if `excused` of the logins were to succeed.
pub(super) fn is_spent(accounts: &Database, budget: &Budget, excused: u32) -> Result<bool> {
    let statement = "SELECT failures FROM velu_failures WHERE who = $1 AND failures >= $2";
    let limit = i64::from(budget.limit) + i64::from(excused);
    Ok(!accounts.query(statement, &[Bytes(&budget.who), Integer(limit)])?.is_empty())
}

/// Counts a login as failed until it is known not to have, if there is room for one.
pub(super) fn charge(accounts: &Database, budget: &Budget) -> Result<bool> {
    let statement = "INSERT INTO velu_failures AS old VALUES ($1, 1) ON CONFLICT (who)
        DO UPDATE SET failures = old.failures + 1 WHERE old.failures < $2 RETURNING who";
    Ok(!accounts.query(statement, &[Bytes(&budget.who), Integer(budget.limit.into())])?.is_empty())
}
