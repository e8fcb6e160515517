//! The Naor-Reingold PRF at a larger size, for whoever holds the key. Its inputs are
//! [`prf`]'s.

use core::marker::PhantomData;

use super::{Curve, SecretKey, Size};
use crate::prf::{self, Input, Length};
use crate::{Context, Error, Secret};

/// The PRF's curve at some input.
#[derive(Clone, Debug)]
pub struct Value<S: Size> {
    pub(super) input: Input,
    pub(super) curve: Curve<S>,
}

impl<S: Size> Value<S> {
    /// The PRF's output: a hash of the input and the curve.
    pub fn output(&self) -> Secret<64> {
        self.input.output(self.curve.as_bytes())
    }

    /// The curve before it is hashed, for checking other implementations. Use [`output`](Self::output).
    pub fn curve(&self) -> &Curve<S> {
        &self.curve
    }
}

/// The keys k0 … kn, as the seed that they come from.
#[derive(Clone, Debug)]
pub struct Key<S: Size>(prf::Key, PhantomData<S>);

impl<S: Size> Key<S> {
    /// The key that a seed stands for. Stored data depends on this map, so it never changes. One
    /// seed's keys at different sizes are independent.
    pub fn new(seed: Secret<32>, length: Length) -> Self {
        Self(prf::Key::new(seed, length), PhantomData)
    }

    /// The length of its inputs.
    pub fn length(&self) -> Length {
        self.0.length()
    }

    /// k0, k1, …, kn, each derived when it is taken.
    pub fn parts(&self) -> impl Iterator<Item = SecretKey<S>> {
        (0..=self.length().bits()).map(|index| self.part(index))
    }

    pub(crate) fn part(&self, index: usize) -> SecretKey<S> {
        SecretKey::from_seed(&self.0.part_seed(index as u16))
    }

    /// Acts with one key after another, and with zero in place of each that the input leaves out.
    /// That is n + 1 actions.
    pub fn evaluate(&self, input: &Input, cx: &mut Context) -> Result<Value<S>, Error> {
        if input.length() != self.length() {
            return Err(Error::InputLength);
        }
        let curve = self.parts().enumerate().fold(Curve::BASE, |curve, (index, part)| {
            let selected = input.selects(index);
            part.0.map(|exponent| selected.select(exponent as u32, 0) as i8).act(&curve, cx)
        });
        Ok(Value { input: input.clone(), curve })
    }
}
