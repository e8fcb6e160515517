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

use velu_asm::{FieldVector, Masks};

use super::polynomial::{Polynomial, append, evaluate};
use super::progression::Progression;
use super::shape::{MAX_PUSHED, Shape, Wanted, wanted};
use super::values::Values;
use crate::montgomery::{Curve, Point};

/// √élu, with room for the steps that one size of CSIDH takes.
pub(crate) trait SqrtVelu {
    /// Multiplies `values` by H's factors for the odd multiples of the kernel that the giant steps
    /// 2b, 6b, 10b, … reach.
    fn include<F: FieldVector>(
        values: &mut Values<F>,
        babies: Progression<F>,
        first_giant: &Point<F>,
        degrees: &[u32],
        shape: Shape,
        points: &[Point<F>],
    );
}

/// For at most b baby steps, a polynomial in u² has b + 1 coefficients, and one in u has 2b + 1.
pub(crate) struct Lengths<const EVEN: usize, const FULL: usize, const GIANTS: usize>;

impl<const EVEN: usize, const FULL: usize, const GIANTS: usize> SqrtVelu
    for Lengths<EVEN, FULL, GIANTS>
{
    /// Its two halves are never inlined, so that they share their stack.
    #[inline(never)]
    fn include<F: FieldVector>(
        values: &mut Values<F>,
        mut babies: Progression<F>,
        first_giant: &Point<F>,
        degrees: &[u32],
        shape: Shape,
        points: &[Point<F>],
    ) {
        let wanted = |giant: usize| {
            wanted::<F>(shape.threshold(giant), shape.least, |lane| degrees[lane] / 2)
        };
        let mut giants = heapless::Vec::<_, GIANTS>::new();
        let denominator = giant_steps(&mut giants, babies.curve, first_giant, shape, wanted);
        let giants = (&giants[..], &denominator);
        evaluate_at::<F, EVEN, FULL>(giants, values, (&mut babies, shape.babies), points, wanted);
    }
}

/// Lists the giant steps' y-coordinates over one denominator, which is returned.
#[inline(never)]
fn giant_steps<F: FieldVector, const GIANTS: usize>(
    numerators: &mut heapless::Vec<F, GIANTS>,
    curve: &Curve<F>,
    first: &Point<F>,
    shape: Shape,
    wanted: impl Fn(usize) -> Wanted<F>,
) -> F {
    let mut denominators = heapless::Vec::<F, GIANTS>::new();
    let mut progression = Progression::odd_multiples(curve, first, &curve.double(first));
    for i in 0..shape.giants() {
        let giant = progression.take();
        append(numerators, &giant.y);
        append(&mut denominators, &giant.t);
        // Past the degree a term can be (0 : 0), which would ruin the common denominator.
        if let Some(mask) = wanted(i) {
            let past = Masks::from_fn(|lane| !mask.get(lane));
            numerators[i].assign_if(&first.y, past);
            denominators[i].assign_if(&first.t, past);
        }
    }
    share_denominator(numerators, &denominators)
}

/// Multiplies out G over the baby steps, and includes its value at each giant step. Those two share
/// their stack too.
#[inline(never)]
fn evaluate_at<F: FieldVector, const EVEN: usize, const FULL: usize>(
    (giants, denominator): (&[F], &F),
    values: &mut Values<F>,
    (babies, count): (&mut Progression<F>, usize),
    points: &[Point<F>],
    wanted: impl Fn(usize) -> Wanted<F>,
) {
    let mut codomain = [Polynomial::<F, EVEN>::EMPTY; 2];
    let mut products = [Polynomial::<F, FULL>::EMPTY; MAX_PUSHED];
    let products = &mut products[..points.len()];
    multiply_out((&mut codomain, products), denominator, (babies, count), points);
    products.iter_mut().for_each(Polynomial::split::<EVEN>);
    include_each(giants, values, (&codomain, products), count, wanted);
}

/// The products of G over `count` baby steps: at w = ∞ and 0 for the codomain, and at each point.
#[inline(never)]
fn multiply_out<F: FieldVector, const EVEN: usize, const FULL: usize>(
    ([at_infinity, at_zero], products): (&mut [Polynomial<F, EVEN>; 2], &mut [Polynomial<F, FULL>]),
    denominator: &F,
    (babies, count): (&mut Progression<F>, usize),
    points: &[Point<F>],
) {
    let curve = babies.curve;
    let a_minus_d = curve.a.sub(&curve.d);
    let (middle_scale, lowest_scale) =
        (a_minus_d.mul(&denominator.add(denominator)), denominator.square());
    let scaled_a = curve.a.mul(&lowest_scale);

    let mut monomials = [[F::ZERO; 3]; MAX_PUSHED];
    for (monomials, point) in monomials.iter_mut().zip(points) {
        monomials[0] = point.t.square();
        monomials[1] = point.y.square();
        monomials[2] = point.y.mul(&point.t).mul(&middle_scale);
    }
    for _ in 0..count {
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
}

#[inline(never)]
fn include_each<F: FieldVector, const EVEN: usize, const FULL: usize>(
    giants: &[F],
    values: &mut Values<F>,
    ([at_infinity, at_zero], products): (&[Polynomial<F, EVEN>; 2], &[Polynomial<F, FULL>]),
    count: usize,
    wanted: impl Fn(usize) -> Wanted<F>,
) {
    let mut powers = [F::ZERO; EVEN];
    for (i, u) in giants.iter().enumerate() {
        powers[0] = u.square();
        for k in 1..count {
            if k % 2 == 1 {
                powers[k] = powers[k / 2].square();
            } else {
                let (known, new) = powers.split_at_mut(k);
                new[0].set_product(&known[k - 1], &known[0]);
            }
        }
        let wanted = wanted(i);
        let at = |coefficients: &[F]| evaluate(coefficients, &powers);
        values
            .codomain
            .include([&at(at_infinity.coefficients()), &at(at_zero.coefficients())], wanted);
        for (image, product) in values.images.iter_mut().zip(products) {
            let (even, odd) = product.coefficients().split_at(count + 1);
            image.include_parts(&at(even), &at(odd).mul(u), wanted);
        }
    }
}

/// Scales each numerator to the product of the denominators, which is returned.
fn share_denominator<F: FieldVector>(numerators: &mut [F], denominators: &[F]) -> F {
    let (Some(&(mut before)), Some(&(mut after))) = (denominators.first(), denominators.last())
    else {
        return F::ONE;
    };
    for (numerator, denominator) in numerators.iter_mut().zip(denominators).skip(1) {
        numerator.mul_assign(&before);
        before.mul_assign(denominator);
    }
    for (i, numerator) in numerators.iter_mut().enumerate().rev().skip(1) {
        numerator.mul_assign(&after);
        if i > 0 {
            after.mul_assign(&denominators[i]);
        }
    }
    before
}
