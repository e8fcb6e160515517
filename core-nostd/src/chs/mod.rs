//! The curve of Costello, Hisil and Smith, over the quadratic extension of 2^127 − 1.
//!
//! Its endomorphism ψ halves the length of a scalar: a secret is a pair (m, n), and takes x(P) to
//! x(mP + nψP). ψ has one eigenvalue on the curve and another on its twist, and both are secure,
//! so no x needs to be placed on either.
//!
//! An x is its real part and then its imaginary one, and a pair is m and then n. Each of those is
//! 16 little-endian bytes, and the top bits of m and n are ignored.

mod bernstein;
mod curve;
mod euclidean;
#[cfg(test)]
mod tests;

use curve::Chs;
use velu_asm::ct::Public;
use velu_asm::special::{self, Fields};

use crate::ladder::FixedCurve;
use crate::{KeyFault, Secret};

/// The base point, x = 2, which has the prime order N.
pub(crate) const BASE_POINT: [u8; 32] = {
    let mut x = [0; 32];
    x[0] = 2;
    x
};

/// A way to multiply a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    /// Montgomery's ladder, on all 32 bytes as one scalar, without ψ. Constant-time.
    Ladder,
    /// Bernstein's binary chain. Constant-time.
    Bernstein,
    /// Azarderakhsh and Karabina's chain, whose steps look alike but vary in number.
    AkVartime,
    /// Montgomery's PRAC.
    PracVartime,
}

impl Chain {
    /// Every kind of chain.
    pub const ALL: [Self; 4] = [Self::Ladder, Self::Bernstein, Self::AkVartime, Self::PracVartime];

    /// The x of a multiple of a point, or `None` at infinity. It shows whether that is so.
    pub fn multiply(self, pair: &Secret<32>, x: &[u8; 32]) -> Result<Option<Secret<32>>, KeyFault> {
        special::run(Multiplication(self, pair, x))
    }
}

/// The x of 8(mP + nψP), in constant time. It is zero if m + nψ kills the point, which takes the
/// discrete logarithm to arrange and has odds of 2^-250 for a random pair.
pub(crate) fn diffie_hellman(pair: &Secret<32>, x: &[u8; 32]) -> Result<Secret<32>, KeyFault> {
    special::run(DiffieHellman(pair, x))
}

struct DiffieHellman<'a>(&'a Secret<32>, &'a [u8; 32]);

impl special::Job for DiffieHellman<'_> {
    type Output = Result<Secret<32>, KeyFault>;

    fn run<B: Fields>(self) -> Self::Output {
        let mut product = bernstein::chain::<B::P127>(&curve::decode(self.1)?, self.0.expose());
        Chs::clear_cofactor(&mut product);
        Ok(curve::encode(&product).0)
    }
}

struct Multiplication<'a>(Chain, &'a Secret<32>, &'a [u8; 32]);

impl special::Job for Multiplication<'_> {
    type Output = Result<Option<Secret<32>>, KeyFault>;

    fn run<B: Fields>(self) -> Self::Output {
        let (pair, x) = (self.1.expose(), &curve::decode::<B::P127>(self.2)?);
        let (product, infinite) = curve::encode(&match self.0 {
            Chain::Ladder => Chs::ladder(x, pair, 0..256),
            Chain::Bernstein => bernstein::chain(x, pair),
            Chain::AkVartime => euclidean::ak_vartime(x, pair),
            Chain::PracVartime => euclidean::prac_vartime(x, pair),
        });
        Ok((!infinite.reveal(Public::Wire)).then_some(product))
    }
}
