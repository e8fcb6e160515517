//! The multiples of a kernel's generator, by differential additions.

use velu_asm::FieldVector;

use crate::montgomery::{Curve, Point};

/// Multiples of a point in arithmetic progression, each computed when it is taken.
pub(crate) struct Progression<'a, F> {
    pub curve: &'a Curve<F>,
    step: Point<F>,
    /// The two latest terms, each at the parity of its index.
    terms: [Point<F>; 2],
    taken: usize,
    /// Whether the step is the first term, so that the second is a doubling.
    from_step: bool,
}

impl<'a, F: FieldVector> Progression<'a, F> {
    /// P, 2P, 3P and so on.
    pub fn multiples(curve: &'a Curve<F>, point: &Point<F>) -> Self {
        Self { curve, step: *point, terms: [*point; 2], taken: 0, from_step: true }
    }

    /// P, 3P, 5P and so on. The term before the first is −P, which has the same x.
    pub fn odd_multiples(curve: &'a Curve<F>, point: &Point<F>, doubled: &Point<F>) -> Self {
        Self { curve, step: *doubled, terms: [*point; 2], taken: 0, from_step: false }
    }

    pub fn take(&mut self) -> &Point<F> {
        let [even, odd] = &mut self.terms;
        let (term, previous) = if self.taken.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        match self.taken {
            0 => {}
            1 if self.from_step => *term = self.curve.double(previous),
            _ => term.replace_difference(previous, &self.step),
        }
        self.taken += 1;
        term
    }
}
