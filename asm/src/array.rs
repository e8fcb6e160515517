//! Arrays whose length a trait chooses.

/// `[T; N]`, for an `N` that generic code cannot name.
pub trait Array<T>: Copy + AsRef<[T]> + AsMut<[T]> + Send + Sync {
    /// The length.
    const LEN: usize;

    /// Every item is this one.
    fn splat(item: T) -> Self;
    /// As [`core::array::from_fn`].
    fn from_fn(item: impl FnMut(usize) -> T) -> Self;
    /// The slice as an array, if it has the length.
    fn from_slice(slice: &[T]) -> Option<&Self>;
}

impl<T: Copy + Send + Sync, const N: usize> Array<T> for [T; N] {
    const LEN: usize = N;

    #[inline(always)]
    fn splat(item: T) -> Self {
        [item; N]
    }

    #[inline(always)]
    fn from_fn(item: impl FnMut(usize) -> T) -> Self {
        core::array::from_fn(item)
    }

    #[inline(always)]
    fn from_slice(slice: &[T]) -> Option<&Self> {
        slice.try_into().ok()
    }
}
