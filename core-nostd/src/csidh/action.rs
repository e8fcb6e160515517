//! The group action: CTIDH (Banegas et al., 2021) with overlapping batches and one point a round.
//!
//! A round draws a point. If it lies on the curve, each batch of the positive row tries its next
//! step; if on the twist, each batch of the negative row. What happens when is decided by the
//! points and by coins, with odds that are the same for every key and every curve.
//!
//! Several actions can run side by side, one in each SIMD lane of a vector. Each keeps its own
//! schedule; a piece of work is done if any of them needs it, and the others ignore the result.

use core::array;
use core::ops::Range;

use velu_asm::ct::{Mask, Public, declassify};
use velu_asm::p512::{self, BYTES};
use velu_asm::{Arithmetic, Field, FieldVector, Masks};

use super::plan::{Layout, MAX_BATCHES, Plan};
use super::schedule::{Steps, coin, next_steps, unused_prime};
use super::tables::PRIMES;
use super::{Exponents, PRIME_COUNT};
use crate::Context;
use crate::isogeny::{MAX_PUSHED, Shape, isogeny};
use crate::montgomery::{Curve, Point};

/// Applies exponents that `plan` holds to a supersingular curve.
pub(super) fn act(
    plan: &Plan,
    exponents: &Exponents<i8>,
    curve: &super::Curve,
    cx: &mut Context,
) -> super::Curve {
    let mut curves = [curve.clone()];
    p512::run(Actions { plan, layouts: [Some(plan.lay_out(exponents))], curves: &mut curves, cx });
    let [curve] = curves;
    curve
}

/// An action in each SIMD lane, which replaces its curve. Lanes past the last curve have no
/// layout, and stay idle.
pub(super) struct Actions<'a, 'hook, const LANES: usize> {
    pub plan: &'a Plan,
    pub layouts: [Option<Layout>; LANES],
    pub curves: &'a mut [super::Curve],
    pub cx: &'a mut Context<'hook>,
}

impl p512::Job for Actions<'_, '_, 1> {
    type Output = ();

    fn run<F: Field<Bytes = [u8; BYTES]>>(self) {
        self.walk::<F>();
    }
}

impl p512::WideJob for Actions<'_, '_, { p512::SIMD_LANES }> {
    fn run<F: FieldVector<Scalar: Field<Bytes = [u8; BYTES]>>>(self) {
        self.walk::<F>();
    }
}

impl<const LANES: usize> Actions<'_, '_, LANES> {
    #[inline(never)]
    fn walk<F: FieldVector<Scalar: Field<Bytes = [u8; BYTES]>>>(self) {
        let Self { plan, layouts, curves, cx } = self;
        let start = |lane: usize| {
            Field::from_bytes(curves.get(lane).unwrap_or(&super::Curve::BASE).as_bytes()).0
        };
        let mut curve = Curve::from_coefficient(&F::gather(start));
        let mut done = [[[0; MAX_BATCHES]; 2]; LANES];
        loop {
            let (mut rows, mut steps) = ([0; LANES], [[None; MAX_BATCHES]; LANES]);
            let x = F::gather(|lane| {
                let unfinished = done[lane].map(|row| {
                    plan.batches.iter().zip(row).any(|(batch, done)| done < batch.steps)
                });
                let Some(layout) = layouts[lane].as_ref().filter(|_| unfinished.contains(&true))
                else {
                    return Arithmetic::ONE;
                };
                let (x, row) = sample(&curve.extract(lane), unfinished, cx);
                (rows[lane], steps[lane]) = (row, next_steps(plan, layout, row, &done[lane][row]));
                x
            });
            if steps.iter().flatten().all(Option::is_none) {
                break;
            }
            let mut round = Round {
                plan,
                steps: &steps,
                taken: [[false; MAX_BATCHES]; LANES],
                curve: &mut curve,
                saved: [Point::INFINITY; MAX_PUSHED],
                cx,
            };
            let point = round.clear_cofactor(Point::from_xz(&x, &F::ONE));
            round.descend(0, 0..plan.batches.len(), point, 0);
            for (lane, taken) in round.taken.into_iter().enumerate() {
                done[lane][rows[lane]]
                    .iter_mut()
                    .zip(taken)
                    .for_each(|(done, taken)| *done += u8::from(taken));
            }
        }
        for (lane, result) in curves.iter_mut().enumerate() {
            *result = super::Curve::trusted(curve.extract(lane).coefficient().to_bytes());
        }
    }
}

fn random_element<F: Field<Bytes = [u8; BYTES]>>(cx: &mut Context) -> F {
    loop {
        let mut bytes = cx.coins::<BYTES>();
        bytes.expose_mut()[BYTES - 1] &= 0x7f;
        let (element, canonical) = F::from_bytes(bytes.expose());
        if canonical.reveal(Public::RejectedDraw) {
            return element;
        }
    }
}

