//! Keys of any size: exponent vectors that fit its key plan, and the sampler that draws them.

use velu_asm::ct::Mask;

use super::Parameters;
use super::action::Walking;
use crate::hash::Xof;
use crate::secret::SecretArray;
use crate::{Context, Secret};

#[derive(Clone)]
pub(crate) struct Key<P: Parameters>(SecretArray<i8, P::PerPrime<i8>>);

impl<P: Parameters> Key<P> {
    pub fn random(cx: &mut Context) -> Self {
        Self::sample(&mut |draw| cx.fill(draw))
    }

    /// Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: &Secret<32>) -> Self {
        let mut stream = Xof::new(P::KEY_LABEL).and(seed.expose()).stream();
        Self::sample(&mut |draw| stream.fill(draw))
    }

    pub fn exponents(&self) -> &P::PerPrime<i8> {
        &self.0.0
    }

    /// The plan still holds a key that is negated, or that has lost exponents.
    #[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
    pub fn map(&self, change: impl Fn(i8) -> i8) -> Self {
        let mut key = self.clone();
        key.0.iter_mut().for_each(|exponent| *exponent = change(*exponent));
        key
    }

    pub fn act(&self, curve: &P::Curve, cx: &mut Context) -> P::Curve {
        self.begin_action(curve).finish(cx)
    }

    /// The same, to be done in slices.
    pub fn begin_action(&self, curve: &P::Curve) -> Walking<P> {
        Walking::new(P::KEY_PLAN, &self.0, curve)
    }

    /// Draws a key that fits the plan.
    ///
    /// It spends 64 random bits on each exponent. Among those that still fit the plan, an exponent's
    /// odds are the product of the weights at the two positions that it leads to.
    fn sample(fill: &mut dyn FnMut(&mut [u8])) -> Self {
        let (mut key, mut draw) = (Self(SecretArray::default()), Secret::zero());
        let mut ends = [0; 2];
        for (i, (bounds, &weights)) in P::KEY_PLAN.bounds.iter().zip(P::KEY_WEIGHTS).enumerate() {
            fill(draw.expose_mut());
            let starts = ends.map(|end| bounds.start(end));
            let positions = || (u32::from(bounds.floor)..).zip(weights);
            let resting = starts.map(|start| {
                positions()
                    .fold(0, |found, (at, &weight)| Mask::equal(at, start).select(weight, found))
            });

            // Visits the exponents 0, 1, 2, …, then −1, −2, …, and, with no odds, those that do not fit.
            let each_exponent = |visit: &mut dyn FnMut(u32, u64)| {
                for (row, sign) in [1u32, u32::MAX].into_iter().enumerate() {
                    for (at, &weight) in positions() {
                        let size = at.wrapping_sub(starts[row]);
                        let outside = size.wrapping_sub(row as u32)
                            | u32::from(bounds.most).wrapping_sub(size);
                        let weight = Mask::negative(outside as i32).select(0, weight);
                        visit(
                            size.wrapping_mul(sign),
                            u64::from(weight).wrapping_mul(resting[1 - row].into()),
                        );
                    }
                }
            };
            // Odds are at most 2^48 each, so sums stay far below the sign bit.
            let mut total = 0u64;
            each_exponent(&mut |_, odds| total = total.wrapping_add(odds));
            let mut left = (u128::from(u64::from_le_bytes(*draw.expose()))
                .wrapping_mul(total.into())
                >> 64) as u64;
            let mut chosen = 0;
            each_exponent(&mut |exponent, odds| {
                chosen = Mask::negative((left >> 32) as i32).select(chosen, exponent);
                left = left.wrapping_sub(odds);
            });

            let down = Mask::negative(chosen as i32).select(chosen.wrapping_neg(), 0);
            ends =
                [starts[0].wrapping_add(chosen).wrapping_add(down), starts[1].wrapping_add(down)];
            key.0[i] = chosen as i8;
        }
        key
    }
}
