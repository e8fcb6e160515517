//! The Montgomery ladder, for curves whose coefficient is a constant.

use core::ops::Range;

use velu_asm::ct::Mask;
use velu_asm::special::Residue;

use crate::montgomery::Point;

impl<F: Residue<4>> Point<F> {
    /// As [`from_xz`](Self::from_xz), for coordinates that come from `mul` or `square`.
    #[inline(always)]
    pub fn from_products(x: &F, z: &F) -> Self {
        Self { y: x.sub_product(z), t: x.add_product(z) }
    }

    /// `set` if the mask is set, and otherwise `clear`.
    #[inline(always)]
    pub fn select(mask: Mask, set: &Self, clear: &Self) -> Self {
        Self { y: F::select(mask, &set.y, &clear.y), t: F::select(mask, &set.t, &clear.t) }
    }

    /// Adds `other`, given the x of the difference.
    #[inline(never)]
    fn add_assign(&mut self, other: &Self, difference: &F) {
        let sum = Self::from_products(&other.y.mul(&self.t), &other.t.mul(&self.y));
        *self = Self::from_products(&sum.t.square(), &sum.y.square().mul(difference));
    }

    /// The affine x = X / Z, or zero at infinity.
    #[inline(never)]
    pub fn affine(&self) -> F {
        self.z().invert().mul(&self.x())
    }
}

/// A Montgomery curve with its coefficient built in.
pub(crate) trait FixedCurve<F: Residue<4>> {
    /// `value + other * (A + 2) / 4`.
    fn add_a24_times(value: &F, other: &F) -> F;

    #[inline(never)]
    fn double(point: &Point<F>) -> Point<F> {
        let (yy, tt) = (point.y.square(), point.t.square());
        let four_xz = tt.sub_product(&yy);
        let z = Self::add_a24_times(&yy, &four_xz);
        Point::from_products(&yy.mul(&tt), &four_xz.mul(&z))
    }

    /// Multiplies by 8, which is a multiple of the cofactor on all these curves and their twists.
    #[inline(always)]
    fn clear_cofactor(point: &mut Point<F>) {
        (0..3).for_each(|_| *point = Self::double(point));
    }

    /// A multiple of the point with this `x`, which is on the curve or its twist. `scalar` is
    /// little-endian, and only its `bits` count. For x = 0 the result has Z = 0.
    #[inline(never)]
    fn ladder(x: &F, scalar: &[u8; 32], bits: Range<usize>) -> Point<F> {
        // The ladder holds kP and (k + 1)P, here sorted into the even multiple and the odd one.
        let (mut even, mut odd) = (Point::<F>::INFINITY, Point::from_xz(x, &F::ONE));
        let mut previous = 0;
        for i in bits.rev() {
            let bit = u32::from(scalar[i / 8] >> (i % 8));
            let doubled = Point::select(Mask::from_bit(bit ^ previous), &odd, &even);
            previous = bit;
            // A microcontroller gains nothing from interleaving the sum with the doubling, and
            // needs less stack for one formula at a time.
            if usize::BITS < 64 {
                odd.add_assign(&even, x);
                even = Self::double(&doubled);
                continue;
            }

            // The same sum and doubling, in the order in which x86-64 overlaps them best.
            let (u, v) = (even.y.mul(&odd.t), even.t.mul(&odd.y));
            let (yy, tt) = (doubled.y.square(), doubled.t.square());
            let sum = Point::from_products(&u, &v);
            let four_xz = tt.sub_product(&yy);
            let z = Self::add_a24_times(&yy, &four_xz);
            let minus = sum.y.square();
            let (x_even, z_even) = (tt.mul(&yy), z.mul(&four_xz));
            let (x_odd, z_odd) = (sum.t.square(), minus.mul(x));
            even = Point::from_products(&x_even, &z_even);
            odd = Point::from_products(&x_odd, &z_odd);
        }
        Point::select(Mask::from_bit(previous), &odd, &even)
    }
}
