//! The field and the small primes of a size of CSIDH, and the lengths that follow from them.

use velu_asm::Array;

use super::tables::Prime;
use crate::isogeny::SqrtVelu;

/// An encoded element of a size's field.
pub(crate) type Bytes<P> = <<P as Dimensions>::Field as velu_asm::Characteristic>::Bytes;

/// What the action and the validation are written against.
pub(crate) trait Dimensions: Copy + Send + Sync + 'static {
    type Field: velu_asm::Prime;
    /// The public type of its curves.
    type Curve: Supersingular<Self>;
    type PerPrime<T: Copy + Send + Sync>: Array<T>;
    /// One item for each batch of its largest plan.
    type PerBatch<T: Copy + Send + Sync>: Array<T>;
    type SqrtVelu: SqrtVelu;

    /// Its byte in messages, which is its length in units of 512 bits.
    const CODE: u8 = (Bytes::<Self>::LEN / 64) as u8;
    const PRIMES: &[Prime];
}

/// A curve that is known to be supersingular.
pub(crate) trait Supersingular<P: Dimensions>: Clone + Send + Sync {
    /// E0, the curve with A = 0.
    const BASE: Self;

    fn coefficient(&self) -> &Bytes<P>;
    /// Skips validation, for a curve that an action has just produced.
    fn trusted(coefficient: Bytes<P>) -> Self;
}
