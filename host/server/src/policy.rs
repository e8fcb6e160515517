//! What all the exchanges of a server share, and the rules that they meet.

use std::sync::Arc;

use velu_core::Refusal;
use velu_core::internal::opaque::needs_tls_to_move;
use velu_core::opaque::server::{Attempt, Request, Terms};
use velu_net::internal::Places;

use crate::throttle::Throttle;
use crate::{Result, Settings, Store};

pub(crate) struct Policy {
    pub store: Arc<Store>,
    pub settings: Settings,
    /// Those of the settings, for every exchange to share.
    pub terms: Arc<Terms>,
    pub throttle: Throttle,
    /// The exchanges that count towards [`Settings::max_opus`].
    pub opus_places: Places,
}

impl Policy {
    pub fn new(store: Arc<Store>, settings: Settings) -> Self {
        let terms = Arc::new(settings.terms.clone());
        Self {
            store,
            settings,
            terms,
            throttle: Throttle::default(),
            opus_places: Places::default(),
        }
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
