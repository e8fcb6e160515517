//! Isogenies of odd prime degree ℓ that do not show which of several degrees they have.
//!
//! All of it comes from H(y) = ∏ (y − y_s), over one point s from each pair ±s of the kernel. A
//! point's image is x · (H(−y) / H(y))², and the codomain is a^ℓ · H(∞)^8 : d^ℓ · H(0)^8 (Costello
//! and Hisil; Meyer and Reith). [`sqrt_velu`] supplies most factors of H in bulk, and Vélu's
//! formulas the rest, one at a time. Factors beyond the true degree are computed and dropped.

mod polynomial;
mod progression;
mod shape;
mod sqrt_velu;
mod values;

use progression::Progression;
use shape::wanted;
pub(crate) use shape::{MAX_PUSHED, Shape};
pub(crate) use sqrt_velu::{Lengths, SqrtVelu};
use values::{Ratio, Values};
use velu_asm::ct::Mask;
use velu_asm::{FieldVector, Masks};

use crate::montgomery::{Curve, Point};

/// The codomain of the isogeny whose kernel `kernel` generates. `points` become their images;
/// an image at infinity may be (0 : 0).
///
/// `degrees` has each lane's secret order of `kernel`, from among those that `shape` was made from.
pub(crate) fn isogeny<F: FieldVector, S: SqrtVelu, const LANES: usize>(
    curve: &Curve<F>,
    kernel: &Point<F>,
    degrees: [u32; LANES],
    shape: Shape,
    points: &mut [Point<F>],
) -> Curve<F> {
    let mut values = Values { codomain: Ratio::ONE, images: [Ratio::ONE; MAX_PUSHED] };

    // Each giant step of √élu covers 2b odd multiples of the kernel, from the lowest up. Those
    // below ℓ that they do not reach are the negatives of the lowest even multiples. If they go
    // past, they cover infinity and then those same points, whose factors must be taken back.
    let base = if shape.babies > 0 { curve.double(kernel) } else { *kernel };
    let shortfalls = degrees.map(|degree| {
        let short = |giant| Mask::less(degree / 2, shape.threshold(giant) as u32);
        let covered =
            (0..shape.giants()).map(|giant| short(giant).select(0, 2 * shape.babies as u32));
        covered.fold(degree / 2, u32::wrapping_sub)
    });
    let is_past = |lane: usize| Mask::negative(shortfalls[lane] as i32);
    let left = |lane: usize| is_past(lane).select(!shortfalls[lane], shortfalls[lane]);
    let past = Masks::from_fn(is_past);

    let mut multiples = Progression::multiples(curve, &base);
    for count in 1..=shape.most_left.max(shape.babies) {
        let multiple = multiples.take();
        if count <= shape.most_left {
            let wanted = wanted::<F>(count, shape.least_left, left);
            values.codomain.include([&multiple.t, &multiple.y], wanted);
            for (image, point) in values.images.iter_mut().zip(&*points) {
                image.include_parts(&point.y.mul(&multiple.t), &point.t.mul(&multiple.y), wanted);
            }
        }
        if count == shape.babies {
            values.codomain.invert_if(past);
            values.images[..points.len()].iter_mut().for_each(|image| image.invert_if(past));
            let babies = Progression::odd_multiples(curve, kernel, &base);
            S::include(&mut values, babies, multiple, &degrees, shape, points);
        }
    }

    conclude(curve, &values, (&degrees, past), shape, points)
}

/// Makes the images and the codomain from H's values. It is never inlined, so that √élu has its stack.
#[inline(never)]
fn conclude<F: FieldVector>(
    curve: &Curve<F>,
    values: &Values<F>,
    (degrees, past): (&[u32], F::Masks),
    shape: Shape,
    points: &mut [Point<F>],
) -> Curve<F> {
    for (point, Ratio { products: [numerator, denominator], .. }) in
        points.iter_mut().zip(&values.images)
    {
        // Infinity's factors are X and Z, so taking them back makes those change places.
        let (mut x, mut z) = (point.x(), point.z());
        x.swap_if(&mut z, past);
        point.set_xz(&x.mul(&numerator.square()), &z.mul(&denominator.square()));
    }
    let [at_infinity, at_zero] = &values.codomain.products;
    Curve {
        a: scale(&curve.a, degrees, shape, at_infinity),
        d: scale(&curve.d, degrees, shape, at_zero),
    }
}

/// `base^degree * factor^8`, with the squarings shared.
fn scale<F: FieldVector>(base: &F, degrees: &[u32], shape: Shape, factor: &F) -> F {
    let (least, most) = (2 * shape.least + 1, 2 * shape.most + 1);
    let top = most.ilog2().max(3);
    let is_set = |bit: u32| Masks::from_fn(|lane| Mask::from_bit(degrees[lane] >> bit));
    let mut power = F::ONE;
    power.assign_if(base, is_set(top));
    for bit in (0..top).rev() {
        if bit == 2 {
            power.mul_assign(factor);
        }
        power = power.square();
        // The high bits that all the degrees share are public.
        if least >> bit != most >> bit {
            power.assign_if(&power.mul(base), is_set(bit));
        } else if most >> bit & 1 == 1 {
            power.mul_assign(base);
        }
    }
    power
}
