//! The commands at CSIDH-1024 and CSIDH-2048. Firmware reads them all, and carries out those of the
//! sizes whose features it has.

use velu_core::group::Position;
use velu_core::internal::Compose;
use velu_core::internal::group::{read_position, write_position};
use velu_core::internal::oprf::{evaluator_code, evaluator_from_code};
use velu_core::oprf::{Evaluator, Window};
use velu_core::prf::{Input, Length};
use velu_core::wire::Reader;
use velu_core::{Error, Outbox};

use crate::FieldOp;
use crate::input::{read_input, write_input};

/// A larger prime. Its code is its length in units of 512 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// CSIDH-1024.
    Bits1024 = 2,
    /// CSIDH-2048.
    Bits2048 = 4,
}

impl Size {
    /// Both sizes.
    pub const ALL: [Self; 2] = [Self::Bits1024, Self::Bits2048];

    /// 1024 or 2048.
    pub const fn bits(self) -> usize {
        512 * self as usize
    }

    /// The size with this many bits, if there is one.
    pub fn from_bits(bits: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|size| size.bits() == bits)
    }

    /// The error of firmware that lacks its feature.
    pub fn unsupported(self) -> Error {
        Error::Unsupported(match self {
            Self::Bits1024 => "`csidh-1024` feature",
            Self::Bits2048 => "`csidh-2048` feature",
        })
    }
}

/// Work at a larger size. Each of the first seven is like the [`Query`](crate::Query) of its name.
#[derive(Clone)]
pub enum Task<'a> {
    /// One byte: whether the curve is valid.
    Validate(&'a [u8]),
    /// The exponents of a seed's key.
    Key(&'a [u8; 32]),
    /// The action of a seed's key on a curve.
    Dh(&'a [u8; 32], &'a [u8]),
    /// The action on a curve of public exponents, each an `i8`.
    ActByExponents(&'a [u8], &'a [u8]),
    /// The exponents of one of a PRF key's parts.
    PrfKey(&'a [u8; 32], Length, u16),
    /// The PRF's curve, for a key's seed and an input.
    Prf(&'a [u8; 32], Input),
    /// One operation of the field, several times over.
    Field(FieldOp, u16, &'a [u8]),
    /// Runs OPUS's client, and answers with the curve.
    Opus(Window, Input),
    /// Joins a group, and answers with the fingerprint.
    Group(Position),
}

impl<'a> Task<'a> {
    /// The most actions, or work as long, that a device does between two messages.
    pub fn longest_silence(&self) -> usize {
        match self {
            Self::ActByExponents(_, exponents) => {
                1 + exponents.iter().map(|&e| usize::from((e as i8).unsigned_abs())).sum::<usize>()
                    / 8
            }
            Self::Prf(_, input) => input.length().bits() + 1,
            Self::Opus(window, input) => input.length().bits() / window.bits() + 2,
            _ => 1,
        }
    }

    pub(crate) fn write(&self, outbox: &mut Outbox) {
        match self {
            Self::Validate(curve) => _ = outbox.put(&[1]).put(curve),
            Self::Key(seed) => _ = outbox.put(&[2]).put(*seed),
            Self::Dh(seed, curve) => _ = outbox.put(&[3]).put(*seed).put(curve),
            Self::ActByExponents(curve, exponents) => {
                outbox.put(&[5]).put_u16(curve.len()).put(curve).put(exponents);
            }
            Self::PrfKey(seed, length, index) => {
                outbox.put(&[6]).put(*seed).put_u16(length.bits()).put(&index.to_le_bytes());
            }
            Self::Prf(seed, input) => _ = write_input(outbox.put(&[7]).put(*seed), input),
            Self::Field(op, times, operands) => {
                outbox.put(&[9, *op as u8]).put(&times.to_le_bytes()).put(operands);
            }
            Self::Opus(window, input) => {
                write_input(outbox.put(&[10, evaluator_code(Evaluator::Opus(*window))]), input);
            }
            Self::Group(position) => write_position(position, outbox.put(&[11])),
        }
    }

    /// Decodes a size and its task.
    pub(crate) fn read(mut reader: Reader<'a>) -> Result<(Size, Self), Error> {
        let unknown = Error::Unsupported("command");
        let size = Size::from_bits(512 * usize::from(reader.u8()?)).ok_or(unknown)?;
        let task = match reader.u8()? {
            1 => Self::Validate(reader.rest()),
            2 => Self::Key(reader.last()?),
            3 => Self::Dh(reader.array()?, reader.rest()),
            5 => {
                let curve = reader.u16().and_then(|length| reader.bytes(length))?;
                Self::ActByExponents(curve, reader.rest())
            }
            6 => Self::PrfKey(
                reader.array()?,
                Length::new(reader.u16()?)?,
                u16::from_le_bytes(*reader.last()?),
            ),
            7 => Self::Prf(reader.array()?, read_input(reader)?),
            9 => Self::Field(
                *FieldOp::ALL.get(usize::from(reader.u8()?)).ok_or(unknown)?,
                u16::from_le_bytes(*reader.array()?),
                reader.rest(),
            ),
            10 => match evaluator_from_code(reader.u8()?)? {
                Evaluator::Opus(window) => Self::Opus(window, read_input(reader)?),
                _ => return Err(unknown),
            },
            11 => Self::Group(read_position(reader)?),
            _ => return Err(unknown),
        };
        Ok((size, task))
    }
}
