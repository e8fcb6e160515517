//! A store and its policy, as one exchange sees them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use velu_core::Refusal;
use velu_core::opaque::server::{
    Accounts, AnswerBudget, Attempt, Record, Request, Setup, StoredTicket,
};
use velu_net::Security;
use velu_net::internal::{Client, Eviction, Place};
use velu_sql::ErrorKind;

use crate::policy::Policy;
use crate::store::{Budget, Counted, Scope};
use crate::throttle::{Guess, RETRY};
use crate::{Error, Result};

/// The [`Accounts`] of one exchange of a [`Service`](crate::Service).
pub struct ExchangeAccounts {
    policy: Arc<Policy>,
    setup: Arc<Setup>,
    client: Client,
    eviction: Arc<Eviction>,
    /// Whether it may register: its link is local or authenticated.
    trusted: bool,
    /// One for each thing that is [`Counted`]. Locked only because an exchange lends its accounts immutably.
    counts: [Mutex<Guess>; 2],
    /// The budgets in which it was admitted or refused.
    screened: Vec<Budget>,
    charge_deferred: bool,
    opus_place: Option<Place>,
    failure: Option<Error>,
}

impl ExchangeAccounts {
    pub(crate) fn new(
        policy: Arc<Policy>,
        setup: Arc<Setup>,
        (client, eviction): (Client, Arc<Eviction>),
        security: Security,
    ) -> Self {
        Self {
            policy,
            setup,
            client,
            eviction,
            trusted: security == Security::Authenticated || client.is_local(),
            counts: Default::default(),
            screened: Vec::new(),
            charge_deferred: false,
            opus_place: None,
            failure: None,
        }
    }

    /// Makes a charge only note what is due, so that it never sleeps. Until
    /// [`poll_charge`](Self::poll_charge) is ready, the caller must then neither step the exchange,
    /// which would test a password, nor send what it has written.
    pub(crate) fn deferring_charge(mut self) -> Self {
        self.charge_deferred = true;
        self
    }

