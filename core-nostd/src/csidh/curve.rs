//! Curves that are known to be supersingular, and the test that admits them.

use core::fmt;

use velu_asm::ct::{Mask, Public};
use velu_asm::{Field, p512};
use zeroize::ZeroizeOnDrop;

use super::slice::Allowance;
use super::{PRIME_COUNT, chain};
use crate::hash::Xof;
use crate::montgomery::{self, Point};
use crate::{CurveFault, Secret};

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
        Validation::new(bytes).finish()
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
pub(crate) struct Validation {
    curve: Curve,
    /// How many primes have been removed from the point's order.
    removed: usize,
    /// That point, once there are any.
    point: Secret<{ 2 * Curve::BYTES }>,
    /// The three faults, once all have.
    faults: [Mask; 3],
}

impl Validation {
    pub fn new(bytes: &[u8; Curve::BYTES]) -> Self {
        Self { curve: Curve(*bytes), removed: 0, point: Secret::zero(), faults: [Mask::TRUE; 3] }
    }

    /// Goes on while the allowance lasts. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance) -> bool {
        let is_due = self.removed < PRIME_COUNT;
        if is_due {
            p512::run(Resume(self, allowance));
        }
        is_due
    }

    /// Does whatever is left, for a public curve.
    pub fn finish(&mut self) -> Result<Curve, CurveFault> {
        self.advance(&mut Allowance::unlimited());
        let faults = [CurveFault::NotCanonical, CurveFault::Singular, CurveFault::Ordinary];
        match faults.into_iter().zip(self.faults).find(|(_, found)| found.reveal(Public::Wire)) {
            Some((fault, _)) => Err(fault),
            None => Ok(self.curve.clone()),
        }
    }

    /// The same for a secret curve, without showing the verdict. E0 stands in for an invalid one.
    #[cfg(feature = "opus")]
    pub fn finish_secret(&mut self) -> (Curve, Mask) {
        self.advance(&mut Allowance::unlimited());
        let [not_canonical, singular, ordinary] = self.faults;
        let (valid, mut curve) = (!(not_canonical | singular | ordinary), Curve::BASE);
        valid.copy(&mut curve.0, &self.curve.0);
        (curve, valid)
    }
}

struct Resume<'a>(&'a mut Validation, &'a mut Allowance);

impl p512::Job for Resume<'_> {
    type Output = ();

    #[inline(never)]
    fn run<F: Field<Bytes = [u8; p512::BYTES]>>(self) {
        let Self(Validation { curve: Curve(bytes), removed, point: stored, faults }, allowance) =
            self;
        let (coefficient, canonical) = F::from_bytes(bytes);
        let curve = montgomery::Curve::from_coefficient(&coefficient);
        let stored = stored.expose_mut().as_chunks_mut().0;
        let mut point = if *removed == 0 {
            let mut x = Xof::new("velu validation point").and(bytes).finish();
            x.expose_mut()[p512::BYTES - 1] = 0;
            curve.double(&curve.double(&Point::from_xz(&F::from_bytes(x.expose()).0, &F::ONE)))
        } else {
            Point { y: F::from_bytes(&stored[0]).0, t: F::from_bytes(&stored[1]).0 }
        };
        while *removed < PRIME_COUNT && allowance.spend(1) {
            chain::remove_known(&curve, &mut point, *removed, Mask::TRUE);
            *removed += 1;
        }
        (stored[0], stored[1]) = (point.y.to_bytes(), point.t.to_bytes());
        *faults = [!canonical, curve.is_singular(), !point.z().is_zero()];
    }
}
