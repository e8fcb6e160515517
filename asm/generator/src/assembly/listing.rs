//! The text of an assembly routine, as it is written.

use num_bigint::BigUint;

use crate::files::{File, HEADER};

/// Appends one formatted instruction to a [`Listing`].
macro_rules! emit {
    ($listing:expr, $($format:tt)*) => { $listing.instruction(format!($($format)*)) };
}

/// The label of p, which −1/p follows.
pub(super) const MODULUS: u32 = 9;

/// The text of one routine.
pub(super) struct Listing(pub String);

impl Listing {
    pub fn new(summary: &str) -> Self {
        Self(format!("// {HEADER}\n// {summary}\n"))
    }

    pub fn instruction(&mut self, text: String) {
        self.0 += &format!("    {text}\n");
    }

    pub fn comment(&mut self, text: &str) {
        self.0 += &format!("\n    // {text}\n");
    }

    /// `target op= source`, word by word, with the first of `ops` for the lowest word only.
    pub fn chain(&mut self, ops: [&str; 2], target: &[&str], source: &[&str]) {
        assert_eq!(target.len(), source.len());
        for (i, (target, source)) in target.iter().zip(source).enumerate() {
            emit!(self, "{} {target}, {source}", ops[usize::from(i > 0)]);
        }
    }

    /// As [`chain`](Self::chain), for instructions that name a destination and two operands.
    pub fn chain3(&mut self, ops: [&str; 2], target: &[&str], source: &[&str]) {
        let twice: Vec<_> = target.iter().map(|word| format!("{word}, {word}")).collect();
        self.chain(ops, &twice.iter().map(String::as_str).collect::<Vec<_>>(), source);
    }

    pub fn label(&mut self, number: u32) {
        self.0 += &format!("{number}:\n");
    }

    /// Ends the routine with p at [`MODULUS`], and −1/p modulo a word after it.
    pub fn with_modulus(mut self, p: &BigUint, word_bits: usize) -> Self {
        let word = BigUint::from(1u8) << word_bits;
        let minus_inverse = &word - p.modinv(&word).expect("p is odd");
        self.comment(&format!("p, then -1/p modulo 2^{word_bits}"));
        emit!(self, ".p2align 3");
        self.label(MODULUS);
        for value in [p, &minus_inverse] {
            match word_bits {
                32 => value.iter_u32_digits().for_each(|word| emit!(self, ".word {word:#010x}")),
                _ => value.iter_u64_digits().for_each(|word| emit!(self, ".quad {word:#018x}")),
            }
        }
        self
    }
}

/// The files of one architecture's routines for a special field.
pub(super) fn special<const N: usize>(folder: &str, routines: [(&str, Listing); N]) -> Vec<File> {
    let path = |name| format!("asm/src/special/{folder}/{name}.s");
    routines.into_iter().map(|(name, listing)| File::new(&path(name), listing.0)).collect()
}
