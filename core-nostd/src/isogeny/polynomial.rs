//! Small polynomials. Each output coefficient is one [`FieldVector::dot`], and so one reduction.

use velu_asm::FieldVector;

/// A polynomial of at most `N` coefficients, lowest first. It has none until it gets a factor.
#[derive(Clone, Copy)]
pub(super) struct Polynomial<F, const N: usize> {
    coefficients: [F; N],
    length: usize,
}

impl<F: FieldVector, const N: usize> Polynomial<F, N> {
    pub const EMPTY: Self = Self { coefficients: [F::ZERO; N], length: 0 };

    /// Multiplies by a polynomial whose coefficients are given highest first.
    pub fn multiply(&mut self, factor: &[F]) {
        let degree = factor.len() - 1;
        if self.length == 0 {
            self.coefficients
                .iter_mut()
                .zip(factor.iter().rev())
                .for_each(|(ours, theirs)| *ours = *theirs);
            self.length = factor.len();
            return;
        }
        for k in (0..self.length + degree).rev() {
            let ours = &self.coefficients[k.saturating_sub(degree)..self.length.min(k + 1)];
            self.coefficients[k] = F::dot(ours, &factor[degree.saturating_sub(k)..][..ours.len()]);
        }
        self.length += degree;
    }

    /// Every second coefficient, from `parity` on.
    pub fn part<const M: usize>(&self, parity: usize) -> Polynomial<F, M> {
        let mut part = Polynomial::EMPTY;
        for coefficient in self.coefficients[parity..self.length].iter().step_by(2) {
            part.coefficients[part.length] = *coefficient;
            part.length += 1;
        }
        part
    }

    /// The value at z, given z, z², z³ and so on.
    #[inline]
    pub fn evaluate(&self, powers: &[F]) -> F {
        match &self.coefficients[1..self.length] {
            [] => self.coefficients[0],
            higher => F::dot(higher, &powers[..higher.len()]).add(&self.coefficients[0]),
        }
    }
}
