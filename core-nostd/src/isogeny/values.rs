//! The values of an isogeny's kernel polynomial H, which are built up factor by factor.

use velu_asm::FieldVector;

use super::shape::{MAX_PUSHED, Wanted};

/// Two values of H, as products under construction. Only their ratio matters.
#[derive(Clone, Copy)]
pub(super) struct Ratio<F>(pub [F; 2]);

impl<F: FieldVector> Ratio<F> {
    #[inline(always)]
    pub fn include(&mut self, factors: [&F; 2], wanted: Wanted<F>) {
        for (product, factor) in self.0.iter_mut().zip(factors) {
            match wanted {
                None => product.mul_assign(factor),
                Some(mask) => product.assign_if(&product.mul(factor), mask),
            }
        }
    }

    /// Includes a factor of H(−y) and of H(y), given its even and odd parts.
    pub fn include_parts(&mut self, even: &F, odd: &F, wanted: Wanted<F>) {
        self.include([&even.add(odd), &even.sub(odd)], wanted);
    }
}

/// The values of H that an isogeny needs.
pub(super) struct Values<F> {
    /// H(∞) and H(0).
    pub codomain: Ratio<F>,
    /// H(−y) and H(y) for each point.
    pub images: [Ratio<F>; MAX_PUSHED],
}
