//! The last message of a server whose exchange has failed.

use std::fmt::Display;
use std::time::Duration;

use velu_core::internal::Compose;
use velu_core::wire::Kind;
use velu_core::{Outbox, Refusal};

use crate::{Error, Result};

/// The message with which a server tells its client why their exchange has ended.
pub fn refusal(error: &Error) -> Vec<u8> {
    refusal_with_wait(error, None)
}

/// The same, and tells a throttled client how long to wait, as
/// [`Party::retry_after`](velu_core::Party::retry_after) gives it.
pub fn refusal_with_wait(error: &Error, wait: Option<Duration>) -> Vec<u8> {
    match error {
        Error::Protocol(cause) => Outbox::new().refuse_error(*cause, wait).message().to_vec(),
        Error::Evicted => refusal(&Refusal::Busy.into()),
        _ => rejection(error),
    }
}

/// The refusal of a bad message, with words that say what was wrong.
pub fn rejection(explanation: &impl Display) -> Vec<u8> {
    Outbox::new().refuse(Refusal::BadMessage as u8, explanation).message().to_vec()
}

/// Passes a message on, unless it is a [`rejection`], whose words only a host can show.
pub(crate) fn screen(message: Vec<u8>) -> Result<Vec<u8>> {
    match message.strip_prefix(&[Kind::Refusal as u8, Refusal::BadMessage as u8]) {
        Some(text) if !text.is_empty() => Err(Error::Rejected(printable(text))),
        _ => Ok(message),
    }
}

/// The error that a message stands for, if it is a refusal.
pub(crate) fn reason(message: Vec<u8>) -> Option<Error> {
    match screen(message).as_deref() {
        Ok(&[kind, code, ..]) if kind == Kind::Refusal as u8 => {
            Some(velu_core::Error::from_refusal(code).into())
        }
        Err(Error::Rejected(text)) => Some(Error::Rejected(text.clone())),
        _ => None,
    }
}

/// A peer's explanation, made short and harmless enough for a terminal or a log.
pub fn printable(text: &[u8]) -> String {
    let safe = |&byte: &u8| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '?' };
    text.iter().take(300).map(safe).collect()
}
