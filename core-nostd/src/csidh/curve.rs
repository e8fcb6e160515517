//! CSIDH-512's curves, which are known to be supersingular.

use core::fmt;

use velu_asm::P512;
use zeroize::ZeroizeOnDrop;

use super::dimensions::Supersingular;
use super::validation::Validation;
use crate::CurveFault;

/// The size that logins use.
#[derive(Clone, Copy)]
pub(crate) enum Csidh512 {}

parameters!(Csidh512, P512, Curve, csidh512, "velu csidh-512 key 1");

/// A supersingular curve y² = x³ + Ax² + x. It may be a secret, so it is treated as one.
#[derive(Clone, ZeroizeOnDrop)]
pub struct Curve([u8; Curve::BYTES]);

impl Curve {
    /// The length of an encoding: A, below p, little-endian.
    pub const BYTES: usize = 64;

    /// E0, the curve with A = 0.
    pub const BASE: Self = Self([0; Self::BYTES]);

    /// Checks a public curve from the wire.
    pub fn validate(bytes: &[u8; Self::BYTES]) -> Result<Self, CurveFault> {
        Validation::<Csidh512>::new(bytes).finish()
    }

    /// The coefficient A, little-endian.
    pub fn as_bytes(&self) -> &[u8; Self::BYTES] {
        &self.0
    }

    /// The quadratic twist. If a takes E0 to a curve, then −a takes E0 to its twist.
    #[cfg(feature = "isogeny")]
    pub(crate) fn twist(&self) -> Self {
        use velu_asm::{Field, Job, Prime};

        struct Negation<'a>(&'a [u8; Curve::BYTES]);
        impl Job<P512> for Negation<'_> {
            type Output = [u8; Curve::BYTES];

            fn run<F: Field<Bytes = [u8; Curve::BYTES]>>(self) -> Self::Output {
                F::ZERO.sub(&F::from_bytes(self.0).0).to_bytes()
            }
        }
        Self(P512::run(Negation(&self.0)))
    }
}

impl Supersingular<Csidh512> for Curve {
    const BASE: Self = Self::BASE;

    fn coefficient(&self) -> &[u8; Self::BYTES] {
        &self.0
    }

    fn trusted(coefficient: [u8; Self::BYTES]) -> Self {
        Self(coefficient)
    }
}

impl fmt::Debug for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Curve(..)")
    }
}
