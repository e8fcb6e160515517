//! What a server keeps of an enrolment's code.

use super::Setup;
use super::sealed::Binding;
use crate::opaque::{EnrolmentCode, Suite};
use crate::{Context, Error, Secret};

const LABEL: &str = "velu invitation seal 1";

impl Setup {
    /// What to store for a name's code, and to give back from
    /// [`Accounts::find_invitation`](super::Accounts::find_invitation).
    pub fn seal_invitation(
        &self,
        user: &str,
        code: &EnrolmentCode,
        cx: &mut Context,
    ) -> Result<Vec<u8>, Error> {
        let parts = &[&[code.suite() as u8], user.as_bytes()];
        Binding { label: LABEL, parts }.seal(self, code.key_for(user.as_bytes()), cx)
    }

    /// The key in it, if it was sealed for this name and suite.
    pub(super) fn open_invitation(
        &self,
        user: &str,
        suite: Suite,
        sealed: &[u8],
    ) -> Option<Secret<32>> {
        Binding { label: LABEL, parts: &[&[suite as u8], user.as_bytes()] }.open(self, sealed)
    }
}
