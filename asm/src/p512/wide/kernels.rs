//! Montgomery arithmetic on vectors. All of it is inlined into [`Vector::enter`], and it avoids
//! closures, which would be compiled without that function's instructions.

use super::super::constants::{MINUS_P_INVERSE, WIDE_P};
use super::vector::{LIMB_MASK, LIMBS, Row, Rows, Vector};

/// Runs the body for each limb's index. Unrolled, the columns can all stay in registers.
macro_rules! each_limb {
    (|$i:ident| $body:block) => { each_limb!($i, $body, 0 1 2 3 4 5 6 7 8 9) };
    ($i:ident, $body:block, $($index:literal)*) => {$({
        let $i: usize = $index;
        $body
    })*};
}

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
fn finish<V: Vector>(limbs: &mut [V]) -> Rows {
    normalise(limbs);
    let mut rows = [[0; _]; LIMBS];
    each_limb!(|i| { rows[i] = limbs[i].store() });
    rows
}

/// Brings a value from −2p to below 2p into range.
#[inline(always)]
fn add_2p_if_negative<V: Vector>(mut limbs: [V; LIMBS]) -> Rows {
    let negative = normalise(&mut limbs);
    each_limb!(|i| { limbs[i] = limbs[i].add(V::splat(2 * WIDE_P[i]).and(negative)) });
    finish(&mut limbs)
}

#[inline(always)]
pub(super) fn add<V: Vector>(a: &Rows, b: &Rows) -> Rows {
    let mut limbs = [V::splat(0); LIMBS];
    each_limb!(|i| { limbs[i] = V::load(&a[i]).add(V::load(&b[i])).sub(V::splat(2 * WIDE_P[i])) });
    add_2p_if_negative(limbs)
}

#[inline(always)]
pub(super) fn sub<V: Vector>(a: &Rows, b: &Rows) -> Rows {
    let mut limbs = [V::splat(0); LIMBS];
    each_limb!(|i| { limbs[i] = V::load(&a[i]).sub(V::load(&b[i])) });
    add_2p_if_negative(limbs)
}

#[inline(always)]
fn add_product<V: Vector>(columns: &mut [V; 2 * LIMBS], column: usize, a: V, b: V) {
    columns[column] = columns[column].add_low(a, b);
    columns[column + 1] = columns[column + 1].add_high(a, b);
}

/// Montgomery reduction, which divides by 2^520 modulo p. The input is at most five products, below
/// 20p², so the result is below 2p. A column sums at most 120 halves of products: below 2^59.
#[inline(always)]
fn reduce<V: Vector>(mut columns: [V; 2 * LIMBS]) -> Rows {
    each_limb!(|i| {
        let multiple = V::splat(0).add_low(columns[i], V::splat(MINUS_P_INVERSE));
        each_limb!(|j| { add_product(&mut columns, i + j, multiple, V::splat(WIDE_P[j])) });
        columns[i + 1] = columns[i + 1].add(columns[i].carry());
    });
    finish(&mut columns[LIMBS..])
}

#[inline(always)]
pub(super) fn dot<'a, V: Vector>(pairs: impl Iterator<Item = (&'a Rows, &'a Rows)>) -> Rows {
    let mut columns = [V::splat(0); 2 * LIMBS];
    for (a, b) in pairs {
        each_limb!(|i| {
            each_limb!(|j| { add_product(&mut columns, i + j, V::load(&a[i]), V::load(&b[j])) });
        });
    }
    reduce(columns)
}

#[inline(always)]
pub(super) fn square<V: Vector>(a: &Rows) -> Rows {
    let mut columns = [V::splat(0); 2 * LIMBS];
    each_limb!(|i| {
        each_limb!(|j| {
            if j < i {
                add_product(&mut columns, i + j, V::load(&a[i]), V::load(&a[j]));
            }
        });
    });
    each_limb!(|i| {
        columns[2 * i] = columns[2 * i].add(columns[2 * i]);
        columns[2 * i + 1] = columns[2 * i + 1].add(columns[2 * i + 1]);
        add_product(&mut columns, 2 * i, V::load(&a[i]), V::load(&a[i]));
    });
    reduce(columns)
}

#[inline(always)]
pub(super) fn swap_if<V: Vector>(a: &mut Rows, b: &mut Rows, mask: &Row) {
    each_limb!(|i| {
        let (x, y) = (V::load(&a[i]), V::load(&b[i]));
        let difference = y.sub(x).and(V::load(mask));
        (a[i], b[i]) = (x.add(difference).store(), y.sub(difference).store());
    });
}
