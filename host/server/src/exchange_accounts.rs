//! A store and its policy, as one exchange sees them.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread;

use velu_core::Refusal;
use velu_core::opaque::server::{Accounts, Attempt, Record, Request, Setup};
use velu_net::Security;
use velu_net::internal::Client;

use crate::policy::{OpusPlace, Policy};
use crate::store::Budget;
use crate::throttle::{Guess, RETRY};
use crate::{Error, Result};

/// The [`Accounts`] of one exchange of a [`Service`](crate::Service).
pub struct ExchangeAccounts {
    policy: Arc<Policy>,
    setup: Arc<Setup>,
    client: Client,
    /// Whether it may register: its link is local or authenticated.
    trusted: bool,
    /// Locked only because an exchange lends its accounts immutably.
    guess: Mutex<Guess>,
    charge_deferred: bool,
    opus_place: Option<OpusPlace>,
    failure: Option<Error>,
}

impl ExchangeAccounts {
    pub(crate) fn new(
        policy: Arc<Policy>,
        setup: Arc<Setup>,
        peer: IpAddr,
        security: Security,
    ) -> Self {
        let client = Client::of(peer);
        Self {
            policy,
            setup,
            client,
            trusted: security == Security::Authenticated || client.is_local(),
            guess: Mutex::default(),
            charge_deferred: false,
            opus_place: None,
            failure: None,
        }
    }

    /// Makes [`Accounts::charge`] only note what is due, so that it never sleeps. The caller must
    /// then send nothing of the exchange until [`poll_charge`](Self::poll_charge) is ready.
    pub(crate) fn deferring_charge(mut self) -> Self {
        self.charge_deferred = true;
        self
    }

    /// Charges whatever is due. While it is pending, call it again after [`RETRY`].
    pub(crate) fn poll_charge(&self) -> Result<Poll<()>> {
        self.policy.throttle.charge(&self.policy.store.guesses, &mut self.guess())
    }

    /// Why the store failed, if it did. The client is told only [`Refusal::Unavailable`].
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    fn guess(&self) -> MutexGuard<'_, Guess> {
        self.guess.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hide<T>(&mut self, result: Result<T>) -> Result<T, Refusal> {
        result.map_err(|error| {
            error.refusal().unwrap_or_else(|| {
                self.failure = Some(error);
                Refusal::Unavailable
            })
        })
    }

    /// A registration is charged only to its address, or strangers could keep a name from registering.
    fn budgets(&self, attempt: &Attempt) -> Vec<Budget> {
        let settings = &self.policy.settings;
        let mut budgets = vec![Budget::client(&self.setup, self.client, settings.address_guesses)];
        if attempt.request != Request::Register {
            budgets.push(Budget::account(&self.setup, &attempt.user, settings.account_guesses));
        }
        budgets
    }

    fn screen(&self, attempt: &Attempt) -> Result<()> {
        for budget in self.budgets(attempt) {
            self.policy.throttle.check(&self.policy.store.guesses, &budget)?;
        }
        self.policy.check_registration(attempt, self.trusted)
    }
}

impl Accounts for ExchangeAccounts {
    fn admit(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        self.hide(self.screen(attempt))
    }

    fn find(&mut self, user: &str) -> Result<Option<Record>, Refusal> {
        self.hide(self.policy.store.find(user))
    }

    fn create(&mut self, attempt: &Attempt, record: &Record) -> Result<(), Refusal> {
        self.hide(self.policy.store.create(&attempt.user, record, attempt.invitation.as_ref()))
    }

    fn replace(&mut self, user: &str, old: &Record, new: &Record) -> Result<bool, Refusal> {
        self.hide(self.policy.store.replace(user, old, new))
    }

    /// Another machine may hold only a quarter of the places, so that it cannot shut others out.
    fn reserve(&mut self) -> Result<(), Refusal> {
        if self.opus_place.is_none() {
            self.opus_place = Some(self.policy.take_opus_place(self.client)?);
        }
        Ok(())
    }

    fn charge(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        self.guess().owe(self.budgets(attempt));
        while !self.charge_deferred && self.hide(self.poll_charge())?.is_pending() {
            thread::sleep(RETRY);
        }
        Ok(())
    }

    fn refund(&mut self) {
        self.policy.throttle.refund(&mut self.guess());
    }
}

impl Drop for ExchangeAccounts {
    fn drop(&mut self) {
        self.policy.throttle.settle(&mut self.guess());
    }
}
