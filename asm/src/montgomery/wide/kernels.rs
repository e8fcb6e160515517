//! Montgomery arithmetic on vectors, in blocks of ten limbs. All of it is inlined into
//! [`Vector::enter`], and it avoids closures, which would be compiled without that function's
//! instructions.

use super::super::modulus::Modulus;
use super::vector::{BLOCK, Block, LIMB_MASK, Row, Vector};
use crate::Array;

/// Every limb of every lane, least significant first.
pub(super) type Rows<P> = <P as Modulus>::Blocks<Block>;

/// Runs the body for each limb of a block. Unrolled, two blocks' columns can all stay in registers.
macro_rules! each_limb {
    (|$i:ident| $body:block) => { each_limb!($i, $body, 0 1 2 3 4 5 6 7 8 9) };
    ($i:ident, $body:block, $($index:literal)*) => {$({
        let $i: usize = $index;
        $body
    })*};
}

/// The columns of a product of two blocks.
type Window<V> = [V; 2 * BLOCK];

/// Passes on each limb's carry, and returns the carry out of the top: 0, or −1 if it is negative.
#[inline(always)]
fn normalise<V: Vector>(limbs: &mut [V]) -> V {
    let mut carry = V::splat(0);
    for limb in limbs {
        let sum = limb.add(carry);
        (*limb, carry) = (sum.and(V::splat(LIMB_MASK)), sum.carry());
    }
    carry
}

#[inline(always)]
fn finish<P: Modulus, V: Vector>(limbs: &mut [V]) -> Rows<P> {
    normalise(limbs);
    let mut rows = P::WIDE_ZERO;
    for (block, limbs) in rows.as_mut().iter_mut().zip(limbs.as_chunks::<BLOCK>().0) {
        each_limb!(|i| { block[i] = limbs[i].store() });
    }
    rows
}

/// Brings a value from −2p to below 2p into range.
#[inline(always)]
fn add_2p_if_negative<P: Modulus, V: Vector>(limbs: &mut [[V; BLOCK]]) -> Rows<P> {
    let negative = normalise(limbs.as_flattened_mut());
    for (limbs, p) in limbs.iter_mut().zip(modulus::<P>()) {
        each_limb!(|i| { limbs[i] = limbs[i].add(V::splat(2 * p[i]).and(negative)) });
    }
    finish::<P, V>(limbs.as_flattened_mut())
}

#[inline(always)]
fn modulus<P: Modulus>() -> &'static [[u64; BLOCK]] {
    P::WIDE_P.as_chunks().0
}

#[inline(always)]
pub(super) fn add<P: Modulus, V: Vector>(a: &[Block], b: &[Block]) -> Rows<P> {
    let mut sum = P::Blocks::splat([V::splat(0); BLOCK]);
    for (k, (sum, p)) in sum.as_mut().iter_mut().zip(modulus::<P>()).enumerate() {
        each_limb!(|i| {
            sum[i] = V::load(&a[k][i]).add(V::load(&b[k][i])).sub(V::splat(2 * p[i]))
        });
    }
    add_2p_if_negative::<P, V>(sum.as_mut())
}

#[inline(always)]
pub(super) fn sub<P: Modulus, V: Vector>(a: &[Block], b: &[Block]) -> Rows<P> {
    let mut difference = P::Blocks::splat([V::splat(0); BLOCK]);
    for (k, difference) in difference.as_mut().iter_mut().enumerate() {
        each_limb!(|i| { difference[i] = V::load(&a[k][i]).sub(V::load(&b[k][i])) });
    }
    add_2p_if_negative::<P, V>(difference.as_mut())
}

#[inline(always)]
fn window<V>(columns: &mut [V], block: usize) -> &mut Window<V> {
    columns[block * BLOCK..].first_chunk_mut().expect("a product has twice its operands' blocks")
}

