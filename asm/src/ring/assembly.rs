//! The ring on Cortex-M, by Plantard's reduction. Every product is within q/2 of zero, so a
//! transform is within 4.5q, and a sum of seven products within 3.5q.

use super::coefficients::{Coefficients, Q, root};

pub(super) type Prepared = u32;

/// −2^32.
pub(super) const DIVISOR: i32 = Q - ((1i64 << 32) % Q as i64) as i32;

/// `value` times the divisor modulo q, over q modulo 2^32.
pub(super) const fn prepare(value: i32) -> Prepared {
    const Q_INVERSE: u32 = 0x6ba8_f301;
    ((value * DIVISOR % Q) as u32).wrapping_mul(Q_INVERSE)
}

/// The roots in the order of their use. Three passes do two layers each, and so have a block's root
/// and then those of its halves. The last layer's 64 follow.
static ROOTS: [Prepared; 127] = {
    let (mut roots, mut at, mut block) = ([0; 127], 0, 1usize);
    while block < 128 {
        if block >= 64 {
            (roots[at], at) = (prepare(root(block)), at + 1);
        } else if block.ilog2().is_multiple_of(2) {
            (roots[at], roots[at + 1], roots[at + 2]) = (prepare(root(block)), prepare(root(2 * block)), prepare(root(2 * block + 1)));
            at += 3;
        }
        block += 1;
    }
    roots
};

mod routines {
    use super::{Coefficients, Prepared};

    cortex_m! { pub(super) fn transform(polynomial: &mut Coefficients, roots: &[Prepared; 127]); }
    cortex_m! { pub(super) fn transform_back(sum: &mut Coefficients, roots: &[Prepared; 127]); }
    cortex_m! { pub(in crate::ring) fn scale(polynomial: &mut Coefficients, factor: Prepared); }
    cortex_m! {
        pub(super) fn add_product(sum: &mut Coefficients, roots: &[Prepared; 64], a: &Coefficients, b: &Coefficients);
    }
}

pub(super) use routines::scale;

#[inline]
pub(super) fn transform(polynomial: &mut Coefficients) {
    routines::transform(polynomial, &ROOTS);
}

#[inline]
pub(super) fn transform_back(sum: &mut Coefficients, factor: Prepared) {
    routines::transform_back(sum, &ROOTS);
    scale(sum, factor);
}

#[inline]
pub(super) fn add_product(sum: &mut Coefficients, a: &Coefficients, b: &Coefficients) {
    routines::add_product(sum, ROOTS.last_chunk().expect("there are 127"), a, b);
}
