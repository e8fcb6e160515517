mod backends;
mod cluster;
mod fleet;
mod network;
mod parties;
mod process;
mod proxy;
mod skips;
mod values;

pub use backends::*;
pub use cluster::*;
pub use fleet::*;
pub use network::*;
pub use parties::*;
pub use process::*;
pub use proxy::*;
pub use skips::*;
pub use values::*;
