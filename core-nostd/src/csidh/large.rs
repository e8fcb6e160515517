//! The curves and keys of CSIDH-1024 and CSIDH-2048.

use core::fmt;

use velu_asm::{Array, Characteristic};
use zeroize::ZeroizeOnDrop;

use super::action::Walking;
use super::dimensions::{Bytes, Supersingular};
use super::parameters::Parameters;
use super::plan::Plan;
use super::{Key, validation};
use crate::secret::SecretArray;
use crate::{Context, Error, KeyFault, Secret};

/// [`Csidh1024`] or [`Csidh2048`].
#[expect(private_bounds, reason = "the parameters are not part of the interface")]
pub trait Size: Parameters<Curve = Curve<Self>> + PublicPlan {
    /// The length of a curve's encoding.
    const CURVE_BYTES: usize = Bytes::<Self>::LEN;
    /// How many small primes there are, and so how many exponents a key has.
    const PRIME_COUNT: usize = Self::PRIMES.len();
}

pub(crate) trait PublicPlan {
    /// A step for every prime, in batches that do not overlap.
    const PUBLIC_PLAN: &Plan;
}

macro_rules! size {
    ($(#[$doc:meta])* $size:ident, $field:ident, $tables:ident, $label:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $size {}

        parameters!($size, velu_asm::$field, Curve<$size>, $tables, $label);

        impl PublicPlan for $size {
            const PUBLIC_PLAN: &Plan = &super::tables::$tables::PUBLIC_PLAN;
        }

        impl Size for $size {}
    };
}

#[cfg(feature = "csidh-1024")]
size! {
    /// highctidh's prime of 1020 bits, with curves of 128 bytes and more than 2^256 keys.
    Csidh1024, P1024, csidh1024, "velu csidh-1024 key 1"
}

#[cfg(feature = "csidh-2048")]
size! {
    /// highctidh's prime of 2047 bits, with curves of 256 bytes and more than 2^220 keys.
    Csidh2048, P2048, csidh2048, "velu csidh-2048 key 1"
}

/// A supersingular curve y² = x³ + Ax² + x. It may be a secret, so it is treated as one.
#[derive(Clone)]
pub struct Curve<S: Size>(SecretArray<u8, Bytes<S>>);

impl<S: Size> ZeroizeOnDrop for Curve<S> {}

impl<S: Size> Curve<S> {
    /// E0, the curve with A = 0.
    pub const BASE: Self = Self(SecretArray::new(S::Field::ZEROS));

    /// Checks a public curve from the wire: its length, and that it is canonical and supersingular.
    /// It takes about an eighth of an action, without a call of the progress hook.
    pub fn validate(bytes: &[u8]) -> Result<Self, Error> {
        let is_another_size = matches!(bytes.len(), 64 | 128 | 256);
        let fault = if is_another_size { KeyFault::OtherPrime } else { KeyFault::Length };
        Ok(validation::Validation::<S>::new(Array::from_slice(bytes).ok_or(fault)?).finish()?)
    }

    /// The coefficient A, little-endian.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The action of any public exponents, one for each prime. Its time grows with their sizes.
    pub(crate) fn act_by_exponents_vartime(
        &self,
        exponent: impl Fn(usize) -> i8,
        cx: &mut Context,
    ) -> Self {
        let (mut rest, mut curve) = (S::PerPrime::from_fn(exponent), self.clone());
        let rest = rest.as_mut();
        while rest.iter().any(|&exponent| exponent != 0) {
            let mut piece = S::PerPrime::splat(0);
            for (batch, sign) in
                S::PUBLIC_PLAN.batches.iter().flat_map(|batch| [(batch, 1), (batch, -1)])
            {
                if let Some(i) = batch.primes().find(|&i| rest[i].signum() == sign) {
                    (piece.as_mut()[i], rest[i]) = (sign, rest[i] - sign);
                }
            }
            let mut action = Walking::<S>::new(S::PUBLIC_PLAN, piece.as_ref(), &curve);
            action.skip_dummies_vartime();
            curve = action.finish(cx);
        }
        curve
    }
}

impl<S: Size> Supersingular<S> for Curve<S> {
    const BASE: Self = Self::BASE;

    fn coefficient(&self) -> &Bytes<S> {
        &self.0.0
    }

    fn trusted(coefficient: Bytes<S>) -> Self {
        Self(SecretArray::new(coefficient))
    }
}

impl<S: Size> fmt::Debug for Curve<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Curve(..)")
    }
}

/// A secret key, drawn almost uniformly from those of its size.
#[derive(Clone)]
pub struct SecretKey<S: Size>(pub(crate) Key<S>);

impl<S: Size> ZeroizeOnDrop for SecretKey<S> {}

impl<S: Size> SecretKey<S> {
    /// A fresh key.
    pub fn random(cx: &mut Context) -> Self {
        Self(Key::random(cx))
    }

    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: &Secret<32>) -> Self {
        Self(Key::from_seed(seed))
    }

    /// How often the key steps along each prime's ideal, from the smallest prime up.
    pub fn exponents(&self) -> &[i8] {
        self.0.exponents().as_ref()
    }

    /// The curve that this key takes `curve` to.
    pub fn act(&self, curve: &Curve<S>, cx: &mut Context) -> Curve<S> {
        self.0.act(curve, cx)
    }

    /// Replaces each curve with the one that this key takes it to, eight at a time where the
    /// processor has AVX-512 IFMA.
    pub fn act_on_each(&self, curves: &mut [Curve<S>], cx: &mut Context) {
        self.0.act_on_each(curves, cx);
    }
}
