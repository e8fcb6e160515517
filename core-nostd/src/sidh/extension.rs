//! F(p²), with i² = −1.

use velu_asm::Arithmetic;
use velu_asm::ct::Mask;
use velu_asm::special::Residue;

/// An element's real part and its imaginary one, each below p.
pub(super) type Words = [[u64; 12]; 2];

#[derive(Clone, Copy)]
pub(super) struct Complex<F> {
    re: F,
    im: F,
}

impl<F: Residue<12>> Complex<F> {
    pub fn from_words(&[re, im]: &Words) -> Self {
        Self { re: F::from_words(re), im: F::from_words(im) }
    }

    pub fn to_words(self) -> Words {
        [self.re.to_words(), self.im.to_words()]
    }

    /// The inverse, as the conjugate over the norm; zero for zero.
    pub fn invert(&self) -> Self {
        let scale = self.re.square().add(&self.im.square()).invert();
        Self { re: self.re.mul(&scale), im: F::ZERO.sub(&self.im).mul(&scale) }
    }
}

impl<F: Residue<12>> Arithmetic for Complex<F> {
    type Masks = Mask;

    const ZERO: Self = Self { re: F::ZERO, im: F::ZERO };
    const ONE: Self = Self { re: F::ONE, im: F::ZERO };

    #[inline(never)]
    fn add(&self, other: &Self) -> Self {
        Self { re: self.re.add(&other.re), im: self.im.add(&other.im) }
    }

    #[inline(never)]
    fn sub(&self, other: &Self) -> Self {
        Self { re: self.re.sub(&other.re), im: self.im.sub(&other.im) }
    }

    #[inline(never)]
    fn mul(&self, other: &Self) -> Self {
        let (real, imaginary) = (self.re.mul(&other.re), self.im.mul(&other.im));
        let all = self.re.add(&self.im).mul(&other.re.add(&other.im));
        Self { re: real.sub(&imaginary), im: all.sub(&real).sub(&imaginary) }
    }

    #[inline(never)]
    fn square(&self) -> Self {
        let Self { re, im } = self;
        Self { re: re.add(im).mul(&re.sub(im)), im: re.add(re).mul(im) }
    }

    fn is_zero(&self) -> Mask {
        self.re.is_zero() & self.im.is_zero()
    }

    fn assign_if(&mut self, other: &Self, mask: Mask) {
        self.re.assign_if(&other.re, mask);
        self.im.assign_if(&other.im, mask);
    }

    fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        self.re.swap_if(&mut other.re, mask);
        self.im.swap_if(&mut other.im, mask);
    }
}
