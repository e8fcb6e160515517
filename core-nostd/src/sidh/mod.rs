//! Three-party SIDH (Azarderakhsh, Jalali, Jao and Soukharev), for study and benchmarks.
//!
//! **It is broken.** The attacks of 2022 recover a secret from the points in its public key. No
//! protocol of Velu's offers it, it has no encoding, and it is not checked for constant time.
//!
//! p = 2^260 · 3^153 · 5^105 − 1, and the parties A, B and C take isogenies of degree 4, 3 and 5.
//! Each public key carries the other two parties' torsion bases, and each shared key the third's.
//!
//! ```
//! use velu_core::sidh::{Role, SecretKey};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let [a, b, c] = [Role::A, Role::B, Role::C].map(|role| SecretKey::random(role, cx));
//! let to_b = a.public_key();
//! let to_c = (b.public_key(), b.shared_key(&to_b));
//! let to_a = (c.public_key(), c.shared_key(&to_c.0));
//! let to_b_again = a.shared_key(&to_a.0);
//!
//! let at_c = c.j_invariant(&to_c.1);
//! assert_eq!(at_c.expose(), a.j_invariant(&to_a.1).expose());
//! assert_eq!(at_c.expose(), b.j_invariant(&to_b_again).expose());
//! ```

mod extension;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod torsion;
mod walk;

use extension::{Complex, Words};
use torsion::{Basis, Torsion};
use velu_asm::Arithmetic;
use velu_asm::special::{self, Fields, words_to_bytes};

use crate::montgomery::{Curve, Point};
use crate::{Context, Secret};

/// A party. The passes go from A to B to C to A to B.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Takes 130 isogenies of degree 4.
    A,
    /// Takes 153 isogenies of degree 3.
    B,
    /// Takes 105 isogenies of degree 5.
    C,
}

impl Role {
    fn torsion(self) -> &'static Torsion {
        [&tables::A, &tables::B, &tables::C][self as usize]
    }

    fn next(self) -> Self {
        [Self::B, Self::C, Self::A][self as usize]
    }
}

/// The other parties' bases under one party's isogeny.
#[derive(Clone)]
pub struct PublicKey {
    recipient: Role,
    /// The recipient's, then the third party's.
    bases: [Basis; 2],
}

/// One party's basis under both of the others' isogenies.
#[derive(Clone)]
pub struct SharedKey {
    recipient: Role,
    basis: Basis,
}

/// A party's secret: the k of its kernel's generator P + kQ.
#[derive(Debug)]
pub struct SecretKey {
    role: Role,
    scalar: Secret<33>,
}

impl SecretKey {
    /// A fresh key.
    pub fn random(role: Role, cx: &mut Context) -> Self {
        Self { role, scalar: cx.secret() }
    }

    /// The key to pass to the next party.
    pub fn public_key(&self) -> PublicKey {
        let recipient = self.role.next();
        let others = [recipient, recipient.next()].map(|role| role.torsion().basis);
        let (_, bases) = special::run(Isogeny(self, &self.role.torsion().basis, others));
        PublicKey { recipient, bases }
    }

    /// The shared key to pass to the next party.
    ///
    /// # Panics
    /// Unless `public` is the previous party's.
    pub fn shared_key(&self, public: &PublicKey) -> SharedKey {
        assert_eq!(public.recipient, self.role, "this public key is for another party");
        let (_, [basis]) = special::run(Isogeny(self, &public.bases[0], [public.bases[1]]));
        SharedKey { recipient: self.role.next(), basis }
    }

    /// The group's secret: the real part and then the imaginary one, each little-endian.
    ///
    /// # Panics
    /// Unless `shared` is the previous party's.
    pub fn j_invariant(&self, shared: &SharedKey) -> Secret<192> {
        assert_eq!(shared.recipient, self.role, "this shared key is for another party");
        special::run(Isogeny(self, &shared.basis, [])).0
    }
}

/// Takes the isogeny whose kernel a key picks from a basis, and carries `N` other bases along.
struct Isogeny<'a, const N: usize>(&'a SecretKey, &'a Basis, [Basis; N]);

impl<const N: usize> special::Job for Isogeny<'_, N> {
    /// The codomain's j-invariant, and the images.
    type Output = (Secret<192>, [Basis; N]);

    fn run<B: Fields>(self) -> Self::Output {
        let Self(key, own, carried) = self;
        let point = |x: &Words| Point::from_xz(&Complex::<B::P747>::from_words(x), &Complex::ONE);
        let own = own.each_ref().map(point);
        let mut carried = carried.map(|basis| basis.each_ref().map(point));

        let (torsion, curve) = (key.role.torsion(), walk::curve_through(&own));
        let kernel = walk::three_point_ladder(&curve, own, key.scalar.expose(), torsion.key_bits);
        let curve = walk::quotient(curve, kernel, torsion, carried.as_flattened_mut());

        let mut j = Secret::zero();
        words_to_bytes(j_invariant(&curve).to_words().as_flattened(), j.expose_mut());
        let affine = |point: Point<Complex<_>>| point.z().invert().mul(&point.x()).to_words();
        (j, carried.map(|basis| basis.map(affine)))
    }
}

/// The j-invariant, 256 (A² − 3)³ / (A² − 4), for A = n / c.
fn j_invariant<F: special::Residue<12>>(curve: &Curve<Complex<F>>) -> Complex<F> {
    let (n, c) = curve.fraction();
    let cc = c.square();
    let above = n.square().sub(&cc).sub(&cc).sub(&cc);
    let below = above.sub(&cc).mul(&cc.square());
    let scaled = (0..8).fold(above.square().mul(&above), |value, _| value.add(&value));
    scaled.mul(&below.invert())
}
