//! Checks vector instructions against the scalar code: every kernel, in every SIMD lane.
//!
//! Limbs go in and come out through scalar arithmetic alone, so that a wrong kernel cannot undo
//! its own mistake. The values are public.

use core::array::from_fn;

use super::super::element::Fp;
use super::super::limbs::Limbs;
use super::super::modulus::Modulus;
use super::super::portable::Portable;
use super::element::Wide;
use super::kernels::Rows;
use super::vector::{BLOCK, LIMB_BITS, LIMB_MASK, SIMD_LANES, Vector};
use crate::ct::Mask;
use crate::{Arithmetic, Array, Characteristic, Field, FieldVector, MAX_TERMS};

type Scalar<P> = Fp<P, Portable>;
/// One lane's limbs, least significant first.
type Integer<P> = <P as Modulus>::Blocks<[u64; BLOCK]>;

/// Whether `V` gives the scalar code's answers.
pub(super) fn pass<P: Characteristic, V: Vector>() -> bool {
    let edges = edges::<P>();
    let rotated = |by: usize| {
        let mut vector = Wide::<P, V>::ZERO;
        for (i, row) in vector.0.as_mut().as_flattened_mut().iter_mut().enumerate() {
            *row = from_fn(|lane| limbs::<P>(&edges[(lane + by) % SIMD_LANES])[i]);
        }
        vector
    };
    // Every lane sees every edge value, and every pair of them meets in some lane.
    let at_the_edges = (0..SIMD_LANES).all(|by| kernels_agree(&rotated(by), &rotated(2 * by), by));

    // Repeated squares fill every limb with bits that have no pattern.
    let mut square = small::<P>(3 << 50);
    at_the_edges
        && (0..P::MAX_TERMS).all(|round| {
            let scalars = [(); 2].map(|()| {
                from_fn::<_, SIMD_LANES, _>(|_| {
                    square = square.square().add(&Scalar::ONE);
                    square
                })
            });
            let [a, b] = scalars.map(|scalars| Wide::<P, V>::gather(|lane| scalars[lane]));
            holds(&a, |lane| scalars[0][lane].mul(&scale()))
                && (0..SIMD_LANES).all(|lane| equal(&b.extract(lane), &scalars[1][lane]))
                && kernels_agree(&a, &b, round)
        })
}

/// The ends of an element's range, both forms of zero, and limbs that make carries run.
fn edges<P: Characteristic>() -> [Integer<P>; SIMD_LANES] {
    let top = P::WIDE_P.len() - 1;
    let ones = from_limbs::<P>(|i| if i == top { P::WIDE_P[i] } else { LIMB_MASK });
    let top_limb = from_limbs::<P>(|i| if i == top { 2 * P::WIDE_P[i] - 1 } else { 0 });
    let [zero, one, below_p, p, above_p, largest] =
        [(0, 0), (0, 1), (1, -1), (1, 0), (1, 1), (2, -1)]
            .map(|(times, plus)| near::<P>(times, plus));
    [zero, one, below_p, p, above_p, largest, ones, top_limb]
}

/// `times * p + plus`.
fn near<P: Characteristic>(times: u64, plus: i64) -> Integer<P> {
    let mut carry = plus;
    from_limbs::<P>(|i| {
        let sum = (times * P::WIDE_P[i]) as i64 + carry;
        carry = sum >> LIMB_BITS;
        sum as u64 & LIMB_MASK
    })
}

