//! A store and its policy, from which each exchange is made. There are no sockets here.

use std::convert::identity;
use std::net::IpAddr;
use std::sync::Arc;

use velu_core::opaque::server::{Accounts, Exchange, Terms};
use velu_core::oprf::Evaluator;
use velu_net::Security;
use velu_net::internal::{Client, Eviction};

use crate::policy::Policy;
use crate::{ExchangeAccounts, Pool, Result, Settings, Store};

/// Enough final curves for a burst of logins; refilling them takes about a second.
const POOL_SIZE: u16 = 32;

/// Everything of a server but its transport. Clones share it.
#[derive(Clone)]
pub struct Service {
    pub(crate) policy: Arc<Policy>,
    pool: Pool,
}

impl Service {
    /// If NR-OT is on offer, it starts a thread that keeps NR-OT's pool filled. OPUS runs on rayon's
    /// global pool, which is built only once: build it early if threads may run out.
    pub fn new(store: impl Into<Arc<Store>>, settings: Settings) -> Result<Self> {
        let Terms { suites, evaluators, .. } = &settings.terms;
        let needs_pool = evaluators.contains(&Evaluator::Ot)
            && suites.iter().any(|suite| suite.prf_length().is_some());
        let pool = if needs_pool { Pool::refilled(POOL_SIZE)? } else { Pool::empty() };
        Ok(Self { policy: Arc::new(Policy::new(store.into(), settings)), pool })
    }

    /// Its accounts.
    pub fn store(&self) -> &Store {
        &self.policy.store
    }

    /// An exchange with a client at `peer`. Unless that is loopback, it can register only if its
    /// link is [`Security::Authenticated`], or by enrolling.
    ///
    /// Its steps compute, use the store, and may wait up to 20 s for room in a budget of guesses.
    /// Under an async runtime, run them where blocking is allowed.
    pub fn exchange(&self, peer: IpAddr, security: Security) -> Result<Exchange<ExchangeAccounts>> {
        self.exchange_with(peer, security, identity)
    }

    /// The same with accounts of your own, which `wrap` puts around this service's. They serve
    /// `hybrid` and `compact` only if they pass on [`Accounts::answer_budget`].
    pub fn exchange_with<A: Accounts>(
        &self,
        peer: IpAddr,
        security: Security,
        wrap: impl FnOnce(ExchangeAccounts) -> A,
    ) -> Result<Exchange<A>> {
        self.exchange_for((Client::of(peer), Arc::default()), security, wrap)
    }

    /// The same for a connection, which ends if the exchange loses its place to another client's.
    pub(crate) fn exchange_for<A: Accounts>(
        &self,
        holder: (Client, Arc<Eviction>),
        security: Security,
        wrap: impl FnOnce(ExchangeAccounts) -> A,
    ) -> Result<Exchange<A>> {
        let setup = self.store().setup()?;
        let accounts = ExchangeAccounts::new(self.policy.clone(), setup.clone(), holder, security);
        Ok(Exchange::new(setup, wrap(accounts), self.pool.clone())
            .on_terms(self.policy.terms.clone()))
    }
}
