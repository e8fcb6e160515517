mod backends;
mod parties;
mod process;
mod skips;
mod values;

pub use backends::*;
pub use parties::*;
pub use process::*;
pub use skips::*;
pub use values::*;
