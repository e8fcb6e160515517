//! Curves as highctidh and CIRCL hold them: the coefficient times 2^bits, which is its Montgomery form.
//!
//! A curve's length says its size.

use velu_asm::ct::Public;
use velu_asm::{Array, Field, Job, P512, P1024, P2048, Prime};
use velu_core::large::{self, Csidh1024, Csidh2048};
use velu_core::{Error, KeyFault, csidh};
use zeroize::Zeroizing;

/// Multiplies by 2^bits, or divides by it.
#[derive(Clone, Copy)]
struct Scale<'a> {
    curve: &'a [u8],
    up: bool,
}

impl<P: Prime> Job<P> for Scale<'_> {
    type Output = Option<Zeroizing<Vec<u8>>>;

    fn run<F: Field<Bytes = P::Bytes>>(self) -> Self::Output {
        // (p − 1) / 2 is −1/2, whose even powers are those of 1/2.
        let even = F::ZERO.sub(&F::ONE).to_bytes();
        let byte = |i: usize| even.as_ref().get(i).copied().unwrap_or(0);
        let half = F::from_bytes(&Array::from_fn(|i| byte(i) >> 1 | byte(i + 1) << 7)).0;
        let base = if self.up { F::ONE.add(&F::ONE) } else { half };
        let factor = (0..(8 * P::Bytes::LEN).ilog2()).fold(base, |power, _| power.square());
        let (value, is_canonical) = F::from_bytes(Array::from_slice(self.curve)?);
        let scaled = Zeroizing::new(value.mul(&factor).to_bytes().as_ref().to_vec());
        is_canonical.reveal(Public::Wire).then_some(scaled)
    }
}

impl Scale<'_> {
    fn apply(self) -> Option<Zeroizing<Vec<u8>>> {
        match 8 * self.curve.len() {
            1024 => P1024::run(self),
            2048 => P2048::run(self),
            _ => P512::run(self),
        }
    }
}

/// Their form of a curve, in constant time. `None` if it has no size's length, or is not below p.
pub fn encode(curve: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    Scale { curve, up: true }.apply()
}

/// The reverse.
pub fn decode(theirs: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    Scale { curve: theirs, up: false }.apply()
}

/// Checks a curve in Velu's form.
pub fn validate(curve: &[u8]) -> Result<(), Error> {
    match 8 * curve.len() {
        1024 => large::Curve::<Csidh1024>::validate(curve).map(drop),
        2048 => large::Curve::<Csidh2048>::validate(curve).map(drop),
        _ => Ok(csidh::Curve::validate(curve.try_into().or(Err(KeyFault::Length))?).map(drop)?),
    }
}

/// Whether what should be one of Velu's curves is one of theirs instead.
pub fn is_theirs(bytes: &[u8]) -> bool {
    decode(bytes).is_some_and(|curve| validate(&curve).is_ok()) && validate(bytes).is_err()
}
