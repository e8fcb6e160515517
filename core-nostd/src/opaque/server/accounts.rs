//! What an exchange asks of the program around it.

use std::time::Duration;

use super::Record;
use crate::Refusal;
use crate::opaque::{Invitation, Suite};

/// What a client came for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// To make a new account.
    Register,
    /// To log in to an account.
    Login,
    /// To replace the record of the account that it has opened.
    ChangePassword,
    /// To make a new account, inside a session that its invitation keys. That needs no TLS.
    Enrol,
    /// To open a session with a ticket.
    Resume,
    /// To get a ticket for the account that it has opened.
    Ticket,
}

/// A client's first message. Until the exchange succeeds, it is only a claim.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// What it asks for.
    pub request: Request,
    /// The account's name. It is empty for a ticket that is not found, whose suite means nothing.
    pub user: String,
    /// The suite.
    pub suite: Suite,
    /// The invitation that came with a registration.
    pub invitation: Option<Invitation>,
}

/// What a server keeps of a ticket. With the seeds it lets a thief pose as the server to that
/// device, but not as the device.
#[derive(Clone, Debug)]
pub struct StoredTicket {
    /// Its random name, by which it is found.
    pub id: [u8; 16],
    /// The account's name.
    pub user: String,
    /// When it ends, in milliseconds since 1970.
    pub expires: u64,
    /// Its keys, which open only beside these other fields and the account's record of that time.
    pub sealed: Vec<u8>,
}

/// Where one exchange finds and keeps records, and the limits on it. A refusal is passed on to
/// the client, so in a login none may depend on whether the name has an account.
pub trait Accounts {
    /// Whether to start. It is asked before any work is done.
    fn admit(&mut self, attempt: &Attempt) -> Result<(), Refusal>;

    /// The record of a name, if it has one.
    fn find(&mut self, user: &str) -> Result<Option<Record>, Refusal>;

    /// Stores a new account durably, or gives [`Refusal::NameTaken`]. It must never overwrite one.
    fn create(&mut self, attempt: &Attempt, record: &Record) -> Result<(), Refusal>;

    /// Stores `new` durably if the account's record is still `old`, and tells whether it was.
    fn replace(&mut self, user: &str, old: &Record, new: &Record) -> Result<bool, Refusal>;

    /// Whether there is room for an exchange that takes many group actions: one over OPUS, or in
    /// the `isogeny` suite. It may be asked many times.
    fn reserve(&mut self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Called just before the server's first answer. From here on the attempt is a guess, whether
    /// or not the client finishes. It is called for a registration too, whose answer is a value of
    /// that name's OPRF: unless it is invited, count it against the name.
    ///
    /// In `hybrid` and `compact` it is called only for a login, just before the password is tested.
    /// It must check and count in one atomic step.
    fn charge(&mut self, attempt: &Attempt) -> Result<(), Refusal>;

    /// Called when a registration or a login has succeeded, and so was no guess after all. A change
    /// of password stays counted: each one tests a password that the owner might choose later.
    /// It is also called if the client's evaluator is refused before it has had any value.
    ///
    /// In `hybrid` and `compact` it is called only for a login, as soon as the password has proved
    /// right, so a link that drops costs no guess.
    fn refund(&mut self);

    /// The budget of OPRF answers that `hybrid` and `compact` need. Without one they are refused.
    fn answer_budget(&mut self) -> Option<&mut dyn AnswerBudget> {
        None
    }

    /// How long the client must wait, after a call has given [`Refusal::Throttled`].
    fn retry_after(&self) -> Option<Duration> {
        None
    }

    /// What [`Setup::seal_invitation`](super::Setup::seal_invitation) made for this name, unless it
    /// is spent or has expired. Without this nobody can enrol.
    fn find_invitation(&mut self, _user: &str) -> Result<Option<Vec<u8>>, Refusal> {
        Ok(None)
    }

    /// As [`create`](Self::create), and spends the invitation in the same transaction. If the name
    /// no longer has that one, it stores nothing and gives [`Refusal::BadInvitation`].
    fn enrol(&mut self, _user: &str, _invitation: &[u8], _record: &Record) -> Result<(), Refusal> {
        Err(Refusal::BadInvitation)
    }

    /// Stores a ticket durably if the account's record is still `record`, and tells whether it was.
    /// Keep only so many for one account.
    fn store_ticket(&mut self, _ticket: &StoredTicket, _record: &Record) -> Result<bool, Refusal> {
        Err(Refusal::TicketsOff)
    }

    /// The ticket with this id, unless it has been revoked. A resumption is no guess, so neither
    /// [`admit`](Self::admit) nor [`charge`](Self::charge) is called for it.
    fn find_ticket(&mut self, _id: &[u8; 16]) -> Result<Option<StoredTicket>, Refusal> {
        Ok(None)
    }
}

/// A limit on the OPRF answers of `hybrid` and `compact`, for one exchange.
///
/// An answer alone tests no password, and a link that drops spends one, so this budget should be
/// much looser than that of guesses. But a thief of the server can precompute one guess from each
/// answer that they have collected, and if ML-KEM falls each answer is a guess.
pub trait AnswerBudget {
    /// Called just before the server's first answer to a registration, a login or a change of
    /// password. Count it against the name, unless it is an invited registration.
    fn charge_answer(&mut self, attempt: &Attempt) -> Result<(), Refusal>;

    /// Called when a registration or a login has succeeded.
    fn refund_answer(&mut self);

    /// Whether to prepare OTs for a client that has given no name yet. They answer nothing, but
    /// cost some work.
    fn admit_preparation(&mut self) -> Result<(), Refusal> {
        Ok(())
    }
}
