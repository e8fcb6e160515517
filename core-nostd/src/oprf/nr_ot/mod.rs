//! NR-OT (Figure 7 of the OPUS paper): the server offers blinded keys by oblivious transfer, and
//! the client sums those that its input selects.

#[cfg(feature = "server")]
pub mod blinded;
pub mod client;
#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "server")]
pub mod stock;
