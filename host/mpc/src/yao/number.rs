//! A circuit's inputs and outputs.

use zeroize::Zeroizing;

/// A number of a fixed width.
#[derive(Clone)]
pub struct Number {
    width: usize,
    /// The value, little-endian.
    bytes: Zeroizing<Vec<u8>>,
}

/// Why some text is not a circuit's input. It never repeats the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// It is empty, or has other characters.
    #[error("it is not a number in hex")]
    NotHex,
    /// It does not fit in the circuit's width, which is given.
    #[error("it is wider than the circuit's input of {0} bits")]
    TooWide(usize),
}

impl Number {
    /// Makes a number from its bits, the least significant first.
    pub fn from_bits(bits: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut number = Self { width: bits.len(), bytes: vec![0; bits.len().div_ceil(8)].into() };
        bits.enumerate().for_each(|(i, bit)| number.bytes[i / 8] |= u8::from(bit) << (i % 8));
        number
    }

    /// Its bits, the least significant first.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = bool> {
        (0..self.width).map(|i| self.bytes[i / 8] >> (i % 8) & 1 == 1)
    }

    /// Reads hex digits, with or without `0x` and leading zeros.
    pub fn from_hex_vartime(text: &str, width: usize) -> Result<Self, NumberError> {
        let text = text.trim();
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(NumberError::NotHex);
        }
        let nibbles = digits.chars().rev().filter_map(|digit| digit.to_digit(16));
        let mut bits = nibbles.flat_map(|nibble| (0..4).map(move |i| nibble >> i & 1 == 1));
        let number = Self::from_bits((0..width).map(|_| bits.next().unwrap_or(false)));
        if bits.any(|bit| bit) { Err(NumberError::TooWide(width)) } else { Ok(number) }
    }

    /// One hex digit for each four bits of its width.
    pub fn to_hex_vartime(&self) -> String {
        let nibble = |i: usize| u32::from(self.bytes[i / 2] >> (i % 2 * 4) & 15);
        (0..self.width.div_ceil(4)).rev().filter_map(|i| char::from_digit(nibble(i), 16)).collect()
    }
}
