//! Bytes that must not outlive their use.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use velu_asm::Array;
use zeroize::{DefaultIsZeroes, ZeroizeOnDrop, optimization_barrier};

/// Secret bytes, zeroed on drop and hidden from `Debug`.
#[derive(Clone)]
pub struct Secret<const N: usize>([u8; N]);

impl<const N: usize> Secret<N> {
    /// All zeros, to be filled through [`expose_mut`](Self::expose_mut).
    pub const fn zero() -> Self {
        Self([0; N])
    }

    /// The bytes.
    pub const fn expose(&self) -> &[u8; N] {
        &self.0
    }

    /// The bytes, to be written.
    pub const fn expose_mut(&mut self) -> &mut [u8; N] {
        &mut self.0
    }

    /// Takes these bytes as a one-time pad for `other`, which is as long.
    pub(crate) fn xor(mut self, other: &[u8]) -> Self {
        debug_assert_eq!(other.len(), N);
        self.0.iter_mut().zip(other).for_each(|(pad, byte)| *pad ^= byte);
        self
    }

    /// Compares a peer's tag with these bytes in constant time, and makes only the verdict public.
    #[cfg(any(feature = "compact", feature = "rfc9807", feature = "tickets"))]
    pub(crate) fn check_tag(&self, tag: &[u8]) -> Result<(), crate::Error> {
        use velu_asm::ct::{Mask, Public};

        let matched = Mask::equal_bytes(&self.0, tag).reveal(Public::Verdict);
        matched.then_some(()).ok_or(crate::Error::Denied)
    }

    /// The parts end to end. Their lengths add up to `N`.
    pub(crate) fn concat(parts: &[&[u8]]) -> Self {
        debug_assert_eq!(parts.iter().map(|part| part.len()).sum::<usize>(), N);
        let mut whole = Self::zero();
        parts.iter().fold(0, |at, part| {
            whole.0[at..][..part.len()].copy_from_slice(part);
            at + part.len()
        });
        whole
    }
}

/// `N` bytes of a fixed layout, from `start` on.
pub fn field<const N: usize>(bytes: &[u8], start: usize) -> &[u8; N] {
    bytes[start..].first_chunk().expect("the field lies within its array")
}

/// Zeroes integers as `memset` does, where `Zeroize` would store them one at a time. One copy for
/// every length saves a device some kilobytes of flash.
#[inline(never)]
pub fn wipe<T: DefaultIsZeroes>(integers: &mut [T]) {
    integers.fill(T::default());
    optimization_barrier(integers);
}

impl<const N: usize> Drop for Secret<N> {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

impl<const N: usize> ZeroizeOnDrop for Secret<N> {}

impl<const N: usize> From<[u8; N]> for Secret<N> {
    fn from(bytes: [u8; N]) -> Self {
        Self(bytes)
    }
}

impl<const N: usize> fmt::Debug for Secret<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Secret integers, as many as a size of CSIDH asks for. They are zeroed on drop.
#[derive(Clone)]
pub(crate) struct SecretArray<T: DefaultIsZeroes, A: Array<T>>(pub A, PhantomData<T>);

impl<T: DefaultIsZeroes, A: Array<T>> SecretArray<T, A> {
    pub const fn new(array: A) -> Self {
        Self(array, PhantomData)
    }
}

impl<T: DefaultIsZeroes, A: Array<T>> Default for SecretArray<T, A> {
    fn default() -> Self {
        Self::new(A::splat(T::default()))
    }
}

impl<T: DefaultIsZeroes, A: Array<T>> Deref for SecretArray<T, A> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_ref()
    }
}

impl<T: DefaultIsZeroes, A: Array<T>> DerefMut for SecretArray<T, A> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.0.as_mut()
    }
}

impl<T: DefaultIsZeroes, A: Array<T>> Drop for SecretArray<T, A> {
    fn drop(&mut self) {
        wipe(self.0.as_mut());
    }
}
