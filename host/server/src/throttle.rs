//! Charging guesses without turning away a crowd of honest clients.
//!
//! An attempt counts until it succeeds, so many at once can hold a whole budget for a moment. A
//! client that finds it so waits, for as long as the others keep moving. Nothing here sleeps: on a
//! bounded pool, sleepers would take the threads from the logins that they wait for.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use velu_core::Refusal;

use crate::Result;
use crate::store::{Budget, Charge, Guesses};

/// The longest wait for room in one budget.
const TIMEOUT: Duration = Duration::from_secs(20);
/// Attempts that have not moved for this long are stalled, not a crowd.
const STALLED: Duration = Duration::from_secs(3);
/// The time between two looks for room.
pub(crate) const RETRY: Duration = Duration::from_millis(250);

/// This server's unfinished attempts in each budget that has any.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Budget, Crowd>>);

struct Crowd {
    attempts: usize,
    last_charged: Instant,
}

/// What one attempt owes and has paid. It must be [settled](Throttle::settle) when that is over.
#[derive(Default)]
pub(crate) struct Guess {
    due: VecDeque<Budget>,
    charged: Vec<Charge>,
    /// For the first budget that is due.
    wait: Option<Wait>,
}

struct Wait {
    start: Instant,
    /// At the last look. A crowd that has just gone may have made room, so one more look follows.
    was_crowded: bool,
}

impl Guess {
    pub fn owe(&mut self, budgets: Vec<Budget>) {
        self.due.extend(budgets);
    }
}

impl Throttle {
    fn crowds(&self) -> MutexGuard<'_, HashMap<Budget, Crowd>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_crowded(&self, budget: &Budget) -> bool {
        self.crowds().get(budget).is_some_and(|crowd| crowd.last_charged.elapsed() < STALLED)
    }

    /// Refuses early what could not be charged later.
    pub fn check(&self, guesses: &Guesses, budget: &Budget) -> Result<()> {
        let spent =
            !self.is_crowded(budget) && guesses.is_spent(budget)? && !self.is_crowded(budget);
        if spent { Err(Refusal::Throttled.into()) } else { Ok(()) }
    }

    /// Charges every budget that is due, or is pending at one that a crowd holds.
    pub fn charge(&self, guesses: &Guesses, guess: &mut Guess) -> Result<Poll<()>> {
        // An attempt that gets no answer is no guess.
        self.charge_each(guesses, guess).inspect_err(|_| self.refund(guess))
    }

    fn charge_each(&self, guesses: &Guesses, guess: &mut Guess) -> Result<Poll<()>> {
        while let Some(&budget) = guess.due.front() {
            let wait = guess.wait.get_or_insert(Wait { start: Instant::now(), was_crowded: true });
            let Some(charge) = guesses.charge(budget)? else {
                let crowded = self.is_crowded(&budget);
                let may_clear = mem::replace(&mut wait.was_crowded, crowded) || crowded;
                if !may_clear || wait.start.elapsed() > TIMEOUT {
                    return Err(Refusal::Throttled.into());
                }
                return Ok(Poll::Pending);
            };
            let mut crowds = self.crowds();
            let attempts = crowds.get(&budget).map_or(0, |crowd| crowd.attempts) + 1;
            crowds.insert(budget, Crowd { attempts, last_charged: Instant::now() });
            guess.charged.push(charge);
            guess.due.pop_front();
            guess.wait = None;
        }
        Ok(Poll::Ready(()))
    }

    /// Ends an attempt that was no guess after all.
    pub fn refund(&self, guess: &mut Guess) {
        guess.charged.iter().for_each(Charge::refund);
        self.settle(guess);
    }

    /// Ends an attempt, whose charges stay counted.
    pub fn settle(&self, guess: &mut Guess) {
        let mut crowds = self.crowds();
        for Charge { budget, .. } in mem::take(guess).charged {
            if let Some(crowd @ Crowd { attempts: 2.., .. }) = crowds.remove(&budget) {
                crowds.insert(budget, Crowd { attempts: crowd.attempts - 1, ..crowd });
            }
        }
    }
}
