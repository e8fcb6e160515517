//! A store and its policy, as each exchange meets them. There are no sockets here.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use velu_core::Refusal;
use velu_net::Security;

use super::Settings;
use crate::opaque::{Accounts, AnswerBudget, Attempt, Exchange, Record, StoredTicket};
use crate::store::Store;
use crate::{Error, Result};

/// Everything of a server but its transport. Clones share it.
#[derive(Clone)]
pub struct Service {
    inner: velu_server::Service,
    store: Arc<Store>,
}

impl Service {
    /// It starts a thread that keeps NR-OT's pool filled.
    pub fn new(store: Store, settings: Settings) -> Result<Self> {
        let inner = velu_server::Service::new(store.inner.clone(), settings.into_inner())?;
        Ok(Self { inner, store: Arc::new(store) })
    }

    /// Its accounts.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// An exchange with a client at `peer`. Unless that is loopback, it can register only if its
    /// link is `authenticated`, as by TLS.
    ///
    /// Its steps compute, use the store, and may wait up to 20 s for room in a budget of guesses.
    /// Under an async runtime, run them where blocking is allowed.
    pub fn exchange(
        &self,
        peer: IpAddr,
        authenticated: bool,
    ) -> Result<Exchange<ExchangeAccounts>> {
        let security = if authenticated { Security::Authenticated } else { Security::Plain };
        let wrap = |inner| ExchangeAccounts { inner, failure: None };
        Ok(self.inner.exchange_with(peer, security, wrap)?)
    }
}

/// A [`Service`], as one exchange sees it. `Desk` is another name for it.
pub struct ExchangeAccounts {
    inner: velu_server::ExchangeAccounts,
    failure: Option<Error>,
}

impl ExchangeAccounts {
    /// Why the store failed, if it did. The client is told only [`Refusal::Unavailable`].
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Passes on the result of a call, and converts any failure that it left.
    fn noted<T>(&mut self, result: Result<T, Refusal>) -> Result<T, Refusal> {
        result.inspect_err(|_| self.failure = self.inner.failure().map(Error::from))
    }
}

impl Accounts for ExchangeAccounts {
    fn admit(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        let result = self.inner.admit(attempt);
        self.noted(result)
    }

    fn find(&mut self, user: &str) -> Result<Option<Record>, Refusal> {
        let result = self.inner.find(user);
        self.noted(result)
    }

    fn create(&mut self, attempt: &Attempt, record: &Record) -> Result<(), Refusal> {
        let result = self.inner.create(attempt, record);
        self.noted(result)
    }

    fn replace(&mut self, user: &str, old: &Record, new: &Record) -> Result<bool, Refusal> {
        let result = self.inner.replace(user, old, new);
        self.noted(result)
    }

    fn reserve(&mut self) -> Result<(), Refusal> {
        self.inner.reserve()
    }

    fn charge(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        let result = self.inner.charge(attempt);
        self.noted(result)
    }

    fn refund(&mut self) {
        self.inner.refund();
    }

    fn answer_budget(&mut self) -> Option<&mut dyn AnswerBudget> {
        Some(self)
    }

    fn retry_after(&self) -> Option<Duration> {
        self.inner.retry_after()
    }

    fn find_invitation(&mut self, user: &str) -> Result<Option<Vec<u8>>, Refusal> {
        let result = self.inner.find_invitation(user);
        self.noted(result)
    }

    fn enrol(&mut self, user: &str, invitation: &[u8], record: &Record) -> Result<(), Refusal> {
        let result = self.inner.enrol(user, invitation, record);
        self.noted(result)
    }

    fn store_ticket(&mut self, ticket: &StoredTicket, record: &Record) -> Result<bool, Refusal> {
        let result = self.inner.store_ticket(ticket, record);
        self.noted(result)
    }

    fn find_ticket(&mut self, id: &[u8; 16]) -> Result<Option<StoredTicket>, Refusal> {
        let result = self.inner.find_ticket(id);
        self.noted(result)
    }
}

impl AnswerBudget for ExchangeAccounts {
    fn charge_answer(&mut self, attempt: &Attempt) -> Result<(), Refusal> {
        let result = self.inner.charge_answer(attempt);
        self.noted(result)
    }

    fn refund_answer(&mut self) {
        self.inner.refund_answer();
    }

    fn admit_preparation(&mut self) -> Result<(), Refusal> {
        let result = self.inner.admit_preparation();
        self.noted(result)
    }
}
