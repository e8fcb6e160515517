//! Guesses that are to be taken back. One that meets a lock is tried again later. After any other
//! failure it stays counted, since it may have been taken back already.

use std::sync::{Mutex, MutexGuard, PoisonError};

use velu_sql::Parameter::{Bytes, Integer};
use velu_sql::{Database, ErrorKind};

/// More than a server has attempts in progress when a lock begins.
const MAX_WAITING: usize = 1 << 16;

pub(super) struct Refund {
    pub table: Database,
    /// It takes `who`, and `cost` if there is one.
    pub statement: &'static str,
    pub who: [u8; 16],
    pub cost: Option<i64>,
}

#[derive(Default)]
pub(super) struct Refunds(Mutex<Vec<Refund>>);

impl Refunds {
    fn waiting(&self) -> MutexGuard<'_, Vec<Refund>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells whether it is done with, and need not be tried again.
    pub fn make(&self, refund: Refund) -> bool {
        let parameters: Vec<_> =
            [Bytes(&refund.who)].into_iter().chain(refund.cost.map(Integer)).collect();
        let result = refund.table.query(refund.statement, &parameters);
        let is_locked = result.is_err_and(|error| error.kind() == ErrorKind::Busy);
        let mut waiting = self.waiting();
        if is_locked && waiting.len() < MAX_WAITING {
            waiting.push(refund);
        }
        !is_locked
    }

    pub fn any_wait(&self) -> bool {
        !self.waiting().is_empty()
    }

    /// Makes those that wait, until one meets a lock again.
    pub fn retry(&self) {
        let next = || self.waiting().pop();
        while next().is_some_and(|refund| self.make(refund)) {}
    }
}
