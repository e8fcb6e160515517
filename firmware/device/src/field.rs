//! One operation of a CSIDH field, to test and measure a back end.

use velu_asm::ct::Public;
use velu_asm::{Array, Field, Job, MAX_TERMS, Prime};
use velu_core::Error;
use velu_core::internal::wrong_length;

use crate::Kind;

/// An operation of a CSIDH field, on a pair of operands a and b.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldOp {
    /// a + b.
    Add,
    /// a − b.
    Sub,
    /// a · b.
    Mul,
    /// a · b, in place.
    MulAssign,
    /// a², ignoring b.
    Square,
    /// The sum of a · b over all the pairs.
    Dot,
}

impl FieldOp {
    /// Every operation, in the order of their codes.
    pub const ALL: [Self; 6] =
        [Self::Add, Self::Sub, Self::Mul, Self::MulAssign, Self::Square, Self::Dot];
}

/// An operation, how many times to do it, and its pairs of operands.
pub(crate) struct Arithmetic<'a>(pub FieldOp, pub u16, pub &'a [u8]);

impl<P: Prime> Job<P> for Arithmetic<'_> {
    type Output = Result<P::Bytes, Error>;

    // Never inlined, so that its operands take no stack during the other queries.
    #[inline(never)]
    fn run<F: Field<Bytes = P::Bytes>>(self) -> Self::Output {
        let Self(op, times, operands) = self;
        let (length, terms) = (P::Bytes::LEN, operands.len() / (2 * P::Bytes::LEN));
        if operands.len() != 2 * terms * length || !(1..=P::MAX_TERMS).contains(&terms) {
            return Err(wrong_length(Kind::Command));
        }
        let side = |side: usize| -> [F; MAX_TERMS] {
            core::array::from_fn(|i| {
                let bytes = operands.chunks(length).nth(2 * i + side).and_then(Array::from_slice);
                bytes.map_or(F::ZERO, |bytes| F::from_bytes(bytes).0)
            })
        };
        let (a, b) = (side(0), side(1));
        let mut result = a[0];
        for _ in 0..times {
            let [a, b] = core::hint::black_box([&a, &b]);
            match op {
                FieldOp::Add => result = a[0].add(&b[0]),
                FieldOp::Sub => result = a[0].sub(&b[0]),
                FieldOp::Mul => result = a[0].mul(&b[0]),
                FieldOp::MulAssign => result.mul_assign(&b[0]),
                FieldOp::Square => result = a[0].square(),
                FieldOp::Dot => result = F::dot(&a[..terms], &b[..terms]),
            }
            core::hint::black_box(&result);
        }
        // Encoding would reduce a result that the routine left too large; a difference does not.
        let bytes = result.to_bytes();
        let reduced = result.sub(&F::from_bytes(&bytes).0).is_zero().reveal(Public::Wire);
        Ok(if reduced { bytes } else { Array::splat(0xff) })
    }
}