    /// Charges whatever is due. While it is pending, call it again after [`RETRY`].
    pub(crate) fn poll_charge(&self) -> Result<Poll<()>> {
        for counted in Counted::ALL {
            if self
                .policy
                .throttle
                .charge(&self.policy.store.guesses, &mut self.count(counted))?
                .is_pending()
            {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    /// Why the store failed, if it did. The client is told only [`Refusal::Unavailable`].
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    fn count(&self, counted: Counted) -> MutexGuard<'_, Guess> {
        self.counts[counted as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hide<T>(&mut self, result: Result<T>) -> Result<T, Refusal> {
        result.map_err(|error| {
            error.refusal().unwrap_or_else(|| {
                self.failure = Some(error);
                Refusal::Unavailable
            })
        })
    }

    /// The same for the commit of a record, which may have taken effect if the database was lost.
    fn hide_commit<T>(&mut self, result: Result<T>) -> Result<T, Refusal> {
        let is_lost = matches!(&result, Err(Error::Database(error)) if error.0.kind() == ErrorKind::Disconnected);
        self.hide(result).map_err(|refusal| if is_lost { Refusal::DatabaseLost } else { refusal })
    }

    fn per_hour(&self, counted: Counted, guesses: u32) -> u32 {
        match counted {
            Counted::Guesses => guesses,
            Counted::Answers => guesses.saturating_mul(self.policy.settings.answers_per_guess),
        }
    }

    fn address_budget(&self, counted: Counted) -> Budget {
        let per_hour = self.per_hour(counted, self.policy.settings.address_guesses);
        Budget::client(&self.setup, counted, self.client, per_hour)
    }

    /// An open registration gives values of the name's OPRF to anyone, so it counts against the
    /// name. An invited one does not, or strangers could keep its holder from registering.
    fn budgets(&self, counted: Counted, attempt: &Attempt) -> Vec<Budget> {
        let mut budgets = vec![self.address_budget(counted)];
        let has_code = attempt.request == Request::Register && attempt.invitation.is_some();
        if !has_code && attempt.request != Request::Enrol {
            let per_hour = self.per_hour(counted, self.policy.settings.account_guesses);
            budgets.push(Budget::account(&self.setup, counted, &attempt.user, per_hour));
        }
        if (counted, attempt.request) == (Counted::Guesses, Request::Login) {
            let limit = self.policy.settings.max_failures;
            budgets.extend(limit.map(|limit| Budget::failures(&self.setup, &attempt.user, limit)));
        }
        budgets
    }

    fn check(&mut self, budgets: Vec<Budget>) -> Result<()> {
        let Policy { throttle, store, .. } = &*self.policy;
        self.screened = budgets;
        // A lock is told first, since no wait will lift it.
        self.screened.sort_by_key(|budget| budget.scope != Scope::Failures);
        self.screened.iter().try_for_each(|budget| throttle.check(&store.guesses, budget))
    }

    fn screen(&mut self, attempt: &Attempt) -> Result<()> {
        let due: &[Counted] = match (attempt.suite.has_realm(), attempt.request) {
            (false, _) => &[Counted::Guesses],
            (true, Request::Login) => &Counted::ALL,
            (true, _) => &[Counted::Answers],
        };
        self.check(due.iter().flat_map(|&counted| self.budgets(counted, attempt)).collect())?;
        self.policy.check_registration(attempt, self.trusted)
    }

    fn pay(&mut self, counted: Counted, attempt: &Attempt) -> Result<(), Refusal> {
        // These suites count a guess only as they test it.
        let is_lasting = counted == Counted::Answers || !attempt.suite.has_realm();
        self.count(counted).owe(self.budgets(counted, attempt), is_lasting);
        while !self.charge_deferred && self.hide(self.poll_charge())?.is_pending() {
            thread::sleep(RETRY);
        }
        Ok(())
    }
}

impl Accounts for ExchangeAccounts {
    fn admit(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        let screened = self.screen(attempt);
        self.hide(screened)
    }

    fn find(&mut self, user: &str) -> Result<Option<Record>, Refusal> {
        self.hide(self.policy.store.find(user))
    }

    fn create(&mut self, attempt: &Attempt, record: &Record) -> Result<(), Refusal> {
        self.hide_commit(self.policy.store.create(
            &attempt.user,
            record,
            attempt.invitation.as_ref(),
        ))
    }

    fn replace(&mut self, user: &str, old: &Record, new: &Record) -> Result<bool, Refusal> {
        self.hide_commit(self.policy.store.replace(user, old, new))
    }

    /// Another machine may hold only a quarter of the places, and when all are taken a newcomer gets
    /// one from the address that holds most.
    fn reserve(&mut self) -> Result<(), Refusal> {
        if self.opus_place.is_none() {
            let limit = self.policy.settings.max_opus;
            let places = (limit, self.client.share(limit));
            self.opus_place =
                self.policy.opus_places.take(self.client, places, self.eviction.clone());
        }
        let has_place = self.opus_place.is_some() && !self.eviction.has_happened();
        has_place.then_some(()).ok_or(Refusal::Busy)
    }

    fn charge(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        self.pay(Counted::Guesses, attempt)
    }

    fn refund(&mut self) {
        self.policy.throttle.acquit(&mut self.count(Counted::Guesses));
    }

    fn answer_budget(&mut self) -> Option<&mut dyn AnswerBudget> {
        Some(self)
    }

    /// Until every budget has room. Others may take that room first.
    fn retry_after(&self) -> Option<Duration> {
        let Policy { throttle, store, .. } = &*self.policy;
        let waits =
            self.screened.iter().filter_map(|budget| throttle.wait(&store.guesses, budget).ok()?);
        Some(waits.fold(Duration::from_secs(1), Duration::max))
    }

    fn find_invitation(&mut self, user: &str) -> Result<Option<Vec<u8>>, Refusal> {
        self.hide(self.policy.store.find_invitation(user))
    }

    fn enrol(&mut self, user: &str, invitation: &[u8], record: &Record) -> Result<(), Refusal> {
        self.hide_commit(self.policy.store.create_invited(user, record, Some(invitation)))
    }

    fn store_ticket(&mut self, ticket: &StoredTicket, record: &Record) -> Result<bool, Refusal> {
        self.hide(self.policy.store.store_ticket(ticket, record, self.policy.settings.max_tickets))
    }

    fn find_ticket(&mut self, id: &[u8; 16]) -> Result<Option<StoredTicket>, Refusal> {
        self.hide(self.policy.store.find_ticket(id))
    }
}

impl AnswerBudget for ExchangeAccounts {
    fn charge_answer(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        self.pay(Counted::Answers, attempt)
    }

    fn refund_answer(&mut self) {
        self.policy.throttle.acquit(&mut self.count(Counted::Answers));
    }

    fn admit_preparation(&mut self) -> Result<(), Refusal> {
        let checked = self.check(Counted::ALL.map(|counted| self.address_budget(counted)).into());
        self.hide(checked)
    }
}

impl Drop for ExchangeAccounts {
    fn drop(&mut self) {
        for counted in Counted::ALL {
            self.policy.throttle.settle(&mut self.count(counted));
        }
    }
}
