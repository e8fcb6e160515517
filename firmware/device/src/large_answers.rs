//! The answers to tasks at a larger size, which a host and a device give with the same code.

use velu_asm::Prime;
use velu_core::internal::{Compose, large, wrong_length};
use velu_core::large::{self as sizes, Curve, SecretKey, prf};
use velu_core::{Context, Error, Outbox};

use crate::field::Arithmetic;
use crate::{Kind, Size, Task};

impl Task<'_> {
    /// Computes the result, and starts an answer with it. OPUS and groups need a link, and are left
    /// to the caller.
    pub fn answer(&self, size: Size, outbox: &mut Outbox, cx: &mut Context) -> Result<(), Error> {
        match size {
            #[cfg(feature = "csidh-1024")]
            Size::Bits1024 => self.answer_at::<sizes::Csidh1024, velu_asm::P1024>(outbox, cx),
            #[cfg(feature = "csidh-2048")]
            Size::Bits2048 => self.answer_at::<sizes::Csidh2048, velu_asm::P2048>(outbox, cx),
            #[allow(unreachable_patterns, reason = "a build may have both sizes")]
            _ => Err(size.unsupported()),
        }
    }

    #[inline(never)]
    fn answer_at<S: sizes::Size, P: Prime>(
        &self,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        let answer = outbox.start(Kind::Answer);
        let key = |seed: &[u8; 32]| SecretKey::<S>::from_seed(&(*seed).into());
        let put_exponents = |key: SecretKey<S>, answer: &mut Outbox| {
            key.exponents().iter().for_each(|&exponent| _ = answer.put(&[exponent as u8]));
        };
        match *self {
            Self::Validate(curve) => match apart(|| Curve::<S>::validate(curve).map(drop)) {
                Ok(()) => _ = answer.put(&[1]),
                Err(Error::Curve(_)) => _ = answer.put(&[0]),
                Err(error) => return Err(error),
            },
            Self::Key(seed) => put_exponents(key(seed), answer),
            Self::Dh(seed, curve) => apart(|| {
                let curve = apart(|| Curve::validate(curve));
                curve.map(|curve| _ = answer.put(key(seed).act(&curve, cx).as_bytes()))
            })?,
            Self::ActByExponents(_, exponents) if exponents.len() != S::PRIME_COUNT => {
                return Err(wrong_length(Kind::Command));
            }
            Self::ActByExponents(curve, exponents) => apart(|| {
                let exponent = |i| exponents[i] as i8;
                let curve = Curve::<S>::validate(curve);
                curve.map(|curve| {
                    _ = answer.put(large::act_vartime(&curve, exponent, cx).as_bytes())
                })
            })?,
            Self::PrfKey(seed, length, index) => {
                put_exponents(large::part(&prf::Key::new((*seed).into(), length), index), answer);
            }
            Self::Prf(seed, ref input) => apart(|| {
                let key = prf::Key::<S>::new((*seed).into(), input.length());
                key.evaluate(input, cx).map(|value| _ = answer.put(value.curve().as_bytes()))
            })?,
            Self::Field(op, times, operands) => {
                answer.put(P::run(Arithmetic(op, times, operands))?.as_ref());
            }
            Self::Opus(..) | Self::Group(_) => return Err(Error::OutOfTurn),
        }
        Ok(())
    }
}

/// Runs in a frame of its own, so that one task's curves take no stack from another's action.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}
