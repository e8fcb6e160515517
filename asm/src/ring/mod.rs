//! ML-KEM's transform and products (FIPS 203, section 4.3): assembly on Cortex-M, and plain Rust
//! elsewhere. The two give different representatives of the same residues.
//!
//! A "transform" here is what [`transform`] or [`scale`] leaves, or any canonical coefficients.

mod coefficients;

use coefficients::power;
pub use coefficients::{Coefficients, Q, canonical};

core::cfg_select! {
    all(velu_assembly, target_arch = "arm") => {
        mod assembly;
        use assembly as chosen;
    }
    _ => {
        mod portable;
        use portable as chosen;
    }
}

/// A constant, prepared for [`scale`].
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Factor(chosen::Prepared);

impl Factor {
    /// What [`add_product`] divides by.
    pub const DIVISOR: Self = Self(chosen::prepare(chosen::DIVISOR));
    /// Its inverse.
    pub const INVERSE_OF_DIVISOR: Self = Self(chosen::prepare(power(chosen::DIVISOR, Q - 2)));
}

/// `NTT`, of coefficients within q of zero.
#[inline]
pub fn transform(polynomial: &mut Coefficients) {
    chosen::transform(polynomial);
}

/// Adds a · b over [`Factor::DIVISOR`], for two transforms. A sum has room for seven of these, or
/// for six and a result of [`scale`].
#[inline]
pub fn add_product(sum: &mut Coefficients, a: &Coefficients, b: &Coefficients) {
    chosen::add_product(sum, a, b);
}

/// The inverse transform of such a sum, times the divisor. The result is within q of zero.
#[inline]
pub fn transform_sum_back(sum: &mut Coefficients) {
    chosen::transform_back(sum, const { chosen::prepare(chosen::DIVISOR * power(128, Q - 2) % Q) });
}

/// Multiplies any coefficients by a constant, and leaves them within q of zero.
#[inline]
pub fn scale(polynomial: &mut Coefficients, factor: Factor) {
    chosen::scale(polynomial, factor.0);
}
