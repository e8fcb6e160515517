mod backends;
mod fleet;
mod parties;
mod process;
mod proxy;
mod skips;
mod values;

pub use backends::*;
pub use fleet::*;
pub use parties::*;
pub use process::*;
pub use proxy::*;
pub use skips::*;
pub use values::*;
