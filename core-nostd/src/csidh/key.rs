//! Secret keys: short exponent vectors that fit the cheaper of the two plans.

use velu_asm::ct::Mask;
use zeroize::ZeroizeOnDrop;

use super::tables::{KEY_PLAN, KEY_WEIGHTS};
use super::{Action, Curve, Exponents, PRIME_COUNT};
use crate::hash::Xof;
use crate::{Context, Secret};

/// A secret key, drawn almost uniformly from more than 2^256.
#[derive(Clone, ZeroizeOnDrop)]
pub struct SecretKey(Exponents<i8>);

impl SecretKey {
    /// A fresh key.
    pub fn random(cx: &mut Context) -> Self {
        Self::sample(&cx.secret())
    }

    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: &Secret<32>) -> Self {
        Self::sample(&Xof::new("velu csidh-512 key 1").and(seed.expose()).finish())
    }

    /// The key's exponents.
    pub fn exponents(&self) -> &Exponents<i8> {
        &self.0
    }

    /// The curve that this key takes `curve` to.
    pub fn act(&self, curve: &Curve, cx: &mut Context) -> Curve {
        self.begin_action(curve).finish(cx).0
    }

    /// The same, to be done in slices.
    pub(crate) fn begin_action(&self, curve: &Curve) -> Action {
        Action::by_exponents(&KEY_PLAN, &self.0, curve)
    }

    /// Draws a key that fits the plan.
    ///
    /// It spends 64 random bits on each exponent. Among those that still fit the plan, an exponent's
    /// odds are the product of the weights at the two positions that it leads to.
    fn sample(randomness: &Secret<{ 8 * PRIME_COUNT }>) -> Self {
        let mut key = Self([0; PRIME_COUNT]);
        let mut ends = [0; 2];
        let (draws, _) = randomness.expose().as_chunks();
        for (i, (bounds, weights)) in KEY_PLAN.bounds.iter().zip(KEY_WEIGHTS).enumerate() {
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
            let mut left =
                (u128::from(u64::from_le_bytes(draws[i])).wrapping_mul(total.into()) >> 64) as u64;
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
