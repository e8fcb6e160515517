//! The commands for Diffie-Hellman and groups, which firmware has only with its `dh` feature.

use velu_asm::special::{self, Fields, Residue, words_from_bytes, words_to_bytes};
use velu_core::dh::any::{EphemeralSecret, PublicKey, StaticSecret};
use velu_core::group::Position;
use velu_core::internal::chs::Chain;
use velu_core::internal::dh::scheme_from_code;
use velu_core::internal::group::{read_position, write_position};
use velu_core::internal::{Compose, wrong_length};
use velu_core::wire::Reader;
use velu_core::{Context, Error, Outbox};

use crate::Kind;

/// A scheme's code, which firmware without the schemes can read too, and a public key.
type Peer<'a> = (u8, &'a [u8]);

/// A device's part in a key agreement, or a test of the arithmetic beneath one.
#[derive(Clone, Copy)]
pub enum Agreement<'a> {
    /// Makes an ephemeral secret. Answers with the shared secret's fingerprint and the public key.
    Exchange(Peer<'a>),
    /// Answers with the secret that a seed shares with the peer.
    Derive(&'a [u8; 32], Peer<'a>),
    /// Joins a group, and answers with the fingerprint.
    Group(Position),
    /// Multiplies a point of the CHS curve by a pair of scalars. Answers with its x, or with
    /// nothing at infinity.
    Chs(Chain, &'a [u8; 32], &'a [u8; 32]),
    /// One operation on two operands of a special field, to test a board's assembly.
    Field(SpecialField, SpecialOp, &'a [u8]),
}

/// A field other than CSIDH-512's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialField {
    /// X25519's, modulo 2^255 − 19.
    P25519,
    /// The CHS curve's: the quadratic extension of 2^127 − 1.
    P127,
    /// SIDH's prime field.
    P747,
}

/// An operation of a [`SpecialField`], on operands a and b.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialOp {
    /// a + b.
    Add,
    /// a − b.
    Sub,
    /// a · b.
    Mul,
    /// a², ignoring b.
    Square,
    /// 1 / a, ignoring b.
    Invert,
    /// a · 1 + b · 1, by the sum that takes only products.
    AddProducts,
    /// a · 1 − b · 1, by the difference that takes only products.
    SubProducts,
}

impl SpecialField {
    /// Every field, in the order of their codes.
    pub const ALL: [Self; 3] = [Self::P25519, Self::P127, Self::P747];
}

impl SpecialOp {
    /// Every operation, in the order of their codes.
    pub const ALL: [Self; 7] = [
        Self::Add,
        Self::Sub,
        Self::Mul,
        Self::Square,
        Self::Invert,
        Self::AddProducts,
        Self::SubProducts,
    ];
}

impl<'a> Agreement<'a> {
    pub(crate) fn write(&self, portable: bool, outbox: &mut Outbox) {
        let portable = portable.into();
        match *self {
            Self::Exchange((scheme, key)) => _ = outbox.put(&[0x20, portable, scheme]).put(key),
            Self::Derive(seed, (scheme, key)) => {
                outbox.put(&[0x21, portable]).put(seed).put(&[scheme]).put(key);
            }
            Self::Group(position) => write_position(&position, outbox.put(&[0x22, portable])),
            Self::Chs(chain, pair, x) => {
                outbox.put(&[0x23, portable, chain as u8]).put(pair).put(x);
            }
            Self::Field(field, op, operands) => {
                outbox.put(&[0x24, portable, field as u8, op as u8]).put(operands);
            }
        }
    }

    pub(crate) fn read(code: u8, mut reader: Reader<'a>) -> Result<Self, Error> {
        const UNKNOWN: Error = Error::Unsupported("command");
        fn one_of<T: Copy>(all: &[T], reader: &mut Reader) -> Result<T, Error> {
            all.get(usize::from(reader.u8()?)).copied().ok_or(UNKNOWN)
        }
        Ok(match code {
            0x20 => Self::Exchange((reader.u8()?, reader.rest())),
            0x21 => Self::Derive(reader.array()?, (reader.u8()?, reader.rest())),
            0x22 => Self::Group(read_position(reader)?),
            0x23 => Self::Chs(one_of(&Chain::ALL, &mut reader)?, reader.array()?, reader.last()?),
            0x24 => Self::Field(
                one_of(&SpecialField::ALL, &mut reader)?,
                one_of(&SpecialOp::ALL, &mut reader)?,
                reader.rest(),
            ),
            _ => return Err(UNKNOWN),
        })
    }

    /// Computes the result, and starts an answer with it. Joining a group needs a link, and is left
    /// to the caller.
    #[inline(never)]
    pub fn answer(&self, outbox: &mut Outbox, cx: &mut Context) -> Result<(), Error> {
        let read = |(scheme, key): Peer| PublicKey::new(scheme_from_code(scheme)?, key);
        let answer = outbox.start(Kind::Answer);
        match *self {
            Self::Exchange(peer) => {
                let peer = read(peer)?;
                let secret = EphemeralSecret::random(peer.scheme(), cx);
                let public = secret.public_key().clone();
                answer.put(&secret.agree(&peer, cx)?.fingerprint()).put(public.as_bytes());
            }
            Self::Derive(seed, peer) => {
                let peer = read(peer)?;
                let secret = StaticSecret::from_seed(peer.scheme(), (*seed).into(), cx);
                answer.put(secret.agree(&peer, cx)?.expose());
            }
            Self::Group(_) => return Err(Error::OutOfTurn),
            Self::Chs(chain, pair, x) => {
                if let Some(product) = chain.multiply(&(*pair).into(), x)? {
                    answer.put(product.expose());
                }
            }
            Self::Field(field, op, operands) => {
                special::run(Operation(field, op, operands, answer))?
            }
        }
        Ok(())
    }
}

struct Operation<'a>(SpecialField, SpecialOp, &'a [u8], &'a mut Outbox);

impl special::Job for Operation<'_> {
    type Output = Result<(), Error>;

    fn run<B: Fields>(self) -> Self::Output {
        match self.0 {
            SpecialField::P25519 => self.on::<B::P25519, _>(),
            SpecialField::P127 => self.on::<B::P127, _>(),
            SpecialField::P747 => self.on::<B::P747, _>(),
        }
    }
}

impl Operation<'_> {
    #[inline(never)]
    fn on<F: Residue<N>, const N: usize>(self) -> Result<(), Error> {
        let Self(_, op, operands, answer) = self;
        if operands.len() != 16 * N {
            return Err(wrong_length(Kind::Command));
        }
        let [a, b] = [0, 8 * N].map(|start| F::from_words(words_from_bytes(&operands[start..])));
        let result = match op {
            SpecialOp::Add => a.add(&b),
            SpecialOp::Sub => a.sub(&b),
            SpecialOp::Mul => a.mul(&b),
            SpecialOp::Square => a.square(),
            SpecialOp::Invert => a.invert(),
            SpecialOp::AddProducts => a.mul(&F::ONE).add_product(&b.mul(&F::ONE)),
            SpecialOp::SubProducts => a.mul(&F::ONE).sub_product(&b.mul(&F::ONE)),
        };
        let mut bytes = [[0; 8]; N];
        words_to_bytes(&result.to_words(), bytes.as_flattened_mut());
        answer.put(bytes.as_flattened());
        Ok(())
    }
}
