//! Yao's garbled circuits as in Büscher et al. (2020): 256-bit labels, AES-256 keyed by the labels,
//! point-and-permute, and no free XOR. **Secure against semi-honest parties only.**
//!
//! ```
//! use velu_mpc::yao::{self, BaseOt, Circuit, Number};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let circuit: Circuit = "1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND".parse()?;
//! let one = [Number::from_hex_vartime("1", 1)?];
//! let garbler = yao::garbler(&circuit, &one, BaseOt::MlKem, cx);
//! let evaluator = yao::evaluator(&circuit, &one, BaseOt::MlKem, cx);
//! let (outputs, ..) = velu_mpc::local::run(evaluator, garbler, cx)?;
//! assert_eq!(outputs[0][0].to_hex_vartime(), "1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bristol;
mod circuit;
mod label;
mod number;
pub(crate) mod protocol;
mod tables;
#[cfg(test)]
mod tests;
mod wiring;

pub use bristol::{MAX_GATES, MAX_WIDTH, ParseError};
pub use circuit::Circuit;
pub use number::{Number, NumberError};
pub use protocol::{BaseOt, MAX_INSTANCES, evaluator, garbler};
pub use wiring::Wiring;
