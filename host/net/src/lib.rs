//! Velu's transports, TLS, listener and private files.

mod client;
mod file;
mod text;

/// What Velu's other crates share. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use crate::client::Client;

    /// Private files that appear whole or not at all.
    pub mod file {
        pub use crate::file::{check_vacant, create, create_folder, overwrite, replace};
    }

    /// Reading text.
    pub mod text {
        pub use crate::text::{decode, decode_line, read};
    }
}
