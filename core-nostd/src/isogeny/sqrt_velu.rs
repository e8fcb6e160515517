//! √élu (Bernstein, De Feo, Leroux and Smith), by plain evaluation in Edwards y-coordinates.
//!
//! For points with coordinates u and v, the two factors of H(w) that their sum and difference give
//! multiply to
//!
//! ```text
//! G(u, v, w) = a(u² + v² + w² − 1) − d(u²v² + u²w² + v²w² − u²v²w²) − 2(a − d)uvw,
//! ```
//!
//! up to a scale that does not depend on w. The product of G over b baby steps v is a polynomial in
//! u, and each giant step u evaluates it for 2b factors. Negating w negates only its odd part, so
//! H(w) and H(−w) share that work. At these sizes, sums of products with one reduction are cheaper
//! than remainder trees.

use velu_asm::{FieldVector, MAX_TERMS, Masks};

use super::polynomial::{Polynomial, append};
use super::progression::Progression;
use super::shape::{MAX_PUSHED, Shape, wanted};
use super::values::Values;
use crate::montgomery::Point;

const MAX_BABIES: usize = MAX_TERMS;
const MAX_GIANTS: usize = 30;

/// A polynomial in u².
type Even<F> = Polynomial<F, { MAX_BABIES + 1 }>;

/// Multiplies `values` by H's factors for the odd multiples of the kernel that the giant steps
/// 2b, 6b, 10b, … reach.
#[inline(never)]
pub(super) fn include<F: FieldVector>(
    values: &mut Values<F>,
    mut babies: Progression<F>,
    first_giant: &Point<F>,
    degrees: &[u32],
    shape: Shape,
    points: &[Point<F>],
) {
    let curve = babies.curve;
    let wanted =
        |giant: usize| wanted::<F>(shape.threshold(giant), shape.least, |lane| degrees[lane] / 2);

    let mut giants = heapless::Vec::<_, MAX_GIANTS>::new();
    let mut progression =
        Progression::odd_multiples(curve, first_giant, &curve.double(first_giant));
    for i in 0..shape.giants() {
        append(&mut giants, progression.take());
        // Past the degree a term can be (0 : 0), which would ruin the common denominator.
        if let Some(mask) = wanted(i) {
            giants[i].assign_if(first_giant, Masks::from_fn(|lane| !mask.get(lane)));
        }
    }
    let denominator = share_denominator(&mut giants);
    let a_minus_d = curve.a.sub(&curve.d);
    let (middle_scale, lowest_scale) =
        (a_minus_d.mul(&denominator.add(&denominator)), denominator.square());
    let scaled_a = curve.a.mul(&lowest_scale);

    let mut monomials = [[F::ZERO; 3]; MAX_PUSHED];
    for (monomials, point) in monomials.iter_mut().zip(points) {
        monomials[0] = point.t.square();
        monomials[1] = point.y.square();
        monomials[2] = point.y.mul(&point.t).mul(&middle_scale);
    }
    let (mut at_infinity, mut at_zero) = (Even::EMPTY, Even::EMPTY);
    let mut products = [Polynomial::<F, { 2 * MAX_BABIES + 1 }>::EMPTY; MAX_PUSHED];
    let products = &mut products[..points.len()];
    for _ in 0..shape.babies {
        // G(u, v, −w) = (α + βw²) u² + 2(a − d)vw · u + (γ + αw²).
        let baby = babies.take();
        let (yy, tt, yt) = (baby.y.square(), baby.t.square(), baby.y.mul(&baby.t));
        let difference = yy.sub(&tt);
        let beta = curve.d.mul(&difference);
        let highest = [a_minus_d.mul(&tt).sub(&beta), beta];
        let lowest = [scaled_a.mul(&difference), highest[0].mul(&lowest_scale)];
        at_zero.multiply(&[highest[0], lowest[0]]);
        at_infinity.multiply(&[highest[1], lowest[1]]);
        for (product, [squares @ .., cross]) in products.iter_mut().zip(&monomials) {
            product.multiply(&[F::dot(&highest, squares), yt.mul(cross), F::dot(&lowest, squares)]);
        }
    }
    let mut parts = [const { [Even::EMPTY, Even::EMPTY] }; MAX_PUSHED];
    let parts = &mut parts[..points.len()];
    products.iter().zip(&mut *parts).for_each(|(product, parts)| product.split(parts));

    let mut powers = [F::ZERO; MAX_BABIES];
    for (i, Point { y: u, .. }) in giants.iter().enumerate() {
        powers[0] = u.square();
        for k in 1..shape.babies {
            if k % 2 == 1 {
                powers[k] = powers[k / 2].square();
            } else {
                let (known, new) = powers.split_at_mut(k);
                new[0].set_product(&known[k - 1], &known[0]);
            }
        }
        let wanted = wanted(i);
        values
            .codomain
            .include([&at_infinity.evaluate(&powers), &at_zero.evaluate(&powers)], wanted);
        for (image, [even, odd]) in values.images.iter_mut().zip(&*parts) {
            image.include_parts(&even.evaluate(&powers), &odd.evaluate(&powers).mul(u), wanted);
        }
    }
}

/// Scales each point's `y` to one common `t`, which is returned; their own `t` no longer apply.
fn share_denominator<F: FieldVector>(points: &mut [Point<F>]) -> F {
    let Some((first, later)) = points.split_first_mut() else { return F::ONE };
    let mut before = first.t;
    for point in later {
        point.y.mul_assign(&before);
        before.mul_assign(&point.t);
    }
    let mut after = points[points.len() - 1].t;
    for (i, point) in points.iter_mut().enumerate().rev().skip(1) {
        point.y.mul_assign(&after);
        if i > 0 {
            after.mul_assign(&point.t);
        }
    }
    before
}
