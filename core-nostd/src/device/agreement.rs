//! The commands for Diffie-Hellman and groups, which firmware has only with its `dh` feature.

use velu_asm::special::{self, Fields, Residue, words_from_bytes, words_to_bytes};

use crate::chs::Chain;
use crate::dh::{EphemeralSecret, PublicKey, Scheme, StaticSecret};
use crate::group::Position;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox};

/// A scheme's code, which firmware without the schemes can read too, and a public key.
type Peer<'a> = (u8, &'a [u8]);

#[derive(Clone, Copy)]
pub enum Agreement<'a> {
    /// Makes an ephemeral secret. Answers with the shared secret's fingerprint and the public key.
    Exchange(Peer<'a>),
    /// Answers with the secret that a seed shares with the peer.
    Derive(&'a [u8; 32], Peer<'a>),
    /// Joins a group, and answers with the fingerprint.
    Group(Position),
    /// Multiplies an x by a pair. Answers with the x, or with nothing at infinity.
    Chs(Chain, &'a [u8; 32], &'a [u8; 32]),
    /// One operation on two operands of a special field, to test a board's assembly.
    Field(SpecialField, SpecialOp, &'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialField {
    P25519,
    P127,
    P747,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialOp {
    Add,
    Sub,
    Mul,
    /// Of the first operand.
    Square,
    /// Of the first operand.
    Invert,
    /// Of the operands times one.
    AddProducts,
    /// Of the operands times one.
    SubProducts,
}

impl SpecialField {
    pub const ALL: [Self; 3] = [Self::P25519, Self::P127, Self::P747];
}

impl SpecialOp {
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
    pub(super) fn write(&self, portable: bool, outbox: &mut Outbox) {
        let portable = portable.into();
        match *self {
            Self::Exchange((scheme, key)) => _ = outbox.put(&[0x20, portable, scheme]).put(key),
            Self::Derive(seed, (scheme, key)) => {
                outbox.put(&[0x21, portable]).put(seed).put(&[scheme]).put(key);
            }
            Self::Group(position) => position.write(outbox.put(&[0x22, portable])),
            Self::Chs(chain, pair, x) => {
                outbox.put(&[0x23, portable, chain as u8]).put(pair).put(x);
            }
            Self::Field(field, op, operands) => {
                outbox.put(&[0x24, portable, field as u8, op as u8]).put(operands);
            }
        }
    }

    pub(super) fn read(code: u8, mut reader: Reader<'a>) -> Result<Self, Error> {
        const UNKNOWN: Error = Error::Unsupported("command");
        fn one_of<T: Copy>(all: &[T], reader: &mut Reader) -> Result<T, Error> {
            all.get(usize::from(reader.u8()?)).copied().ok_or(UNKNOWN)
        }
        Ok(match code {
            0x20 => Self::Exchange((reader.u8()?, reader.rest())),
            0x21 => Self::Derive(reader.array()?, (reader.u8()?, reader.rest())),
            0x22 => Self::Group(Position::read(reader)?),
            0x23 => Self::Chs(one_of(&Chain::ALL, &mut reader)?, reader.array()?, reader.last()?),
            0x24 => Self::Field(
                one_of(&SpecialField::ALL, &mut reader)?,
                one_of(&SpecialOp::ALL, &mut reader)?,
                reader.rest(),
            ),
            _ => return Err(UNKNOWN),
        })
    }

    /// Starts an answer with the result. A group's needs a link, and is left to the caller.
    #[inline(never)]
    pub fn answer(&self, outbox: &mut Outbox, cx: &mut Context) -> Result<(), Error> {
        let read = |(scheme, key): Peer| PublicKey::new(Scheme::from_code(scheme)?, key);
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
            return Err(Error::Length(Kind::Command));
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
