//! The Naor-Reingold PRF, F(k, x) = (k0 + Σ xi·ki) * E0, for whoever holds the key.
//!
//! ```
//! use velu_core::prf::{Input, Key, Length};
//! # let mut cx = velu_core::Context::from_seed(&[7; 32].into());
//!
//! let key = Key::new(cx.secret(), Length::BITS_128);
//! let input = Input::hash(Length::BITS_128, b"alice@example.com");
//! let output = key.evaluate_vartime(&input, &mut cx)?.output();
//! # Ok::<(), velu_core::Error>(())
//! ```

use velu_asm::ct::Mask;
use zeroize::Zeroizing;

use crate::csidh::{Curve, Element, PRIME_COUNT, SecretKey};
use crate::hash::Xof;
use crate::{Context, Error, Secret};

/// n, the number of bits in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Length(u16);

impl Length {
    /// The length that the `default` suite uses.
    pub const BITS_128: Self = Self(128);
    /// The length that the `isogeny` suite uses.
    pub const BITS_256: Self = Self(256);
    /// The longest length allowed.
    pub const BITS_512: Self = Self(512);

    /// The length that the `hybrid` suite uses. There it bounds only precomputation.
    pub(crate) const HYBRID: Self = Self(40);

    /// Any multiple of 4 from 4 to 512.
    pub fn new(bits: usize) -> Result<Self, Error> {
        let allowed = (4..=Self::BITS_512.bits()).contains(&bits) && bits.is_multiple_of(4);
        allowed.then_some(Self(bits as u16)).ok_or(Error::InputLength)
    }

    /// The number of bits.
    pub const fn bits(self) -> usize {
        self.0 as usize
    }
}

/// An input. x1 is the lowest bit of its first byte.
#[derive(Clone, Debug)]
pub struct Input {
    length: Length,
    /// The bits past the n-th select no key, but are hashed into the output.
    pub(crate) bytes: Secret<64>,
}

impl Input {
    /// The input that stands for any bytes.
    pub fn hash(length: Length, data: &[u8]) -> Self {
        Self::from_bytes(length, Xof::new("velu prf input").and(data).finish())
    }

    /// Exactly these bits, x1 first.
    pub fn from_bits(bits: &[bool]) -> Result<Self, Error> {
        let mut input = Self::from_bytes(Length::new(bits.len())?, Secret::zero());
        for (i, &bit) in bits.iter().enumerate() {
            input.bytes.expose_mut()[i / 8] |= u8::from(bit) << (i % 8);
        }
        Ok(input)
    }

    pub(crate) fn from_bytes(length: Length, bytes: Secret<64>) -> Self {
        Self { length, bytes }
    }

    /// The number of bits that select keys.
    pub fn length(&self) -> Length {
        self.length
    }

    /// The `index`-th group of `width` bits, as a number. The width divides 8.
    pub(crate) fn window(&self, index: usize, width: usize) -> u32 {
        let start = index * width;
        u32::from(self.bytes.expose()[start / 8]) >> (start % 8) & ((1 << width) - 1)
    }

    /// Whether the key's part k(`index`) counts. k0 always does.
    pub(crate) fn selects(&self, index: usize) -> Mask {
        index.checked_sub(1).map_or(Mask::TRUE, |bit| Mask::from_bit(self.window(bit, 1)))
    }

    /// A copy if the mask is set, and otherwise an input that gives a random output.
    pub(crate) fn randomised_unless(&self, intact: Mask, cx: &mut Context) -> Self {
        let mut input = self.clone();
        (!intact).copy(input.bytes.expose_mut(), cx.secret::<64>().expose());
        input
    }

    /// The PRF's output, given its curve at this input.
    pub(crate) fn output(&self, curve: &[u8]) -> Secret<64> {
        let input = Xof::new("velu prf output").and(&self.length.0.to_le_bytes());
        input.and(self.bytes.expose()).and(curve).finish()
    }
}

/// The PRF's curve at some input.
#[derive(Clone, Debug)]
pub struct Value {
    pub(crate) input: Input,
    pub(crate) curve: Curve,
}

impl Value {
    /// The PRF's output: a hash of the input and the curve.
    pub fn output(&self) -> Secret<64> {
        self.input.output(self.curve.as_bytes())
    }

    /// The curve before it is hashed, for checking other implementations. Use [`output`](Self::output).
    pub fn curve(&self) -> &Curve {
        &self.curve
    }
}

/// The keys k0 … kn, as the seed that they come from.
#[derive(Clone, Debug)]
pub struct Key {
    seed: Secret<32>,
    length: Length,
}

impl Key {
    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn new(seed: Secret<32>, length: Length) -> Self {
        Self { seed, length }
    }

    /// The length of its inputs.
    pub fn length(&self) -> Length {
        self.length
    }

    /// k0, k1, …, kn, each derived when it is taken.
    pub fn parts(&self) -> impl Iterator<Item = SecretKey> {
        (0..=self.length.0).map(|i| self.part(i))
    }

    /// k0 … kn, in a vector that never grows and so leaves no copies behind.
    #[cfg(feature = "server")]
    pub(crate) fn collect_parts(&self) -> Vec<SecretKey> {
        let mut parts = Vec::with_capacity(self.length.bits() + 1);
        parts.extend(self.parts());
        parts
    }

    pub(crate) fn part(&self, index: u16) -> SecretKey {
        SecretKey::from_seed(&self.part_seed(index))
    }

    pub(crate) fn part_seed(&self, index: u16) -> Secret<32> {
        let seed =
            Xof::new("velu prf key 1").and(self.seed.expose()).and(&self.length.0.to_le_bytes());
        seed.and(&index.to_le_bytes()).finish()
    }

    /// Sums the selected keys and acts once (the paper's Figure 5).
    ///
    /// The time varies only as in [`Element::act_vartime`].
    pub fn evaluate_vartime(&self, input: &Input, cx: &mut Context) -> Result<Value, Error> {
        let curve = self.subset_sum(input, cx)?.act_vartime(&Curve::BASE, cx);
        Ok(Value { input: input.clone(), curve })
    }

    /// Moves a value of this key to another input, by acting with the keys of the bits that differ.
    ///
    /// The time does not show how many do; it varies only as in [`Element::act_vartime`].
    pub fn update_vartime(
        &self,
        value: &Value,
        input: &Input,
        cx: &mut Context,
    ) -> Result<Value, Error> {
        let mut difference = self.subset_sum(input, cx)?;
        difference -= &self.subset_sum(&value.input, cx)?;
        Ok(Value { input: input.clone(), curve: difference.act_vartime(&value.curve, cx) })
    }

    fn subset_sum(&self, input: &Input, cx: &mut Context) -> Result<Element, Error> {
        if input.length != self.length {
            return Err(Error::InputLength);
        }
        let mut sum = Zeroizing::new([0i32; PRIME_COUNT]);
        for (i, key) in self.parts().enumerate() {
            let selected = input.selects(i);
            for (sum, &exponent) in sum.iter_mut().zip(key.exponents()) {
                *sum = sum.wrapping_add(selected.select(exponent as u32, 0) as i32);
            }
            cx.report_progress();
        }
        Ok(Element::from_exponents(&sum))
    }
}
