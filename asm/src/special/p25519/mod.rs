//! The integers modulo 2^255 − 19. An element is any 256-bit integer, and 2^256 counts as 38.

#[cfg(all(velu_assembly, target_arch = "x86_64"))]
mod avx2;

use super::element::{Element, Form, Routines};
use super::{Field25519, words};

type Words = [u64; 4];

const P: Words = [u64::MAX - 18, u64::MAX, u64::MAX, u64::MAX >> 1];

/// Brings a value below 2^255 + 19 · (2 · `top` + 1), by folding in `top`, which is worth 2^256.
#[inline(always)]
fn fold_top(mut value: Words, top: u64) -> Words {
    let excess = (top as u32) << 1 | (value[3] >> 63) as u32;
    value[3] &= P[3];
    words::add(&value, &words::small(excess.wrapping_mul(19).into())).0
}

/// `low + factor * high`.
#[inline(always)]
fn fold(mut low: Words, factor: u64, high: &Words) -> Words {
    let top = words::add_row(&mut low, factor, high);
    fold_top(low, top)
}

pub(super) enum Loose {}

impl Form<4> for Loose {
    const ONE: Words = words::small(1);

    #[inline(never)]
    fn encode<R>(a: &Words) -> Words {
        words::subtract_once(&fold_top(*a, 0), &P)
    }

    fn invert<R: Routines<4>>(a: &Element<R, 4>) -> Element<R, 4> {
        inverse!(a, P, 255)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Portable {}

impl Routines<4> for Portable {
    type Form = Loose;

    fn add(a: &Words, b: &Words) -> Words {
        let (sum, carry) = words::add(a, b);
        fold_top(sum, carry.bit().into())
    }

    fn sub(a: &Words, b: &Words) -> Words {
        let correct = |(value, borrow): (Words, crate::ct::Mask)| {
            words::sub(&value, &words::small(38 & borrow.word64()))
        };
        correct(correct(words::sub(a, b))).0
    }

    fn mul(a: &Words, b: &Words) -> Words {
        let [low, high] = words::mul(a, b);
        fold(low, 38, &high)
    }
}

impl Field25519 for Element<Portable, 4> {
    fn add_a24_times(&self, other: &Self) -> Self {
        Self::new(fold(self.0, 121_666, &other.0))
    }
}

#[cfg(velu_assembly)]
#[derive(Clone, Copy)]
pub(super) enum Assembly {}

#[cfg(velu_assembly)]
impl Routines<4> for Assembly {
    type Form = Loose;

    forward!(Words: add(a, b), sub(a, b), mul(a, b));
    #[cfg(not(target_arch = "riscv32"))]
    forward!(Words: square(a));
    #[cfg(target_arch = "x86_64")]
    conditional_moves!();
    #[cfg(target_arch = "x86_64")]
    forward!(Words: add_product(a, b), sub_product(a, b));
}

#[cfg(velu_assembly)]
impl Field25519 for Element<Assembly, 4> {
    #[inline(always)]
    fn add_a24_times(&self, other: &Self) -> Self {
        Self::new(routines::add_a24_times(&self.0, &other.0))
    }

    #[cfg(target_arch = "x86_64")]
    fn vector_ladder(&self, scalar: &[u8; 32]) -> Option<[Self; 2]> {
        avx2::ladder(&Loose::encode::<Assembly>(&self.0), scalar).map(|xz| xz.map(Self::new))
    }
}

#[cfg(all(velu_assembly, not(target_arch = "x86_64")))]
mod routines {
    called!(add(a, b): [u64; 4]);
    called!(sub(a, b): [u64; 4]);
    called!(mul(a, b): [u64; 4]);
    #[cfg(not(target_arch = "riscv32"))]
    called!(square(a): [u64; 4]);
    called!(add_a24_times(a, b): [u64; 4]);
}

#[cfg(all(velu_assembly, target_arch = "x86_64"))]
mod routines {
    inline_sum!(add, t0);
    inline_sum!(sub, t0);
    inline_sum!(add_product, t0);
    inline_sum!(sub_product, t0);
    inline_product!(mul);
    inline_product!(square);

    #[inline(always)]
    pub(super) fn add_a24_times(a: &[u64; 4], b: &[u64; 4]) -> [u64; 4] {
        let [mut r0, mut r1, mut r2, mut r3] = *a;
        // SAFETY: the processor was checked, and the template writes only these registers.
        unsafe {
            core::arch::asm!(
                include_str!("x86_64/add_a24_times.s"),
                r0 = inout(reg) r0, r1 = inout(reg) r1, r2 = inout(reg) r2, r3 = inout(reg) r3,
                b0 = inout(reg) b[0] => _, b1 = inout(reg) b[1] => _,
                b2 = inout(reg) b[2] => _, b3 = inout(reg) b[3] => _,
                t0 = out(reg) _, t3 = out(reg) _, out("rdx") _,
                options(pure, nomem, nostack),
            );
        }
        [r0, r1, r2, r3]
    }
}
