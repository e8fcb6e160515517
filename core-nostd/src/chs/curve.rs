//! The curve y² = x(x² + Ax + 1) over F(p²), and its endomorphism ψ on the x-line.

use velu_asm::ct::{Mask, Public};
use velu_asm::special::{Field127, words_from_bytes, words_to_bytes};

use crate::ladder::FixedCurve;
use crate::montgomery::Point;
use crate::{KeyFault, Secret};

const P: u128 = u128::MAX >> 1;

const A: [u128; 2] = [45_116_554_344_555_875_085_017_627_593_321_485_421, 2_415_910_908];
/// (A + 2) / 4.
const A24: [u128; 2] = [138_885_026_181_490_892_570_019_884_685_243_450_651, 603_977_727];
/// The constant in ψ's x-coordinate, −A / (2 conj(A)).
const C: [u128; 2] = [
    9_774_661_121_040_147_730_899_980_167_584_677_417,
    2_230_066_881_977_319_770_529_028_561_073_840_198,
];
/// The constant in ψ's y-coordinate.
const KAPPA: [u128; 2] = [
    133_369_225_672_408_879_864_747_188_631_427_064_428,
    47_710_906_747_975_390_024_928_767_286_281_893_540,
];

#[inline(always)]
fn element<F: Field127>([re, im]: [u128; 2]) -> F {
    F::from_words([re as u64, (re >> 64) as u64, im as u64, (im >> 64) as u64])
}

pub(super) enum Chs {}

impl<F: Field127> FixedCurve<F> for Chs {
    #[inline(always)]
    fn add_a24_times(value: &F, other: &F) -> F {
        element::<F>(A24).mul(other).add(value)
    }
}

/// Admits a public x that is canonical, and whose point's order is a multiple of N or N'. Those
/// are primes: the curve has 4N points, and its twist 8N'.
pub(super) fn decode<F: Field127>(bytes: &[u8; 32]) -> Result<F, KeyFault> {
    if bytes.as_chunks().0.iter().any(|&part| u128::from_le_bytes(part) >= P) {
        return Err(KeyFault::NotCanonical);
    }
    let x = F::from_words(words_from_bytes(bytes));
    let mut point = Point::from_xz(&x, &F::ONE);
    Chs::clear_cofactor(&mut point);
    if point.z().is_zero().reveal(Public::Wire) { Err(KeyFault::SmallOrder) } else { Ok(x) }
}

/// A point's x, and whether it has none because it is at infinity.
pub(super) fn encode<F: Field127>(point: &Point<F>) -> (Secret<32>, Mask) {
    let mut bytes = Secret::zero();
    words_to_bytes(&point.affine().to_words(), bytes.expose_mut());
    (bytes, point.z().is_zero())
}

/// Where a two-dimensional chain starts: the x of ψP, ψP + P and ψP − P, as fractions with one
/// denominator.
pub(super) struct Basis<F> {
    pub numerators: [F; 3],
    pub denominator: F,
}

impl<F: Field127> Basis<F> {
    /// The basis for a point P that does not have small order.
    ///
    /// With f(x) = x(x² + Ax + 1), ψ takes x to s = c · conj(f(x) / x²). The y-coordinates enter
    /// ψP ± P only through their product, which is a power of f(x) and is the same on the twist:
    ///
    /// x(ψP ± P) = (f(x) + f(s) ∓ 2κ · f(x)^((p + 1) / 2) · conj(1 − 1/x²)) / (x − s)² − A − x − s.
    #[inline(never)]
    pub fn new(x: &F) -> Self {
        let shifted = x.add(&element(A));
        let quadratic = mul(&shifted, x).add(&F::ONE);
        let f = mul(&quadratic, x);
        let root = (0..126).fold(f, |power, _| power.square());

        // With s = S / W, the denominator is W · (xW − S)².
        let (s, w) = (mul(&quadratic.conjugate(), &element(C)), x.conjugate());
        let (ww, gap) = (mul(&w, &w), mul(x, &w).sub(&s));
        let gap = mul(&gap, &gap);
        let f_of_s = mul(&mul(&mul(&w, &element(A)).add(&s), &s).add(&ww), &s);
        let common =
            mul(&mul(&f, &ww), &w).add(&f_of_s).sub(&mul(&mul(&shifted, &w).add(&s), &gap));
        let cross = mul(&mul(&mul(&ww.sub(&F::ONE), &w.add(&w)), &element(KAPPA)), &root);
        Self {
            numerators: [mul(&s, &gap), common.sub(&cross), common.add(&cross)],
            denominator: mul(&w, &gap),
        }
    }
}

/// A product, for code that runs once and so is better small than inlined.
#[inline(never)]
pub(super) fn mul<F: Field127>(a: &F, b: &F) -> F {
    a.mul(b)
}
