//! Elements of the class group, which is cyclic, as powers of the ideal above 3.

use core::ops::{AddAssign, SubAssign};

use crypto_bigint::{NonZero, U64, U320};
use velu_asm::ct::{Mask, Public};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::tables::{ELEMENT_PLAN, LOGARITHMS, ORDER};
use super::{Action, Curve, Exponents, SecretKey, reduction};
use crate::{Context, Secret};

const MODULUS: NonZero<U320> = NonZero::<U320>::new_unwrap(ORDER);

/// Any element of the class group: an integer modulo the class number.
#[derive(Clone, ZeroizeOnDrop)]
pub struct Element(U320);

impl Element {
    /// The length of an encoding, which is little-endian. The class number has 258 bits.
    pub const BYTES: usize = 33;

    /// The element that moves no curve.
    pub const ZERO: Self = Self(U320::ZERO);

    /// A uniform element, to within 2^-250.
    pub fn random(cx: &mut Context) -> Self {
        Self::from_bytes(cx.secret::<64>().expose())
    }

    /// A little-endian integer of any length, modulo the class number.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        // Horner's rule, from the top 40 bytes down. A residue has 33 bytes, so each later step can
        // shift in seven.
        let (low, top) = bytes.split_at(bytes.len().saturating_sub(U320::BYTES));
        let widen = |bytes: &[u8]| {
            let mut padded = Secret::<{ U320::BYTES }>::zero();
            padded.expose_mut()[..bytes.len()].copy_from_slice(bytes);
            U320::from_le_slice(padded.expose())
        };
        let shift_in = |value: U320, chunk: &[u8]| {
            (value.shl(8 * chunk.len() as u32) | widen(chunk)).rem(&MODULUS)
        };
        Self(low.rchunks(7).fold(widen(top).rem(&MODULUS), shift_in))
    }

    /// The element that these exponents stand for.
    pub fn from_exponents<T: Copy + Into<i32>>(exponents: &Exponents<T>) -> Self {
        // Shifting every exponent by 2^31 makes it unsigned; the sums stay below 2^297.
        let (mut sum, mut shift) = (U320::ZERO, U320::ZERO);
        for (&exponent, logarithm) in exponents.iter().zip(&LOGARITHMS) {
            let shifted = U64::from_u32(exponent.into() as u32 ^ 1 << 31);
            sum = sum.wrapping_add(&logarithm.wrapping_mul(&shifted));
            shift = shift.wrapping_add(logarithm);
        }
        Self(sum.wrapping_add(&ORDER.shl(38)).wrapping_sub(&shift.shl(31)).rem(&MODULUS))
    }

    /// The encoding, which is below the class number.
    pub fn to_bytes(&self) -> Secret<{ Self::BYTES }> {
        let mut bytes = Secret::zero();
        bytes.expose_mut().copy_from_slice(&self.0.to_le_bytes()[..Self::BYTES]);
        bytes
    }

    /// The shortest exponents that the reduction finds, for attacking test data.
    #[cfg(all(test, feature = "server"))]
    pub(crate) fn shortest_exponents_vartime(&self) -> Exponents<i8> {
        let norm =
            |exponents: &Exponents<i8>| exponents.iter().map(|&e| i32::from(e).pow(2)).sum::<i32>();
        let mut shortest = [i8::MAX; _];
        reduction::each_candidate(&self.0, |candidate| {
            shortest = core::cmp::min_by_key(shortest, *candidate, norm)
        });
        shortest
    }

    pub(super) fn reduce(&self, cx: &mut Context) -> (Zeroizing<Exponents<i8>>, Mask) {
        reduction::reduce(&ELEMENT_PLAN, &self.0, cx)
    }

    /// Acts in constant time, and tells whether the reduction found exponents that fit. If not,
    /// which happens to a uniform element less than once in 2^30, the curve is returned unmoved
    /// after the same work.
    pub(crate) fn try_act(&self, curve: &Curve, cx: &mut Context) -> (Curve, Mask) {
        self.begin_action(curve).finish(cx)
    }

    /// The same, to be done in slices.
    #[inline(never)]
    pub(crate) fn begin_action(&self, curve: &Curve) -> Action {
        Action::after(reduction::Reduction::new(&self.0), &ELEMENT_PLAN, curve)
    }

    /// The curve that this element takes `curve` to.
    ///
    /// The time shows one thing: whether the reduction missed and was tried again, as it does for
    /// a uniform element less than once in 2^30. Do not use it on an element that a peer chose.
    pub fn act_vartime(&self, curve: &Curve, cx: &mut Context) -> Curve {
        let (mut rest, mut curve) = (self.clone(), curve.clone());
        loop {
            let (result, found) = rest.try_act(&curve, cx);
            if found.reveal(Public::ReductionMiss) {
                return result;
            }
            let detour = SecretKey::random(cx);
            curve = detour.act(&curve, cx);
            rest -= &Self::from(&detour);
        }
    }
}

impl From<&SecretKey> for Element {
    fn from(key: &SecretKey) -> Self {
        Self::from_exponents(key.exponents())
    }
}

impl AddAssign<&Self> for Element {
    fn add_assign(&mut self, other: &Self) {
        self.0 = self.0.add_mod(&other.0, &MODULUS);
    }
}

impl SubAssign<&Self> for Element {
    fn sub_assign(&mut self, other: &Self) {
        self.0 = self.0.sub_mod(&other.0, &MODULUS);
    }
}
