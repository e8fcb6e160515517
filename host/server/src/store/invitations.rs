//! One-time invitations. A name has at most one. The column `digest` holds the hash of a
//! registration's code, or the sealed key of an enrolment's. Their lengths differ, so neither passes
//! for the other.

use std::time::Duration;

use velu_core::Refusal;
use velu_core::internal::hash::Xof;
use velu_core::opaque::{EnrolmentCode, Invitation, Suite};
use velu_sql::Parameter::{Bytes, Integer, Text};
use velu_sql::Transaction;

use super::Store;
use super::clock::now;
use crate::{Error, Result};

pub(super) const INSERT: &str = "INSERT INTO velu_invitations VALUES ($1, $2, $3)
    ON CONFLICT (name) DO UPDATE SET digest = $2, expires = $3";
const FIND: &str =
    "SELECT name FROM velu_invitations WHERE name = $1 AND digest = $2 AND expires > $3";

pub(super) fn digest(invitation: &Invitation) -> [u8; 32] {
    *Xof::new("velu invitation 1").and(invitation.expose()).finish().expose()
}

fn expiry(lifetime: Duration) -> i64 {
    now().saturating_add(lifetime.as_millis().try_into().unwrap_or(i64::MAX))
}

impl Store {
    /// Lets a free name register once within `lifetime`. It replaces any earlier invitation.
    pub fn invite(&self, user: &str, lifetime: Duration) -> Result<Invitation> {
        if self.find(user)?.is_some() {
            return Err(Refusal::NameTaken.into());
        }
        let invitation = velu_net::context()?.secret();
        let expires = expiry(lifetime);
        self.database
            .query(INSERT, &[Text(user), Bytes(&digest(&invitation)), Integer(expires)])?;
        Ok(invitation)
    }

    /// Lets each of these free names enrol once within `lifetime`, in `hybrid` or `compact`, and gives
    /// their codes in order. It replaces their earlier invitations. It is one transaction: if any name
    /// has an account, nobody is invited.
    pub fn invite_to_enrol(
        &self,
        users: &[impl AsRef<str>],
        suite: Suite,
        lifetime: Duration,
    ) -> Result<Vec<EnrolmentCode>> {
        let (setup, cx) = (self.setup()?, &mut velu_net::context()?);
        let (mut codes, mut sealed) = (Vec::with_capacity(users.len()), Vec::new());
        for user in users {
            let code = EnrolmentCode::random(suite, cx)?;
            sealed.push(setup.seal_invitation(user.as_ref(), &code, cx)?);
            codes.push(code);
        }
        let statement = "INSERT INTO velu_invitations SELECT $1, $2, $3
            WHERE NOT EXISTS (SELECT name FROM velu_accounts WHERE name = $1)
            ON CONFLICT (name) DO UPDATE SET digest = $2, expires = $3";
        let (mut transaction, expires) = (self.database.begin()?, Integer(expiry(lifetime)));
        let (mut insert, mut taken) = (transaction.prepare(statement)?, Vec::new());
        for (user, sealed) in users.iter().map(AsRef::as_ref).zip(&sealed) {
            if insert(&[Text(user), Bytes(sealed), expires])? == 0 {
                taken.push(user.to_owned());
            }
        }
        drop(insert);
        if !taken.is_empty() {
            return Err(Error::NamesTaken(taken));
        }
        transaction.commit()?;
        Ok(codes)
    }

    /// The name's invitation as it is stored, if it is still good.
    pub(crate) fn find_invitation(&self, user: &str) -> Result<Option<Vec<u8>>> {
        let statement = "SELECT digest FROM velu_invitations WHERE name = $1 AND expires > $2";
        let row = self.database.query(statement, &[Text(user), Integer(now())])?.pop();
        Ok(row.map(|row| row.bytes(0).map(Vec::from)).transpose()?)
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
    invitation: Option<&[u8]>,
) -> Result<()> {
    if let Some(digest) = invitation
        && transaction.query(FIND, &[Text(user), Bytes(digest), Integer(now())])?.is_empty()
    {
        return Err(Refusal::BadInvitation.into());
    }
    transaction.query("DELETE FROM velu_invitations WHERE name = $1", &[Text(user)])?;
    Ok(())
}
