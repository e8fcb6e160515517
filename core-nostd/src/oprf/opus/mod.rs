//! OPUS (Figure 8 of Heimberger, Hennerbichler, Meisingseth, Ramacher and Rechberger), taking a
//! window of input bits in each round.

pub mod client;
#[cfg(feature = "server")]
pub mod server;
