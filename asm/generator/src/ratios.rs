//! What a field's operations cost, in its multiplications.
//!
//! The ratios are those of the Cortex-M33's modelled cycles; the M4's and x86-64's are close to them.

#[derive(Clone, Copy)]
pub struct Ratios {
    pub square: f64,
    pub add: f64,
    /// A conditional assignment, and a conditional swap.
    pub assign: f64,
    pub swap: f64,
    /// Each term of a sum of products, and the one reduction.
    pub term: f64,
    pub reduction: f64,
}

pub const RATIOS_512: Ratios =
    Ratios { square: 0.82, add: 0.13, assign: 0.09, swap: 0.12, term: 0.51, reduction: 0.5 };
pub const RATIOS_1024: Ratios =
    Ratios { square: 0.88, add: 0.09, assign: 0.05, swap: 0.06, term: 0.52, reduction: 0.48 };
pub const RATIOS_2048: Ratios =
    Ratios { square: 0.83, add: 0.05, assign: 0.03, swap: 0.04, term: 0.51, reduction: 0.49 };

impl Ratios {
    pub fn point_add(&self) -> f64 {
        4.0 + 2.0 * self.square + 6.0 * self.add
    }

    pub fn dot(&self, terms: usize) -> f64 {
        if terms == 0 { 0.0 } else { self.term * terms as f64 + self.reduction }
    }

    /// The cost of multiplying out `count` polynomials of one degree.
    pub fn expansion(&self, count: usize, degree: usize) -> f64 {
        let product = |so_far: usize| {
            let terms = |k: usize| k.min(so_far) + 1 - k.saturating_sub(degree);
            (0..=so_far + degree).map(|k| self.dot(terms(k))).sum::<f64>()
        };
        (1..count).map(|done| product(done * degree)).sum()
    }
}