/// Runs each kernel once. `round` varies the masks and the length of the sum of products.
fn kernels_agree<P: Characteristic, V: Vector>(
    a: &Wide<P, V>,
    b: &Wide<P, V>,
    round: usize,
) -> bool {
    let [x, y]: [[_; SIMD_LANES]; 2] = [a, b].map(|v| from_fn(|lane| scaled(v, lane)));
    // A product of two scaled values has the scale twice.
    let is_product = |result: Wide<P, V>, expected: &dyn Fn(usize) -> Scalar<P>| {
        in_range(&result)
            && (0..SIMD_LANES)
                .all(|lane| equal(&scaled(&result, lane).mul(&scale()), &expected(lane)))
    };
    let terms = P::MAX_TERMS - round % P::MAX_TERMS;
    fn dot<F: FieldVector>(x: F, y: F, terms: usize) -> F {
        let [left, right]: [[_; MAX_TERMS]; 2] = [[x, y, x, x, y, y, x], [y, y, x, y, x, x, x]];
        F::dot(&left[..terms], &right[..terms])
    }

    let is_set = |lane: usize| (lane + round).is_multiple_of(3);
    let masks = from_fn(|lane| Mask::from_bit(is_set(lane).into()));
    let (mut assigned, mut first, mut second) = (*a, *a, *b);
    assigned.assign_if(b, masks);
    first.swap_if(&mut second, masks);

    holds(&a.add(b), |lane| x[lane].add(&y[lane]))
        && holds(&a.sub(b), |lane| x[lane].sub(&y[lane]))
        && is_product(a.mul(b), &|lane| x[lane].mul(&y[lane]))
        && is_product(a.square(), &|lane| x[lane].square())
        && is_product(dot(*a, *b, terms), &|lane| dot(x[lane], y[lane], terms))
        && (0..SIMD_LANES).all(|lane| {
            let (one, other) = if is_set(lane) { (b, a) } else { (a, b) };
            let pairs = [(&assigned, one), (&first, one), (&second, other)];
            pairs.iter().all(|(got, wanted)| got.limbs(lane).eq(wanted.limbs(lane)))
                && a.is_zero()[lane].bit() == x[lane].is_zero().bit()
        })
}

/// Whether every lane is in range, and [`scaled`] gives the expected value for it.
fn holds<P: Characteristic, V>(result: &Wide<P, V>, expected: impl Fn(usize) -> Scalar<P>) -> bool {
    in_range(result) && (0..SIMD_LANES).all(|lane| equal(&scaled(result, lane), &expected(lane)))
}

/// Whether every limb is below 2^52 and every lane below 2p, as the kernels need of their inputs.
fn in_range<P: Characteristic, V>(vector: &Wide<P, V>) -> bool {
    let bound = near::<P>(2, 0);
    (0..SIMD_LANES).all(|lane| {
        vector.limbs(lane).all(|limb| limb <= LIMB_MASK)
            && vector.limbs(lane).rev().lt(limbs::<P>(&bound).iter().rev().copied())
    })
}

fn from_limbs<P: Characteristic>(mut limb: impl FnMut(usize) -> u64) -> Integer<P> {
    Array::from_fn(|block| from_fn(|i| limb(block * BLOCK + i)))
}

fn limbs<P: Characteristic>(integer: &Integer<P>) -> &[u64] {
    integer.as_ref().as_flattened()
}

/// The vectors' Montgomery factor over the scalars'.
fn scale<P: Characteristic>() -> Scalar<P> {
    small(1 << (8 * Rows::<P>::LEN))
}

/// [`scale`] times the element that a lane stands for.
fn scaled<P: Characteristic, V>(vector: &Wide<P, V>, lane: usize) -> Scalar<P> {
    let radix = small(1 << LIMB_BITS);
    let shift_in = |sum: Scalar<P>, limb| sum.mul(&radix).add(&Scalar::new(one_word(limb)));
    vector.limbs(lane).rev().fold(Scalar::ZERO, shift_in)
}

fn one_word<P: Characteristic>(value: u64) -> Limbs<P> {
    Limbs(Array::from_fn(|i| if i == 0 { value as usize } else { 0 }))
}

fn small<P: Characteristic>(value: u64) -> Scalar<P> {
    Scalar::from_bytes(&one_word::<P>(value).to_bytes()).0
}

fn equal<P: Characteristic>(a: &Scalar<P>, b: &Scalar<P>) -> bool {
    a.sub(b).is_zero().bit() == 1
}
