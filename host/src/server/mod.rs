//! The login server. This is [`velu_server`]'s, with this crate's [`Error`](crate::Error).

// From the bottom up; each module uses only those before it.
mod settings;

mod listening;
mod service;

pub use listening::{Event, Server};
pub use service::{ExchangeAccounts, ExchangeAccounts as Desk, Service};
pub use settings::Settings;
pub use velu_server::Control;
