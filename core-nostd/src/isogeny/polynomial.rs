//! Small polynomials. Each output coefficient is one [`FieldVector::dot`], and so one reduction.

use velu_asm::FieldVector;

/// A polynomial of at most `N` coefficients, lowest first. It has none until it gets a factor.
pub(super) struct Polynomial<F, const N: usize>(heapless::Vec<F, N>);

impl<F: FieldVector, const N: usize> Polynomial<F, N> {
    pub const EMPTY: Self = Self(heapless::Vec::new());

    fn extend<'a>(&mut self, coefficients: impl Iterator<Item = &'a F>)
    where
        F: 'a,
    {
        coefficients.for_each(|next| append(&mut self.0, next));
    }

    /// Multiplies by a polynomial whose coefficients are given highest first.
    pub fn multiply(&mut self, factor: &[F]) {
        let (degree, length) = (factor.len() - 1, self.0.len());
        if length == 0 {
            return self.extend(factor.iter().rev());
        }
        self.extend(factor[..degree].iter());
        for k in (0..length + degree).rev() {
            let ours = &self.0[k.saturating_sub(degree)..length.min(k + 1)];
            self.0[k] = F::dot(ours, &factor[degree.saturating_sub(k)..][..ours.len()]);
        }
    }

    /// Sorts its coefficients into the even ones and then the odd, of which there are at most `M`.
    #[inline(never)]
    pub fn split<const M: usize>(&mut self) {
        let mut odd = Polynomial::<F, M>::EMPTY;
        odd.extend(self.0[1..].iter().step_by(2));
        let even = self.0.len() - odd.0.len();
        (1..even).for_each(|k| self.0[k] = self.0[2 * k]);
        self.0[even..].copy_from_slice(&odd.0);
    }

    pub fn coefficients(&self) -> &[F] {
        &self.0
    }
}

/// A polynomial's value at z, given z, z², z³ and so on.
#[inline(always)]
pub(super) fn evaluate<F: FieldVector>(coefficients: &[F], powers: &[F]) -> F {
    match &coefficients[1..] {
        [] => coefficients[0],
        higher => F::dot(higher, &powers[..higher.len()]).add(&coefficients[0]),
    }
}

/// Copies an item straight to the end of a list, which its caller has made long enough.
#[inline(always)]
pub(super) fn append<T: Copy, const N: usize>(list: &mut heapless::Vec<T, N>, item: &T) {
    assert!(!list.is_full());
    let _ = list.push(*item);
}
