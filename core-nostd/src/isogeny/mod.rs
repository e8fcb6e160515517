//! Isogenies of odd prime degree ℓ that do not show which of several degrees they have.
//!
//! All of it comes from H(y) = ∏ (y − y_s), over one point s from each pair ±s of the kernel. A
//! point's image is x · (H(−y) / H(y))², and the codomain is a^ℓ · H(∞)^8 : d^ℓ · H(0)^8 (Costello
//! and Hisil; Meyer and Reith). [`sqrt_velu`] supplies most factors of H in bulk, and Vélu's
//! formulas the rest, one at a time. Factors beyond the true degree are computed and dropped.

mod polynomial;
mod sqrt_velu;

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, FieldVector, Masks};

use crate::montgomery::{Curve, Point};

/// The most points that one isogeny maps.
pub(crate) const MAX_PUSHED: usize = 3;

/// What is public about an isogeny's degree, and with it the work that is done.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// Bounds on (ℓ − 1) / 2, the number of factors of H.
    least: usize,
    most: usize,
    /// √élu's baby steps; with none, Vélu's formulas do everything.
    babies: usize,
    /// Bounds on the number of factors that are left to Vélu's formulas.
    least_left: usize,
    most_left: usize,
}

impl Shape {
    pub fn new(degrees: impl Iterator<Item = usize>, babies: usize) -> Self {
        let mut shape =
            Self { least: usize::MAX, most: 0, babies, least_left: usize::MAX, most_left: 0 };
        for factors in degrees.map(|degree| degree / 2) {
            let left = factors.checked_rem(2 * babies).unwrap_or(factors);
            (shape.least, shape.most) = (shape.least.min(factors), shape.most.max(factors));
            (shape.least_left, shape.most_left) =
                (shape.least_left.min(left), shape.most_left.max(left));
        }
        shape
    }
}

/// Whether a factor belongs to H. `None` says that it does whatever the degree.
type Wanted<F> = Option<<F as Arithmetic>::Masks>;

/// Whether `needed` factors are within each way's secret `available`, which is at least `least`.
fn wanted<F: FieldVector>(
    needed: usize,
    least: usize,
    available: impl Fn(usize) -> u32,
) -> Wanted<F> {
    (needed > least).then(|| Masks::from_fn(|way| !Mask::less(available(way), needed as u32)))
}

/// Two values of H, as products under construction. Only their ratio matters.
#[derive(Clone, Copy)]
struct Ratio<F>([F; 2]);

impl<F: FieldVector> Ratio<F> {
    #[inline(always)]
    fn include(&mut self, factors: [&F; 2], wanted: Wanted<F>) {
        for (product, factor) in self.0.iter_mut().zip(factors) {
            match wanted {
                None => product.mul_assign(factor),
                Some(mask) => product.assign_if(&product.mul(factor), mask),
            }
        }
    }

    /// Includes a factor of H(−y) and of H(y), given its even and odd parts.
    fn include_parts(&mut self, even: &F, odd: &F, wanted: Wanted<F>) {
        self.include([&even.add(odd), &even.sub(odd)], wanted);
    }
}

/// The values of H that an isogeny needs.
struct Values<F> {
    /// H(∞) and H(0).
    codomain: Ratio<F>,
    /// H(−y) and H(y) for each point.
    images: [Ratio<F>; MAX_PUSHED],
}

/// Multiples of a point in arithmetic progression, each computed when it is taken.
struct Progression<'a, F> {
    curve: &'a Curve<F>,
    step: Point<F>,
    /// The two latest terms, each at the parity of its index.
    terms: [Point<F>; 2],
    taken: usize,
    /// Whether the step is the first term, so that the second is a doubling.
    from_step: bool,
}

impl<'a, F: FieldVector> Progression<'a, F> {
    /// P, 2P, 3P and so on.
    fn multiples(curve: &'a Curve<F>, point: &Point<F>) -> Self {
        Self { curve, step: *point, terms: [*point; 2], taken: 0, from_step: true }
    }

    /// P, 3P, 5P and so on. The term before the first is −P, which has the same x.
    fn odd_multiples(curve: &'a Curve<F>, point: &Point<F>, doubled: &Point<F>) -> Self {
        Self { curve, step: *doubled, terms: [*point; 2], taken: 0, from_step: false }
    }

    fn take(&mut self) -> &Point<F> {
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

/// The codomain of the isogeny whose kernel `kernel` generates. `points` become their images.
///
/// `degrees` has each way's secret order of `kernel`, from among those that `shape` was made from.
pub(crate) fn isogeny<F: FieldVector, const WAYS: usize>(
    curve: &Curve<F>,
    kernel: &Point<F>,
    degrees: [u32; WAYS],
    shape: Shape,
    points: &mut [Point<F>],
) -> Curve<F> {
    let one = Ratio([F::ONE; 2]);
    let mut values = Values { codomain: one, images: [one; MAX_PUSHED] };

    // Each giant step of √élu covers 2b odd multiples of the kernel, from the lowest up. The odd
    // multiples that they do not reach are the negatives of the lowest even ones.
    let base = if shape.babies > 0 { curve.double(kernel) } else { *kernel };
    let reach = 2 * shape.babies as u32;
    let giants = (shape.most as u32).checked_div(reach).unwrap_or(0);
    let left = degrees.map(|degree| {
        let covered = |giant: u32| Mask::less(degree / 2, giant * reach).select(0, reach);
        (1..=giants).map(covered).fold(degree / 2, u32::wrapping_sub)
    });

    let mut multiples = Progression::multiples(curve, &base);
    for count in 1..=shape.most_left.max(shape.babies) {
        let multiple = multiples.take();
        if count <= shape.most_left {
            let wanted = wanted::<F>(count, shape.least_left, |way| left[way]);
            values.codomain.include([&multiple.t, &multiple.y], wanted);
            for (image, point) in values.images.iter_mut().zip(&*points) {
                image.include_parts(&point.y.mul(&multiple.t), &point.t.mul(&multiple.y), wanted);
            }
        }
        if count == shape.babies {
            let babies = Progression::odd_multiples(curve, kernel, &base);
            sqrt_velu::include(&mut values, babies, multiple, &degrees, shape, points);
        }
    }

    for (point, Ratio([numerator, denominator])) in points.iter_mut().zip(&values.images) {
        *point = Point::from_xz(
            &point.x().mul(&numerator.square()),
            &point.z().mul(&denominator.square()),
        );
    }
    let [at_infinity, at_zero] = &values.codomain.0;
    Curve {
        a: scale(&curve.a, &degrees, shape, at_infinity),
        d: scale(&curve.d, &degrees, shape, at_zero),
    }
}

/// `base^degree * factor^8`, with the squarings shared.
fn scale<F: FieldVector>(base: &F, degrees: &[u32], shape: Shape, factor: &F) -> F {
    let (least, most) = (2 * shape.least + 1, 2 * shape.most + 1);
    let top = most.ilog2().max(3);
    let is_set = |bit: u32| Masks::from_fn(|way| Mask::from_bit(degrees[way] >> bit));
    let mut power = F::ONE;
    power.assign_if(base, is_set(top));
    for bit in (0..top).rev() {
        if bit == 2 {
            power.mul_assign(factor);
        }
        power = power.square();
        // The high bits that all the degrees share are public.
        if least >> bit != most >> bit {
            power.assign_if(&power.mul(base), is_set(bit));
        } else if most >> bit & 1 == 1 {
            power.mul_assign(base);
        }
    }
    power
}
