//! Curves that are known to be supersingular, and the test that admits them.

use core::fmt;

use velu_asm::ct::{Mask, Public};
use velu_asm::{Field, p512};
use zeroize::ZeroizeOnDrop;

use super::{PRIME_COUNT, primes};
use crate::CurveFault;
use crate::hash::Xof;
use crate::montgomery::{self, Point};

/// A supersingular curve y² = x³ + Ax² + x. It may be a secret, so it is treated as one.
#[derive(Clone, ZeroizeOnDrop)]
pub struct Curve([u8; Curve::BYTES]);

impl Curve {
    /// The length of an encoding: A, below p, little-endian.
    pub const BYTES: usize = p512::BYTES;

    /// E0, the curve with A = 0.
    pub const BASE: Self = Self([0; Self::BYTES]);

    /// Checks a public curve from the wire.
    pub fn validate(bytes: &[u8; Self::BYTES]) -> Result<Self, CurveFault> {
        let faults = [CurveFault::NotCanonical, CurveFault::Singular, CurveFault::Ordinary];
        let mut verdicts = faults.into_iter().zip(p512::run(Validation(bytes)));
        match verdicts.find(|(_, found)| found.reveal(Public::Wire)) {
            Some((fault, _)) => Err(fault),
            None => Ok(Self(*bytes)),
        }
    }

    /// Checks a secret curve without showing the verdict. E0 stands in for an invalid one.
    #[cfg(feature = "opus")]
    pub(crate) fn validate_secret(bytes: &[u8; Self::BYTES]) -> (Self, Mask) {
        let [not_canonical, singular, ordinary] = p512::run(Validation(bytes));
        let valid = !(not_canonical | singular | ordinary);
        let mut curve = Self::BASE;
        valid.copy(&mut curve.0, bytes);
        (curve, valid)
    }

    /// The coefficient A, little-endian.
    pub fn as_bytes(&self) -> &[u8; Self::BYTES] {
        &self.0
    }

    /// The quadratic twist. If a takes E0 to a curve, then −a takes E0 to its twist.
    #[cfg(feature = "isogeny")]
    pub(crate) fn twist(&self) -> Self {
        struct Negation<'a>(&'a [u8; Curve::BYTES]);
        impl p512::Job for Negation<'_> {
            type Output = [u8; Curve::BYTES];

            fn run<F: Field<Bytes = [u8; p512::BYTES]>>(self) -> Self::Output {
                F::ZERO.sub(&F::from_bytes(self.0).0).to_bytes()
            }
        }
        Self(p512::run(Negation(&self.0)))
    }

    /// Skips validation, for a curve that an action has just produced.
    pub(super) fn trusted(bytes: [u8; Self::BYTES]) -> Self {
        Self(bytes)
    }
}

impl fmt::Debug for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Curve(..)")
    }
}

/// Finds whether an encoding is not canonical, singular or ordinary, in constant time.
///
/// The last is Sutherland's test: p + 1 kills every point of a supersingular curve and its twist.
/// On an ordinary curve of trace t the points that it kills number at most 2|t| ≤ 4√p, so one
/// point decides. Its x is a 504-bit hash of the curve, and a try at cheating wins once in 2^245.
struct Validation<'a>(&'a [u8; Curve::BYTES]);

impl p512::Job for Validation<'_> {
    type Output = [Mask; 3];

    fn run<F: Field<Bytes = [u8; p512::BYTES]>>(self) -> [Mask; 3] {
        let (coefficient, canonical) = F::from_bytes(self.0);
        let curve = montgomery::Curve::from_coefficient(&coefficient);
        let mut x = Xof::new("velu validation point").and(self.0).finish();
        x.expose_mut()[p512::BYTES - 1] = 0;

        let point = Point::from_xz(&F::from_bytes(x.expose()).0, &F::ONE);
        let mut point = curve.double(&curve.double(&point));
        for i in 0..PRIME_COUNT {
            curve.remove_prime(&mut point, &[Some(primes::select(i as u32, i..=i).1)]);
        }
        [!canonical, curve.is_singular(), !point.z().is_zero()]
    }
}
