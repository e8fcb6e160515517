//! The few vector instructions that the kernels use, and their portable twin.

/// How many field elements a vector holds.
pub const SIMD_LANES: usize = 8;
/// The limbs that hold 512 bits.
pub(super) const BLOCK: usize = 10;
pub(super) const LIMB_BITS: usize = 52;
pub(super) const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;

/// One limb of every lane.
pub(super) type Row = [u64; SIMD_LANES];
pub(crate) type Block = [Row; BLOCK];

/// A constant's limbs in every lane, with zeros above its last.
pub(crate) const fn in_every_lane<const BLOCKS: usize>(limbs: &[u64]) -> [Block; BLOCKS] {
    let (mut blocks, mut i) = ([[[0; _]; _]; _], 0);
    while i < limbs.len() {
        blocks[i / BLOCK][i % BLOCK] = [limbs[i]; _];
        i += 1;
    }
    blocks
}

/// Eight 64-bit words. Sums wrap.
pub(super) trait Vector: Copy + Send + Sync {
    /// Calls a kernel with this type's instructions enabled.
    fn enter<T>(kernel: impl FnOnce() -> T) -> T;

    fn load(row: &Row) -> Self;
    fn store(self) -> Row;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// A signed shift right by 52.
    fn carry(self) -> Self;
    /// Adds the low 52 bits of the product of the low 52 bits of `a` and `b`.
    fn add_low(self, a: Self, b: Self) -> Self;
    /// Adds the high 52 bits of that product.
    fn add_high(self, a: Self, b: Self) -> Self;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self::load(&[word; _])
    }
}

#[derive(Clone, Copy)]
pub(super) struct Twin(Row);

impl Twin {
    #[inline]
    fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        Self(core::array::from_fn(|lane| op(self.0[lane], other.0[lane])))
    }

    #[inline(never)]
    fn product_bits(a: Self, b: Self, shift: usize) -> Self {
        a.zip(b, |a, b| {
            (u128::from(a & LIMB_MASK).wrapping_mul((b & LIMB_MASK).into()) >> shift) as u64
                & LIMB_MASK
        })
    }
}

impl Vector for Twin {
    fn enter<T>(kernel: impl FnOnce() -> T) -> T {
        kernel()
    }

    fn load(row: &Row) -> Self {
        Self(*row)
    }

    fn store(self) -> Row {
        self.0
    }

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_sub)
    }

    fn and(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }

    fn carry(self) -> Self {
        Self(self.0.map(|word| (word as i64 >> LIMB_BITS) as u64))
    }

    fn add_low(self, a: Self, b: Self) -> Self {
        self.add(Self::product_bits(a, b, 0))
    }

    fn add_high(self, a: Self, b: Self) -> Self {
        self.add(Self::product_bits(a, b, LIMB_BITS))
    }
}
