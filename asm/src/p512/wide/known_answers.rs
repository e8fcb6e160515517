//! Checks vector instructions against the scalar code: every kernel, in every SIMD lane.
//!
//! Limbs go in and come out through scalar arithmetic alone, so that a wrong kernel cannot undo
//! its own mistake. The values are public.

use core::array::from_fn;

use super::super::constants::WIDE_P;
use super::super::element::Fp;
use super::super::limbs::Limbs;
use super::super::portable::Portable;
use super::element::Wide;
use super::vector::{LIMB_BITS, LIMB_MASK, LIMBS, SIMD_LANES, Vector};
use crate::ct::Mask;
use crate::{Arithmetic, Field, FieldVector, MAX_TERMS};

type Scalar = Fp<Portable>;
/// One lane's limbs, least significant first.
type Integer = [u64; LIMBS];

/// Whether `V` gives the scalar code's answers.
pub(super) fn pass<V: Vector>() -> bool {
    let edges = edges();
    let rotated = |by: usize| {
        Wide::<V>::new(from_fn(|limb| from_fn(|lane| edges[(lane + by) % SIMD_LANES][limb])))
    };
    // Every lane sees every edge value, and every pair of them meets in some lane.
    let at_the_edges = (0..SIMD_LANES).all(|by| kernels_agree(&rotated(by), &rotated(2 * by), by));

    // Repeated squares fill every limb with bits that have no pattern.
    let mut square = small(3 << 50);
    at_the_edges
        && (0..MAX_TERMS).all(|round| {
            let scalars = [(); 2].map(|()| {
                from_fn::<_, SIMD_LANES, _>(|_| {
                    square = square.square().add(&Scalar::ONE);
                    square
                })
            });
            let [a, b] = scalars.map(|scalars| Wide::<V>::gather(|lane| scalars[lane]));
            holds(&a, |lane| scalars[0][lane].mul(&small(SCALE)))
                && (0..SIMD_LANES).all(|lane| equal(&b.extract(lane), &scalars[1][lane]))
                && kernels_agree(&a, &b, round)
        })
}

/// The ends of an element's range, both forms of zero, and limbs that make carries run.
fn edges() -> [Integer; SIMD_LANES] {
    let mut ones = [LIMB_MASK; LIMBS];
    ones[LIMBS - 1] = WIDE_P[LIMBS - 1];
    let top_limb = from_fn(|limb| if limb == LIMBS - 1 { 2 * WIDE_P[limb] - 1 } else { 0 });
    let [zero, one, below_p, p, above_p, largest] =
        [(0, 0), (0, 1), (1, -1), (1, 0), (1, 1), (2, -1)].map(|(times, plus)| near(times, plus));
    [zero, one, below_p, p, above_p, largest, ones, top_limb]
}

/// `times * p + plus`.
fn near(times: u64, plus: i64) -> Integer {
    let mut carry = plus;
    WIDE_P.map(|limb| {
        let sum = (times * limb) as i64 + carry;
        carry = sum >> LIMB_BITS;
        sum as u64 & LIMB_MASK
    })
}

/// Runs each kernel once. `round` varies the masks and the length of the sum of products.
fn kernels_agree<V: Vector>(a: &Wide<V>, b: &Wide<V>, round: usize) -> bool {
    let [x, y]: [[_; SIMD_LANES]; 2] = [a, b].map(|v| from_fn(|lane| scaled(&integer(v, lane))));
    // A product of two scaled values has the scale twice.
    let is_product = |result: Wide<V>, expected: &dyn Fn(usize) -> Scalar| {
        in_range(&result)
            && (0..SIMD_LANES).all(|lane| {
                equal(&scaled(&integer(&result, lane)).mul(&small(SCALE)), &expected(lane))
            })
    };
    let terms = MAX_TERMS - round % MAX_TERMS;
    let dot = |lane: usize| {
        let (x, y) = (x[lane], y[lane]);
        Scalar::dot(&[x, y, x, x, y][..terms], &[y, y, x, y, x][..terms])
    };

    let is_set = |lane: usize| (lane + round).is_multiple_of(3);
    let masks = from_fn(|lane| Mask::from_bit(is_set(lane).into()));
    let (mut assigned, mut first, mut second) = (*a, *a, *b);
    assigned.assign_if(b, masks);
    first.swap_if(&mut second, masks);

    holds(&a.add(b), |lane| x[lane].add(&y[lane]))
        && holds(&a.sub(b), |lane| x[lane].sub(&y[lane]))
        && is_product(a.mul(b), &|lane| x[lane].mul(&y[lane]))
        && is_product(a.square(), &|lane| x[lane].square())
        && is_product(
            Wide::dot(&[*a, *b, *a, *a, *b][..terms], &[*b, *b, *a, *b, *a][..terms]),
            &dot,
        )
        && (0..SIMD_LANES).all(|lane| {
            let (one, other) = if is_set(lane) { (b, a) } else { (a, b) };
            [&assigned, &first, &second].map(|v| integer(v, lane))
                == [one, one, other].map(|v| integer(v, lane))
                && a.is_zero()[lane].bit() == x[lane].is_zero().bit()
        })
}

/// Whether every lane is in range, and [`scaled`] gives the expected value for it.
fn holds<V>(result: &Wide<V>, expected: impl Fn(usize) -> Scalar) -> bool {
    in_range(result)
        && (0..SIMD_LANES).all(|lane| equal(&scaled(&integer(result, lane)), &expected(lane)))
}

/// Whether every limb is below 2^52 and every lane below 2p, as the kernels need of their inputs.
fn in_range<V>(vector: &Wide<V>) -> bool {
    (0..SIMD_LANES).map(|lane| integer(vector, lane)).all(|limbs| {
        limbs.iter().all(|&limb| limb <= LIMB_MASK)
            && limbs.iter().rev().lt(near(2, 0).iter().rev())
    })
}

fn integer<V>(vector: &Wide<V>, lane: usize) -> Integer {
    from_fn(|limb| vector.0[limb][lane])
}

/// 2^520, the vectors' Montgomery factor, over 2^512, the scalars'.
const SCALE: u64 = 1 << 8;

/// [`SCALE`] times the element that a lane stands for.
fn scaled(limbs: &Integer) -> Scalar {
    let radix = small(1 << LIMB_BITS);
    limbs.iter().rev().fold(Scalar::ZERO, |sum, &limb| {
        sum.mul(&radix).add(&Scalar::new(Limbs::from_words([limb, 0, 0, 0, 0, 0, 0, 0])))
    })
}

fn small(value: u64) -> Scalar {
    Scalar::from_bytes(&Limbs::from_words([value, 0, 0, 0, 0, 0, 0, 0]).to_bytes()).0
}

fn equal(a: &Scalar, b: &Scalar) -> bool {
    a.sub(b).is_zero().bit() == 1
}
