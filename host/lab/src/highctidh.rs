//! Curves as highctidh and CIRCL hold them: the coefficient times 2^512, which is its Montgomery form.

use velu_asm::{Field, p512};
use velu_core::csidh::Curve;

/// A curve in either form.
pub type Bytes = [u8; Curve::BYTES];

/// Multiplies by the 512th power of a number.
struct Scale<'a>(&'a Bytes, Bytes);

impl p512::Job for Scale<'_> {
    type Output = Option<Bytes>;

    fn run<F: Field<Bytes = Bytes>>(self) -> Option<Bytes> {
        let factor = (0..9).fold(F::from_bytes(&self.1).0, |power, _| power.square());
        let (value, is_canonical) = F::from_bytes(self.0);
        let scaled = value.mul(&factor).to_bytes();
        is_canonical.reveal(velu_asm::ct::Public::Wire).then_some(scaled)
    }
}

/// (p − 1) / 2, which is −1/2. Its even powers are those of 1/2.
struct Half;

impl p512::Job for Half {
    type Output = Bytes;

    fn run<F: Field<Bytes = Bytes>>(self) -> Bytes {
        let even = F::ZERO.sub(&F::ONE).to_bytes();
        std::array::from_fn(|i| even[i] >> 1 | even.get(i + 1).map_or(0, |next| next << 7))
    }
}

/// Their form of a curve, in constant time. `None` if its coefficient is not below p.
pub fn encode(curve: &Bytes) -> Option<Bytes> {
    p512::run(Scale(curve, std::array::from_fn(|i| if i == 0 { 2 } else { 0 })))
}

/// The reverse.
pub fn decode(theirs: &Bytes) -> Option<Bytes> {
    p512::run(Scale(theirs, p512::run(Half)))
}

/// Whether what should be one of Velu's curves is one of theirs instead.
pub fn is_theirs(bytes: &Bytes) -> bool {
    Curve::validate(bytes).is_err() && decode(bytes).is_some_and(|a| Curve::validate(&a).is_ok())
}
