//! The server of every suite, without I/O.
//!
//! An [`Exchange`] serves one registration or login from a [`Setup`] and some [`Accounts`].
//! [`conversation::Server`](crate::conversation::Server) goes on to serve the session.

mod accounts;
mod exchange;
pub(in crate::opaque) mod half;
mod invitation;
mod password_change;
pub(in crate::opaque) mod record;
mod sealed;
mod session;
pub(crate) mod setup;
mod terms;

pub use accounts::{Accounts, AnswerBudget, Attempt, Request, StoredTicket};
pub use exchange::{Exchange, Outcome};
pub use password_change::PasswordChange;
pub use record::Record;
pub use session::Session;
pub use setup::Setup;
pub use terms::Terms;
