//! The server of every OPAQUE suite, without I/O.
//!
//! An [`Exchange`] serves one client from a [`Setup`] and some [`Accounts`].
//! [`server::Service`](crate::server::Service) supplies both from a store, with its limits.

pub use velu_core::opaque::server::{
    Accounts, AnswerBudget, Attempt, Exchange, Outcome, PasswordChange, Record, Request, Session,
    Setup, StoredTicket, Terms,
};

/// The server of RFC 9807, byte for byte, for clients that carry its messages in their own way.
/// [`velu_core::opaque::rfc9807`] has its client. It is not post-quantum.
pub mod rfc9807 {
    pub use velu_core::opaque::rfc9807::{PendingLogin, Server};
}
