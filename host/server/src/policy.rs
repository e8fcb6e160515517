//! What all the exchanges of a server share, and the rules that they meet.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use velu_core::Refusal;
use velu_core::internal::opaque::needs_tls_to_move;
use velu_core::opaque::server::{Attempt, Request, Terms};
use velu_net::internal::Client;

use crate::throttle::Throttle;
use crate::{Result, Settings, Store};

pub(crate) struct Policy {
    pub store: Arc<Store>,
    pub settings: Settings,
    /// Those of the settings, for every exchange to share.
    pub terms: Arc<Terms>,
    pub throttle: Throttle,
    /// The client of each exchange that counts towards [`Settings::max_opus`].
    opus_clients: Mutex<Vec<Client>>,
}

/// A place among the exchanges that take many group actions, given up on drop.
pub(crate) struct OpusPlace(Arc<Policy>, Client);

impl Policy {
    pub fn new(store: Arc<Store>, settings: Settings) -> Self {
        let terms = Arc::new(settings.terms.clone());
        Self {
            store,
            settings,
            terms,
            throttle: Throttle::default(),
            opus_clients: Mutex::default(),
        }
    }

    pub fn opus_clients(&self) -> MutexGuard<'_, Vec<Client>> {
        self.opus_clients.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take_opus_place(self: &Arc<Self>, client: Client) -> Result<OpusPlace, Refusal> {
        let (limit, mut clients) = (self.settings.max_opus, self.opus_clients());
        let held = clients.iter().filter(|&&other| other == client).count();
        if clients.len() >= limit || held >= client.share(limit) {
            return Err(Refusal::Busy);
        }
        clients.push(client);
        Ok(OpusPlace(self.clone(), client))
    }

    /// Whether a change of password would send its upload under a session key that may not last.
    fn exposes_upload(&self, attempt: &Attempt) -> Result<bool> {
        let record = self.store.find(&attempt.user)?;
        Ok(record.is_some_and(|record| needs_tls_to_move(record.suite(), attempt.suite)))
    }

    /// Refuses a registration that is not invited, and an upload that needs a `trusted` link and has none.
    pub fn check_registration(&self, attempt: &Attempt, trusted: bool) -> Result<()> {
        let is_change = attempt.request == Request::ChangePassword;
        let refusal = match &attempt.invitation {
            _ if is_change && !trusted && self.exposes_upload(attempt)? => Refusal::NeedsTls,
            _ if attempt.request != Request::Register => return Ok(()),
            _ if !trusted => Refusal::NeedsTls,
            None if !self.settings.open_registration => Refusal::RegistrationClosed,
            Some(code) if !self.store.is_invited(&attempt.user, code)? => Refusal::BadInvitation,
            _ => return Ok(()),
        };
        Err(refusal.into())
    }
}

impl Drop for OpusPlace {
    fn drop(&mut self) {
        let mut clients = self.0.opus_clients();
        if let Some(place) = clients.iter().position(|&client| client == self.1) {
            clients.swap_remove(place);
        }
    }
}
