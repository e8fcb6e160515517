//! CSIDH-512's secret keys: short exponent vectors that fit the cheaper of its two plans.

use zeroize::ZeroizeOnDrop;

use super::{Action, Csidh512, Curve, Exponents, Key, Parameters};
use crate::{Context, Secret};

/// A secret key, drawn almost uniformly from more than 2^256.
#[derive(Clone)]
pub struct SecretKey(pub(crate) Key<Csidh512>);

impl ZeroizeOnDrop for SecretKey {}

impl SecretKey {
    /// A fresh key.
    pub fn random(cx: &mut Context) -> Self {
        Self(Key::random(cx))
    }

    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn from_seed(seed: &Secret<32>) -> Self {
        Self(Key::from_seed(seed))
    }

    /// The key's exponents.
    pub fn exponents(&self) -> &Exponents<i8> {
        self.0.exponents()
    }

    /// The curve that this key takes `curve` to.
    pub fn act(&self, curve: &Curve, cx: &mut Context) -> Curve {
        self.begin_action(curve).finish(cx).0
    }

    /// Replaces each curve with the one that this key takes it to.
    pub fn act_on_each(&self, curves: &mut [Curve], cx: &mut Context) {
        self.0.act_on_each(curves, cx);
    }

    /// As [`act`](Self::act), to be done in slices.
    pub(crate) fn begin_action(&self, curve: &Curve) -> Action {
        Action::by_exponents(Csidh512::KEY_PLAN, self.exponents(), curve)
    }
}
