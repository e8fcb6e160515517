//! Known-answer queries, which a host and a device answer with the same code.

use velu_asm::ct::{Mask, Public};
use velu_asm::{Backend, P512, Prime};
use velu_core::csidh::{Curve, Element, PRIME_COUNT, SecretKey};
use velu_core::internal::x25519::x25519;
use velu_core::internal::{Compose, prf};
use velu_core::prf::{Input, Key, Length};
use velu_core::wire::Reader;
use velu_core::{Context, Error, Outbox, Secret};

use crate::field::Arithmetic;
use crate::input::{read_input, write_input};
use crate::{FieldOp, Kind};

type Seed = [u8; 32];
type CurveBytes = [u8; Curve::BYTES];

/// A computation whose result a test can check, or whose cost a benchmark can measure.
#[derive(Clone)]
pub enum Query<'a> {
    /// One byte: whether the curve is valid.
    Validate(&'a CurveBytes),
    /// The exponents of a seed's key.
    Key(&'a Seed),
    /// The action of a seed's key on a curve.
    Dh(&'a Seed, &'a CurveBytes),
    /// The action of a little-endian power of the ideal above 3.
    ActByElement(&'a CurveBytes, &'a [u8]),
    /// The action of exponents, each a little-endian `i32`.
    ActByExponents(&'a CurveBytes, &'a [u8; 4 * PRIME_COUNT]),
    /// The exponents of one of a PRF key's parts.
    PrfKey(&'a Seed, Length, u16),
    /// The PRF's curve, for a key's seed and an input.
    Prf(&'a Seed, Input),
    /// A scalar times a point.
    X25519(&'a [u8; 32], &'a [u8; 32]),
    /// One operation of CSIDH-512's field on pairs of operands, to test a board's assembly.
    /// It is done as many times as the number says, so that it can be measured.
    Field(FieldOp, u16, &'a [u8]),
}

impl<'a> Query<'a> {
    pub(crate) fn write(&self, outbox: &mut Outbox) {
        match self {
            Self::Validate(curve) => outbox.put(&[1]).put(*curve),
            Self::Key(seed) => outbox.put(&[2]).put(*seed),
            Self::Dh(seed, curve) => outbox.put(&[3]).put(*seed).put(*curve),
            Self::ActByElement(curve, element) => outbox.put(&[4]).put(*curve).put(element),
            Self::ActByExponents(curve, exponents) => outbox.put(&[5]).put(*curve).put(*exponents),
            Self::PrfKey(seed, length, index) => {
                outbox.put(&[6]).put(*seed).put_u16(length.bits()).put(&index.to_le_bytes())
            }
            Self::Prf(seed, input) => write_input(outbox.put(&[7]).put(*seed), input),
            Self::X25519(scalar, u) => outbox.put(&[8]).put(*scalar).put(*u),
            Self::Field(op, times, operands) => {
                outbox.put(&[9, *op as u8]).put(&times.to_le_bytes()).put(operands)
            }
        };
    }

    pub(crate) fn read(mut reader: Reader<'a>) -> Result<Self, Error> {
        let unknown = Error::Unsupported("query");
        Ok(match reader.u8()? {
            1 => Self::Validate(reader.last()?),
            2 => Self::Key(reader.last()?),
            3 => Self::Dh(reader.array()?, reader.last()?),
            4 => Self::ActByElement(reader.array()?, reader.rest()),
            5 => Self::ActByExponents(reader.array()?, reader.last()?),
            6 => Self::PrfKey(
                reader.array()?,
                Length::new(reader.u16()?)?,
                u16::from_le_bytes(*reader.last()?),
            ),
            7 => Self::Prf(reader.array()?, read_input(reader)?),
            8 => Self::X25519(reader.array()?, reader.last()?),
            9 => Self::Field(
                *FieldOp::ALL.get(usize::from(reader.u8()?)).ok_or(unknown)?,
                u16::from_le_bytes(*reader.array()?),
                reader.rest(),
            ),
            _ => return Err(unknown),
        })
    }

    /// Chooses the back end for everything that follows, in the whole program.
    pub fn select_backend(portable: bool) -> Result<(), Error> {
        // Where there is no assembly, asking for it leaves the twin in use.
        let honoured =
            velu_asm::select(if portable { Backend::Portable } else { Backend::Assembly });
        (honoured || !portable).then_some(()).ok_or(Error::Unsupported("portable back end"))
    }

    /// Computes the result, and starts an answer with it.
    #[inline(never)]
    pub fn answer(&self, outbox: &mut Outbox, cx: &mut Context) -> Result<(), Error> {
        let exponents = |key: SecretKey| key.exponents().map(|exponent| exponent as u8);
        let secret = |bytes: &[u8; 32]| Secret::from(*bytes);
        let answer = outbox.start(Kind::Answer);
        match *self {
            Self::Validate(curve) => answer.put(&[Curve::validate(curve).is_ok().into()]),
            Self::Key(seed) => answer.put(&exponents(SecretKey::from_seed(&secret(seed)))),
            Self::Dh(seed, curve) => answer.put(
                SecretKey::from_seed(&secret(seed)).act(&Curve::validate(curve)?, cx).as_bytes(),
            ),
            Self::ActByElement(curve, element) => answer.put(
                Element::from_bytes(element).act_vartime(&Curve::validate(curve)?, cx).as_bytes(),
            ),
            Self::ActByExponents(curve, bytes) => {
                let element = Element::from_exponents(&core::array::from_fn(|i| {
                    i32::from_le_bytes(bytes.as_chunks().0[i])
                }));
                answer.put(element.act_vartime(&Curve::validate(curve)?, cx).as_bytes())
            }
            Self::PrfKey(seed, length, index) => {
                answer.put(&exponents(prf::part(&Key::new(secret(seed), length), index)))
            }
            Self::Prf(seed, ref input) => answer.put(
                Key::new(secret(seed), input.length())
                    .evaluate_vartime(input, cx)?
                    .curve()
                    .as_bytes(),
            ),
            Self::X25519(scalar, u) => {
                let shared = x25519(&secret(scalar), u);
                if Mask::equal_bytes(shared.expose(), &[0; 32]).reveal(Public::Wire) {
                    return Err(Error::SmallOrder);
                }
                answer.put(shared.expose())
            }
            Self::Field(op, times, operands) => {
                answer.put(&P512::run(Arithmetic(op, times, operands))?)
            }
        };
        Ok(())
    }
}
