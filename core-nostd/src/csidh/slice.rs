//! How much of a long computation is done at one go.

/// What is left of it, in the time that it takes to remove one prime from a point's order: about 65,000
/// instructions on a Cortex-M33 at 512 bits.
pub(crate) struct Allowance {
    left: usize,
    is_fresh: bool,
}

impl Allowance {
    /// One slice for [`Party::work`](crate::Party::work).
    pub const fn slice() -> Self {
        Self { left: 30, is_fresh: true }
    }

    /// A slice of about as many instructions at the size with this code, where a product costs its square.
    pub const fn slice_at(code: u8) -> Self {
        Self { left: Self::slice().left / (code * code) as usize, is_fresh: true }
    }

    /// More than any computation takes.
    pub const fn unlimited() -> Self {
        Self { left: usize::MAX, is_fresh: true }
    }

    /// Whether to do a piece of this weight, which must be public. The first is always done.
    pub(super) fn spend(&mut self, weight: usize) -> bool {
        let fits = core::mem::take(&mut self.is_fresh) || weight <= self.left;
        self.left = self.left.saturating_sub(weight);
        fits
    }
}