/// A uniform secret x for one of the wanted rows, and that row: 0 for the curve, 1 for its twist.
fn sample<F: Field<Bytes = [u8; BYTES]>>(
    curve: &Curve<F>,
    wanted: [bool; 2],
    cx: &mut Context,
) -> (F, usize) {
    loop {
        let x = random_element::<F>(cx);
        let mut blinded = curve.equation(&x).mul(&random_element::<F>(cx).square());
        declassify(&mut blinded, Public::BlindedSide);
        let symbol = blinded.legendre_vartime();
        let row = usize::from(symbol < 0);
        if symbol != 0 && wanted[row] {
            return (x, row);
        }
    }
}

/// What one random point in each lane gives: at most one isogeny for each batch.
struct Round<'a, 'hook, F, const LANES: usize> {
    plan: &'a Plan,
    steps: &'a [Steps; LANES],
    /// For each lane and batch, whether its step has found a kernel.
    taken: [[bool; MAX_BATCHES]; LANES],
    curve: &'a mut Curve<F>,
    /// Points that wait for later batches, and are pushed through each isogeny until then.
    saved: [Point<F>; MAX_PUSHED],
    cx: &'a mut Context<'hook>,
}

impl<F: FieldVector, const LANES: usize> Round<'_, '_, F, LANES> {
    /// Removes 4, and every prime that no step uses, from a point's order.
    fn clear_cofactor(&mut self, point: Point<F>) -> Point<F> {
        let mut point = self.curve.double(&self.curve.double(&point));
        for j in 0..PRIME_COUNT {
            self.curve.remove_prime(
                &mut point,
                &self.steps.each_ref().map(|steps| unused_prime(self.plan, steps, j)),
            );
            self.cx.report_progress();
        }
        point
    }

    /// Takes the steps of `batches`, given a point whose order divides the product of their degrees.
    fn descend(&mut self, node: usize, batches: Range<usize>, mut point: Point<F>, depth: usize) {
        if batches.len() == 1 {
            return self.take_step(batches.start, &point, depth);
        }
        let split = usize::from(self.plan.splits[node]);
        let (first, second) = (batches.start..split, split..batches.end);
        let second_node = node + first.len();
        let idle = |batches: &Range<usize>| {
            self.steps.iter().flat_map(|steps| &steps[batches.clone()]).all(Option::is_none)
        };
        if idle(&second) {
            return self.descend(node + 1, first, point, depth);
        }
        if !idle(&first) {
            self.saved[depth] = self.without(first.clone(), point);
            let for_first = self.without(second.clone(), point);
            self.descend(node + 1, first, for_first, depth + 1);
            point = self.saved[depth];
        }
        self.descend(second_node, second, point, depth);
    }

    /// Removes the degrees of these batches' steps from a point's order.
    fn without(&self, batches: Range<usize>, mut point: Point<F>) -> Point<F> {
        for k in batches {
            self.curve.remove_prime(
                &mut point,
                &self.steps.each_ref().map(|steps| Some(steps[k]?.chain)),
            );
        }
        point
    }

    /// Takes the isogeny of batch `k` in each lane where `kernel` has the degree as its order.
    fn take_step(&mut self, k: usize, kernel: &Point<F>, depth: usize) {
        let batch = &self.plan.batches[k];
        let primes = &PRIMES[batch.primes()];
        let (smallest, at_infinity) = (primes[0].value.into(), kernel.z().is_zero());
        let steps: [_; LANES] = array::from_fn(|lane| {
            let step = self.steps[lane][k]?;
            let found = !at_infinity.get(lane) & coin(smallest, step.degree, self.cx);
            self.taken[lane][k] = found.reveal(Public::StepOutcome);
            self.taken[lane][k].then_some(step)
        });
        if steps.iter().all(Option::is_none) {
            return;
        }
        let shape = Shape::new(primes.iter().map(|prime| prime.value.into()), batch.babies.into());
        let degrees = steps.map(|step| step.map_or(smallest, |step| step.degree));
        let real = Masks::from_fn(|lane| steps[lane].map_or(Mask::FALSE, |step| step.real));

        let mut images = self.saved;
        let codomain = isogeny(self.curve, kernel, degrees, shape, &mut images[..depth]);
        self.curve.a.assign_if(&codomain.a, real);
        self.curve.d.assign_if(&codomain.d, real);
        for (point, image) in self.saved.iter_mut().zip(&images[..depth]) {
            point.assign_if(image, real);
        }
        self.cx.report_progress();
    }
}
