//! The values of an isogeny's kernel polynomial H, which are built up factor by factor.

use velu_asm::FieldVector;

use super::shape::{MAX_PUSHED, Wanted};

/// Two values of H, as products under construction. Only their ratio matters.
#[derive(Clone, Copy)]
pub(super) struct Ratio<F> {
    pub products: [F; 2],
    /// Whether no factor has been offered yet, so that the first needs no multiplication.
    is_one: bool,
}

impl<F: FieldVector> Ratio<F> {
    pub const ONE: Self = Self { products: [F::ONE; 2], is_one: true };

    #[inline(never)]
    pub fn include(&mut self, factors: [&F; 2], wanted: Wanted<F>) {
        let is_one = core::mem::take(&mut self.is_one);
        for (product, factor) in self.products.iter_mut().zip(factors) {
            match wanted {
                None if is_one => *product = *factor,
                None => product.mul_assign(factor),
                Some(mask) if is_one => product.assign_if(factor, mask),
                Some(mask) => product.assign_if(&product.mul(factor), mask),
            }
        }
    }

    pub fn invert_if(&mut self, mask: F::Masks) {
        let [numerator, denominator] = &mut self.products;
        numerator.swap_if(denominator, mask);
    }

    /// Includes a factor of H(−y) and of H(y), given its even and odd parts.
    pub fn include_parts(&mut self, even: &F, odd: &F, wanted: Wanted<F>) {
        self.include([&even.add(odd), &even.sub(odd)], wanted);
    }
}

/// The values of H that an isogeny needs.
pub(crate) struct Values<F> {
    /// H(∞) and H(0).
    pub(super) codomain: Ratio<F>,
    /// H(−y) and H(y) for each point.
    pub(super) images: [Ratio<F>; MAX_PUSHED],
}