#[inline(always)]
fn add_product<V: Vector>(window: &mut Window<V>, column: usize, a: V, b: V) {
    window[column] = window[column].add_low(a, b);
    window[column + 1] = window[column + 1].add_high(a, b);
}

#[inline(always)]
fn add_block_product<V: Vector>(window: &mut Window<V>, a: &Block, b: &Block) {
    each_limb!(|i| {
        each_limb!(|j| { add_product(window, i + j, V::load(&a[i]), V::load(&b[j])) });
    });
}

/// Montgomery reduction, which divides by the radix modulo p. The input is at most seven products,
/// below 28p², so the result is below 2p. A column sums at most 640 halves of products: below 2^62.
#[inline(always)]
fn reduce<P: Modulus, V: Vector>(columns: &mut [V]) -> Rows<P> {
    let p = modulus::<P>();
    for block in 0..p.len() {
        let (lowest, mut multiples) = (window(columns, block), [V::splat(0); BLOCK]);
        each_limb!(|i| {
            multiples[i] = V::splat(0).add_low(lowest[i], V::splat(P::MINUS_P_INVERSE));
            each_limb!(|j| { add_product(lowest, i + j, multiples[i], V::splat(p[0][j])) });
            lowest[i + 1] = lowest[i + 1].add(lowest[i].carry());
        });
        for (k, p) in p.iter().enumerate().skip(1) {
            let window = window(columns, block + k);
            each_limb!(|j| {
                each_limb!(|i| { add_product(window, i + j, multiples[i], V::splat(p[j])) });
            });
        }
    }
    finish::<P, V>(&mut columns[P::WIDE_P.len()..])
}

#[inline(always)]
pub(super) fn dot<'a, P: Modulus, V: Vector>(
    pairs: impl Iterator<Item = (&'a Rows<P>, &'a Rows<P>)>,
) -> Rows<P> {
    let mut columns = P::Blocks::splat([V::splat(0); 2 * BLOCK]);
    let columns = columns.as_mut().as_flattened_mut();
    for (a, b) in pairs {
        for (i, a) in a.as_ref().iter().enumerate() {
            for (j, b) in b.as_ref().iter().enumerate() {
                add_block_product(window(columns, i + j), a, b);
            }
        }
    }
    reduce::<P, V>(columns)
}

#[inline(always)]
pub(super) fn square<P: Modulus, V: Vector>(blocks: &Rows<P>) -> Rows<P> {
    let (blocks, mut windows) = (blocks.as_ref(), P::Blocks::splat([V::splat(0); 2 * BLOCK]));
    let columns = windows.as_mut().as_flattened_mut();
    for (k, a) in blocks.iter().enumerate() {
        for (lower, b) in blocks[..k].iter().enumerate() {
            add_block_product(window(columns, k + lower), a, b);
        }
        let window = window(columns, 2 * k);
        each_limb!(|i| {
            each_limb!(|j| {
                if j < i {
                    add_product(window, i + j, V::load(&a[i]), V::load(&a[j]));
                }
            });
        });
    }
    for (window, a) in windows.as_mut().iter_mut().zip(blocks) {
        each_limb!(|i| {
            window[2 * i] = window[2 * i].add(window[2 * i]);
            window[2 * i + 1] = window[2 * i + 1].add(window[2 * i + 1]);
            add_product(window, 2 * i, V::load(&a[i]), V::load(&a[i]));
        });
    }
    reduce::<P, V>(windows.as_mut().as_flattened_mut())
}

#[inline(always)]
pub(super) fn swap_if<V: Vector>(a: &mut [Block], b: &mut [Block], mask: &Row) {
    for (a, b) in a.iter_mut().zip(b) {
        each_limb!(|i| {
            let (x, y) = (V::load(&a[i]), V::load(&b[i]));
            let difference = y.sub(x).and(V::load(mask));
            (a[i], b[i]) = (x.add(difference).store(), y.sub(difference).store());
        });
    }
}
