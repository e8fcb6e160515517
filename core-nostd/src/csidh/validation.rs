//! The test that admits a curve.

use velu_asm::ct::{Mask, Public};
use velu_asm::{Array, Field, Job};

use super::chain;
use super::dimensions::{Bytes, Dimensions, Supersingular};
use super::slice::Allowance;
use crate::hash::Xof;
use crate::montgomery::{Curve, Point};
use crate::secret::SecretArray;
use crate::{Context, CurveFault};

/// Runs a size's validation in its field, in a function that is compiled only once.
pub(crate) trait Validates: Dimensions {
    fn validate(job: Resume<Self>);
}

/// Finds whether an encoding is not canonical, singular or ordinary, in constant time.
///
/// The last is Sutherland's test: p + 1 kills every point of a supersingular curve and its twist.
/// On an ordinary curve of trace t the points that it kills number at most 2|t| ≤ 4√p, so one
/// point decides. Its x is a hash of the curve, a byte shorter than p. At 512 bits a try at
/// cheating wins once in 2^245, and at the larger sizes more rarely.
pub(crate) struct Validation<P: Dimensions> {
    coefficient: SecretArray<u8, Bytes<P>>,
    /// How many primes have been removed from the point's order.
    removed: usize,
    /// That point, once there are any.
    point: [SecretArray<u8, Bytes<P>>; 2],
    /// The three faults, once all have.
    faults: [Mask; 3],
}

impl<P: Validates> Validation<P> {
    pub fn new(bytes: &Bytes<P>) -> Self {
        let (coefficient, point) = (SecretArray::new(*bytes), Default::default());
        Self { coefficient, removed: 0, point, faults: [Mask::TRUE; 3] }
    }

    /// Goes on while the allowance lasts. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance) -> bool {
        let is_due = self.removed < P::PRIMES.len();
        if is_due {
            P::validate(Resume(self, allowance));
        }
        is_due
    }

    /// Does whatever is left, for a public curve.
    pub fn finish(&mut self) -> Result<P::Curve, CurveFault> {
        self.advance(&mut Allowance::unlimited());
        let faults = [CurveFault::NotCanonical, CurveFault::Singular, CurveFault::Ordinary];
        match faults.into_iter().zip(self.faults).find(|(_, found)| found.reveal(Public::Wire)) {
            Some((fault, _)) => Err(fault),
            None => Ok(P::Curve::trusted(self.coefficient.0)),
        }
    }

    /// The same, with calls of the progress hook at the larger sizes, where it takes a device seconds.
    pub fn finish_with_progress(&mut self, cx: &mut Context) -> Result<P::Curve, CurveFault> {
        while P::CODE > 1 && self.advance(&mut Allowance::slice_at(P::CODE)) {
            cx.report_progress();
        }
        self.finish()
    }

    /// The same for a secret curve, without showing the verdict. E0 stands in for an invalid one.
    #[cfg(feature = "opus")]
    pub fn finish_secret(&mut self) -> (P::Curve, Mask) {
        self.advance(&mut Allowance::unlimited());
        let [not_canonical, singular, ordinary] = self.faults;
        let valid = !(not_canonical | singular | ordinary);
        let mut coefficient = SecretArray::<u8, Bytes<P>>::default();
        valid.copy(&mut coefficient, &self.coefficient);
        (P::Curve::trusted(coefficient.0), valid)
    }
}

/// One slice of a validation.
pub(crate) struct Resume<'a, P: Dimensions>(&'a mut Validation<P>, &'a mut Allowance);

impl<P: Dimensions> Job<P::Field> for Resume<'_, P> {
    type Output = ();

    #[inline(never)]
    fn run<F: Field<Bytes = Bytes<P>>>(self) {
        let Self(Validation { coefficient: bytes, removed, point: [y, t], faults }, allowance) =
            self;
        let (coefficient, canonical) = F::from_bytes(&bytes.0);
        let curve = Curve::from_coefficient(&coefficient);
        let mut point = if *removed == 0 {
            let mut x = SecretArray::<u8, Bytes<P>>::default();
            Xof::new("velu validation point")
                .and(bytes)
                .stream()
                .fill(&mut x[..Bytes::<P>::LEN - 1]);
            curve.double(&curve.double(&Point::from_xz(&F::from_bytes(&x.0).0, &F::ONE)))
        } else {
            Point { y: F::from_bytes(&y.0).0, t: F::from_bytes(&t.0).0 }
        };
        while *removed < P::PRIMES.len() && allowance.spend(1) {
            chain::remove_known(&curve, &mut point, &P::PRIMES[*removed], Mask::TRUE);
            *removed += 1;
        }
        (y.0, t.0) = (point.y.to_bytes(), point.t.to_bytes());
        *faults = [!canonical, curve.is_singular(), !point.z().is_zero()];
    }
}
