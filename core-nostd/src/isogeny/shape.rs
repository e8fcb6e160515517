//! What is public about an isogeny, and the masks that hide the rest. H is the kernel polynomial.

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, FieldVector, Masks};

/// The most points that one isogeny maps.
pub(crate) const MAX_PUSHED: usize = 3;

/// What is public about an isogeny's degree, and with it the work that is done.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// Bounds on (ℓ − 1) / 2, the number of factors of H.
    pub least: usize,
    pub most: usize,
    /// √élu's baby steps; with none, Vélu's formulas do everything.
    pub babies: usize,
    /// Bounds on the number of factors that Vélu's formulas supply or take back.
    pub least_left: usize,
    pub most_left: usize,
}

impl Shape {
    pub fn new(degrees: impl Iterator<Item = usize>, babies: usize) -> Self {
        let mut shape =
            Self { least: usize::MAX, most: 0, babies, least_left: usize::MAX, most_left: 0 };
        for factors in degrees.map(|degree| degree / 2) {
            let left = match (factors + babies).checked_rem(2 * babies) {
                None => factors,
                Some(rest) if rest < babies => babies - rest - 1,
                Some(rest) => rest - babies,
            };
            (shape.least, shape.most) = (shape.least.min(factors), shape.most.max(factors));
            (shape.least_left, shape.most_left) =
                (shape.least_left.min(left), shape.most_left.max(left));
        }
        shape
    }

    /// The most giant steps. Each gives 2b factors, and the last may give up to b too many.
    pub fn giants(&self) -> usize {
        (self.most + self.babies).checked_div(2 * self.babies).unwrap_or(0)
    }

    /// How many factors H must have for a giant step, counted from zero, to be taken.
    pub fn threshold(&self, giant: usize) -> usize {
        (2 * giant + 1) * self.babies
    }
}

/// Whether a factor belongs to H. `None` says that it does whatever the degree.
pub(super) type Wanted<F> = Option<<F as Arithmetic>::Masks>;

/// Whether `needed` factors are within each lane's secret `available`, which is at least `least`.
pub(super) fn wanted<F: FieldVector>(
    needed: usize,
    least: usize,
    available: impl Fn(usize) -> u32,
) -> Wanted<F> {
    (needed > least).then(|| Masks::from_fn(|lane| !Mask::less(available(lane), needed as u32)))
}
