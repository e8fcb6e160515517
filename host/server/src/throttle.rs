//! Charging guesses without turning away a crowd of honest clients.
//!
//! An attempt counts until it succeeds, so many at once can hold a whole budget. A client that finds
//! it so waits, for as long as the others keep moving, and is otherwise told "busy". Slow devices
//! hold their address's budget for minutes, so that one may be overdrawn by attempts in progress.
//! Those that then fail are paid for in a longer wait. A name's budget is never overdrawn.
//!
//! Nothing here sleeps: on a bounded pool, sleepers would take the threads from the logins that
//! they wait for.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use velu_core::Refusal;

use crate::Result;
use crate::store::{Budget, Charge, Guesses, Scope};

/// The longest wait for room in one budget.
const TIMEOUT: Duration = Duration::from_secs(20);
/// Attempts that have not moved for this long are not worth waiting for.
const STALLED: Duration = Duration::from_secs(3);
/// A crowd that has lasted this long is slow, and not a burst of guesses that are about to fail.
const SLOW: Duration = Duration::from_secs(2);
/// An address may overdraw by this many hours' budgets.
const OVERDRAFT: u32 = 3;
/// The time between two looks for room.
pub(crate) const RETRY: Duration = Duration::from_millis(250);

/// This server's unfinished attempts in each budget that has any.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<Budget, Crowd>>);

struct Crowd {
    attempts: u32,
    /// Those whose verdict waits for their clients.
    lasting: u32,
    since: Instant,
    last_charged: Instant,
}

/// What a budget's crowd means for a newcomer.
#[derive(Default)]
struct Standing {
    attempts: u32,
    overdraft: u32,
    is_moving: bool,
}

/// What one attempt owes and has paid. It must be [settled](Throttle::settle) when that is over.
#[derive(Default)]
pub(crate) struct Guess {
    due: VecDeque<Budget>,
    charged: Vec<Charge>,
    is_lasting: bool,
    /// For the first budget that is due.
    wait: Option<Wait>,
}

struct Wait {
    start: Instant,
    /// At the last look. A crowd that has just gone may have made room, so one more look follows.
    was_crowded: bool,
}

impl Guess {
    /// It `is_lasting` if its verdict will wait for the client. An attempt owes only once.
    pub fn owe(&mut self, budgets: Vec<Budget>, is_lasting: bool) {
        (self.due, self.is_lasting) = (budgets.into(), is_lasting);
    }
}

/// Why a budget has no room. It is no fault of anyone's while the attempts that hold it may succeed.
fn refusal(guesses: &Guesses, budget: &Budget, attempts: u32) -> Result<Refusal> {
    Ok(match budget.scope {
        _ if attempts > 0 && !guesses.is_spent(budget, attempts)? => Refusal::Busy,
        Scope::Failures => Refusal::Locked,
        Scope::Account | Scope::Address => Refusal::Throttled,
    })
}

impl Throttle {
    fn crowds(&self) -> MutexGuard<'_, HashMap<Budget, Crowd>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn standing(&self, budget: &Budget) -> Standing {
        self.crowds().get(budget).map_or_else(Standing::default, |crowd| {
            let is_slow = budget.scope == Scope::Address && crowd.since.elapsed() >= SLOW;
            let overdraft =
                if is_slow { crowd.lasting.min(budget.limit.saturating_mul(OVERDRAFT)) } else { 0 };
            let is_moving = crowd.last_charged.elapsed() < STALLED;
            Standing { attempts: crowd.attempts, overdraft, is_moving }
        })
    }

    /// Refuses early what could not be charged later.
    pub fn check(&self, guesses: &Guesses, budget: &Budget) -> Result<()> {
        let Standing { attempts, overdraft, is_moving } = self.standing(budget);
        if is_moving || !guesses.is_spent(budget, overdraft)? || self.standing(budget).is_moving {
            return Ok(());
        }
        Err(refusal(guesses, budget, attempts)?.into())
    }

    /// How long it will be until there is room, unless there is now.
    pub fn wait(&self, guesses: &Guesses, budget: &Budget) -> Result<Option<Duration>> {
        guesses.wait(budget, self.standing(budget).overdraft)
    }

    /// Charges every budget that is due, or is pending at one that a crowd holds.
    pub fn charge(&self, guesses: &Guesses, guess: &mut Guess) -> Result<Poll<()>> {
        // An attempt that gets no answer is no guess.
        self.charge_each(guesses, guess).inspect_err(|_| {
            guess.charged.iter().for_each(Charge::refund);
            self.settle(guess);
        })
    }

    fn charge_each(&self, guesses: &Guesses, guess: &mut Guess) -> Result<Poll<()>> {
        while let Some(&budget) = guess.due.front() {
            let wait = guess.wait.get_or_insert(Wait { start: Instant::now(), was_crowded: true });
            let Some(charge) = guesses.charge(budget, self.standing(&budget).overdraft)? else {
                let Standing { attempts, is_moving, .. } = self.standing(&budget);
                let may_clear = mem::replace(&mut wait.was_crowded, is_moving) || is_moving;
                if !may_clear || wait.start.elapsed() > TIMEOUT {
                    return Err(refusal(guesses, &budget, attempts)?.into());
                }
                return Ok(Poll::Pending);
            };
            let (mut crowds, now) = (self.crowds(), Instant::now());
            let first = Crowd { attempts: 0, lasting: 0, since: now, last_charged: now };
            let crowd = crowds.entry(budget).or_insert(first);
            (crowd.attempts, crowd.last_charged) = (crowd.attempts + 1, now);
            crowd.lasting += u32::from(guess.is_lasting);
            guess.charged.push(charge);
            guess.due.pop_front();
            guess.wait = None;
        }
        Ok(Poll::Ready(()))
    }

    /// Ends an attempt that has succeeded, and so was no guess after all.
    pub fn acquit(&self, guess: &mut Guess) {
        guess.charged.iter().for_each(Charge::acquit);
        self.settle(guess);
    }

    /// Ends an attempt, whose charges stay counted.
    pub fn settle(&self, guess: &mut Guess) {
        let (mut crowds, Guess { charged, is_lasting, .. }) = (self.crowds(), mem::take(guess));
        for Charge { budget, .. } in charged {
            if let Some(mut crowd @ Crowd { attempts: 2.., .. }) = crowds.remove(&budget) {
                crowd.attempts -= 1;
                crowd.lasting -= u32::from(is_lasting);
                crowds.insert(budget, crowd);
            }
        }
    }
}
