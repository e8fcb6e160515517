//! One-time invitations. A name has at most one, and only its hash is stored.

use std::time::Duration;

use velu_core::Refusal;
use velu_core::internal::hash::Xof;
use velu_core::opaque::Invitation;
use velu_sql::Parameter::{Bytes, Integer, Text};
use velu_sql::Transaction;

use super::Store;
use super::clock::now;
use crate::Result;

pub(super) const INSERT: &str = "INSERT INTO velu_invitations VALUES ($1, $2, $3)
    ON CONFLICT (name) DO UPDATE SET digest = $2, expires = $3";
const FIND: &str =
    "SELECT name FROM velu_invitations WHERE name = $1 AND digest = $2 AND expires > $3";

fn digest(invitation: &Invitation) -> [u8; 32] {
    *Xof::new("velu invitation 1").and(invitation.expose()).finish().expose()
}

impl Store {
    /// Lets a free name register once within `lifetime`. It replaces any earlier invitation.
    pub fn invite(&self, user: &str, lifetime: Duration) -> Result<Invitation> {
        if self.find(user)?.is_some() {
            return Err(Refusal::NameTaken.into());
        }
        let invitation = velu_net::context()?.secret();
        let expires = now().saturating_add(lifetime.as_millis().try_into().unwrap_or(i64::MAX));
        self.database
            .query(INSERT, &[Text(user), Bytes(&digest(&invitation)), Integer(expires)])?;
        Ok(invitation)
    }

    /// Whether this is the name's invitation, and is still good.
    pub fn is_invited(&self, user: &str, invitation: &Invitation) -> Result<bool> {
        let parameters = [Text(user), Bytes(&digest(invitation)), Integer(now())];
        Ok(!self.database.query(FIND, &parameters)?.is_empty())
    }
}

/// Checks the invitation if one is given, and leaves the name with none.
pub(super) fn spend(
    transaction: &mut Transaction,
    user: &str,
    invitation: Option<&Invitation>,
) -> Result<()> {
    if let Some(digest) = invitation.map(digest)
        && transaction.query(FIND, &[Text(user), Bytes(&digest), Integer(now())])?.is_empty()
    {
        return Err(Refusal::BadInvitation.into());
    }
    transaction.query("DELETE FROM velu_invitations WHERE name = $1", &[Text(user)])?;
    Ok(())
}
