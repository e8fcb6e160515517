//! The ring in 16-bit coefficients with 32-bit products, by Montgomery's reduction.

use super::coefficients::{Coefficients, Q, canonical, root};

pub(super) type Prepared = i16;

pub(super) const DIVISOR: i32 = (1 << 16) % Q;
/// 1/q modulo 2^16.
const Q_INVERSE: i16 = -3327;

pub(super) const fn prepare(value: i32) -> Prepared {
    (value * DIVISOR % Q) as i16
}

static ROOTS: [Prepared; 128] = {
    let (mut roots, mut i) = ([0; 128], 0);
    while i < 128 {
        (roots[i], i) = (prepare(root(i)), i + 1);
    }
    roots
};

#[inline(always)]
fn wide(a: i16, b: i16) -> i32 {
    i32::from(a).wrapping_mul(b.into())
}

/// `value` / 2^16 modulo q. It is between −q and q if `value` is within q · 2^15 of zero.
#[inline(always)]
fn divide(value: i32) -> i16 {
    let multiple = (value as i16).wrapping_mul(Q_INVERSE);
    ((value >> 16) as i16).wrapping_sub((wide(multiple, Q as i16) >> 16) as i16)
}

/// a · b / 2^16 modulo q, for any a and a b between −q and q.
#[inline(always)]
fn product(a: i16, b: i16) -> i16 {
    divide(wide(a, b))
}

#[inline(never)]
pub(super) fn transform(Coefficients(polynomial): &mut Coefficients) {
    for layer in 0..7 {
        let half = 128 >> layer;
        for (block, &root) in polynomial.chunks_exact_mut(2 * half).zip(&ROOTS[1 << layer..]) {
            let (low, high) = block.split_at_mut(half);
            for (a, b) in low.iter_mut().zip(high) {
                let t = product(*b, root);
                (*a, *b) = (a.wrapping_add(t), a.wrapping_sub(t));
            }
        }
    }
    polynomial.iter_mut().for_each(|coefficient| *coefficient = canonical(*coefficient));
}

#[inline(never)]
pub(super) fn transform_back(sum: &mut Coefficients, factor: Prepared) {
    scale(sum, factor);
    for layer in (0..7).rev() {
        let (half, roots) = (128 >> layer, ROOTS[..2 << layer].iter().rev());
        for (block, &root) in sum.0.chunks_exact_mut(2 * half).zip(roots) {
            let (low, high) = block.split_at_mut(half);
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (canonical(a.wrapping_add(*b)), product(b.wrapping_sub(*a), root));
            }
        }
    }
}

#[inline(never)]
pub(super) fn add_product(sum: &mut Coefficients, a: &Coefficients, b: &Coefficients) {
    let factors = a.0.as_chunks::<2>().0.iter().zip(b.0.as_chunks::<2>().0);
    for (i, (sum, (a, b))) in sum.0.as_chunks_mut::<2>().0.iter_mut().zip(factors).enumerate() {
        let root = ROOTS[64 + i / 2];
        let root = if i % 2 == 0 { root } else { -root };
        let low = wide(a[0], b[0]).wrapping_add(wide(product(a[1], b[1]), root));
        let high = wide(a[0], b[1]).wrapping_add(wide(a[1], b[0]));
        *sum = [sum[0].wrapping_add(divide(low)), sum[1].wrapping_add(divide(high))];
    }
}

#[inline(never)]
pub(super) fn scale(polynomial: &mut Coefficients, factor: Prepared) {
    polynomial.0.iter_mut().for_each(|coefficient| *coefficient = product(*coefficient, factor));
}

#[test]
fn reductions_are_exact_for_every_value() {
    for value in i16::MIN..=i16::MAX {
        assert_eq!(i32::from(canonical(value)), i32::from(value).rem_euclid(Q));
        for factor in [1 - Q as i16, 1, Q as i16 - 1] {
            let product = i32::from(product(value, factor));
            assert!(product.abs() < Q && ((product << 16) - wide(value, factor)) % Q == 0);
        }
    }
}
