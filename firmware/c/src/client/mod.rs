//! The whole client, in steps that never block.

mod stack;

mod arguments;
mod credentials;

mod connection;
mod memory;
mod operations;

mod results;
mod start;
mod steps;

mod blocking;

pub use blocking::velu_run;
pub use credentials::{Credentials, Stretch, Suite};
pub use memory::{Client, velu_close, velu_open, velu_retry_after};
pub use results::{Item, VELU_MAX_TICKET, velu_check_ticket, velu_export, velu_get};
pub use stack::{VELU_CLIENT_STACK_BYTES, VELU_SMALL_STACK_BYTES};
pub use start::*;
pub use steps::{velu_input, velu_output, velu_step};
