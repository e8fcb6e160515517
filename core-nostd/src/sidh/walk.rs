//! From a basis and a key to a kernel, and from the kernel to its quotient in small steps.

use velu_asm::Arithmetic;
use velu_asm::ct::Mask;

use super::tables::MAX_WAITING;
use super::torsion::Torsion;
use crate::montgomery::{Curve, Point};

/// The curve on which three x are those of P, Q and P − Q. The points must have Z = 1.
///
/// A = (1 − pq − pr − qr)² / 4pqr − p − q − r.
pub(super) fn curve_through<F: Arithmetic>(points: &[Point<F>; 3]) -> Curve<F> {
    let [p, q, r] = points.map(|point| point.y.add(&F::ONE));
    let twice = |value: F| value.add(&value);
    let (sum, product) = (p.add(&q), p.mul(&q));
    let c = twice(twice(product.mul(&r)));
    let n = F::ONE.sub(&product).sub(&sum.mul(&r)).square().sub(&sum.add(&r).mul(&c));
    Curve { a: n.add(&twice(c)), d: n.sub(&twice(c)) }
}

/// P + kQ from P, Q and P − Q, lowest bit first (Faz-Hernández, López, Ochoa-Jiménez and
/// Rodríguez-Henríquez).
pub(super) fn three_point_ladder<F: Arithmetic<Masks = Mask>>(
    curve: &Curve<F>,
    [mut sum, mut power, mut difference]: [Point<F>; 3],
    k: &[u8],
    bits: usize,
) -> Point<F> {
    // `power` is 2^i·Q, and `difference` is ±(`sum` − `power`). A set bit adds `power` to the sum
    // and leaves the difference as it is; a clear one takes `power` from the difference.
    for i in 0..bits {
        let clear = !Mask::from_bit((k[i / 8] >> (i % 8)).into());
        sum.swap_if(&mut difference, clear);
        sum = sum.add(&power, &difference);
        sum.swap_if(&mut difference, clear);
        power = curve.double(&power);
    }
    sum
}

/// The quotient by a kernel of the torsion's whole order. `carried` become their images.
pub(super) fn quotient<F: Arithmetic>(
    mut curve: Curve<F>,
    mut point: Point<F>,
    torsion: &Torsion,
    carried: &mut [Point<F>],
) -> Curve<F> {
    // Points that wait for their turn, each with the number of isogenies that it will then serve.
    let (mut waiting, mut depth) = ([(point, 0); MAX_WAITING], 0);
    let mut steps = torsion.strategy.len() - 1;
    loop {
        while steps > 1 {
            let first = usize::from(torsion.strategy[steps]);
            waiting[depth] = (point, steps - first);
            depth += 1;
            point = (first..steps).fold(point, |point, _| multiply(&curve, &point, torsion.degree));
            steps = first;
        }
        let points = waiting[..depth].iter_mut().map(|(point, _)| point).chain(&mut *carried);
        curve = match torsion.degree {
            4 => four_isogeny(&point, points),
            3 => odd_isogeny(&curve, &[point], points),
            _ => odd_isogeny(&curve, &[point, curve.double(&point)], points),
        };
        let Some(top) = depth.checked_sub(1) else { return curve };
        (depth, (point, steps)) = (top, waiting[top]);
    }
}

/// Multiplies a point by 3, 4 or 5.
fn multiply<F: Arithmetic>(curve: &Curve<F>, point: &Point<F>, factor: usize) -> Point<F> {
    let twice = curve.double(point);
    match factor {
        4 => curve.double(&twice),
        3 => twice.add(point, point),
        _ => twice.add(point, point).add(&twice, point),
    }
}

/// An isogeny of degree 4 by Costello and Hisil's formulas, for a kernel that does not hold (0, 0).
fn four_isogeny<'a, F: Arithmetic + 'a>(
    kernel: &Point<F>,
    points: impl Iterator<Item = &'a mut Point<F>>,
) -> Curve<F> {
    let (xx, zz) = (kernel.x().square(), kernel.z().square());
    for point in points {
        let (u, v) = (point.t.mul(&kernel.y), point.y.mul(&kernel.t));
        let (plus, minus) = (u.add(&v).square(), u.sub(&v).square());
        let w = point.t.mul(&point.y).mul(&zz);
        *point = Point::from_xz(&plus.add(&w).mul(&plus), &minus.sub(&w).mul(&minus));
    }
    let a = xx.square();
    Curve { a, d: a.sub(&zz.square()) }
}

/// The formulas of [`crate::isogeny`], for a public degree. `kernel` has one point of each pair ±s.
fn odd_isogeny<'a, F: Arithmetic + 'a>(
    curve: &Curve<F>,
    kernel: &[Point<F>],
    points: impl Iterator<Item = &'a mut Point<F>>,
) -> Curve<F> {
    let products = |factors: &dyn Fn(&Point<F>) -> [F; 2]| {
        let rest = kernel[1..].iter().map(factors);
        rest.fold(factors(&kernel[0]), |[a, b], [c, d]| [a.mul(&c), b.mul(&d)])
    };
    for point in points {
        let [plus, minus] = products(&|s| {
            let (u, v) = (point.y.mul(&s.t), point.t.mul(&s.y));
            [u.add(&v), u.sub(&v)]
        });
        *point = Point::from_xz(&point.x().mul(&plus.square()), &point.z().mul(&minus.square()));
    }
    // a^ℓ · (∏ t)^8 is a · (∏ a·t⁴)², and d goes with y in the same way.
    let scaled = |base: &F, value: &F| base.mul(&value.square().square());
    let [a, d] = products(&|s| [scaled(&curve.a, &s.t), scaled(&curve.d, &s.y)]);
    Curve { a: curve.a.mul(&a.square()), d: curve.d.mul(&d.square()) }
}
