//! Actions: one that can be done in slices, and several side by side.

use velu_asm::{Field, FieldVector, Job, SIMD_LANES, WideJob};

use super::dimensions::{Bytes, Dimensions, Supersingular};
use super::plan::{Layout, Plan};
use super::slice::Allowance;
use super::walk::{Position, VALUES, Values, Walk};
use crate::Context;
use crate::secret::SecretArray;

/// Runs a size's walks in its field. These functions are not generic, so that the arithmetic is compiled
/// once and at this crate's level of optimisation, whichever crates use the size.
pub(crate) trait Walks: Dimensions {
    fn walk(job: Resume<Self>) -> bool;
    fn walk_side_by_side(job: Actions<Self, SIMD_LANES>);
}

/// Applies exponents that `plan` holds to a supersingular curve.
pub(super) fn act<P: Walks>(
    plan: &'static Plan,
    exponents: &[i8],
    curve: &P::Curve,
    cx: &mut Context,
) -> P::Curve {
    Walking::<P>::new(plan, exponents, curve).finish(cx)
}

/// An action by exponents, in progress.
pub(crate) struct Walking<P: Dimensions> {
    plan: &'static Plan,
    /// The curve that it starts from, and in the end its result.
    curve: P::Curve,
    paused: Option<Paused<P>>,
}

impl<P: Walks> Walking<P> {
    #[inline(never)]
    pub fn new(plan: &'static Plan, exponents: &[i8], curve: &P::Curve) -> Self {
        Self { plan, curve: curve.clone(), paused: Some(Paused::new(plan, exponents)) }
    }

    /// Leaves out every batch that has nothing but dummies, and so shows which those are.
    #[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
    pub(super) fn skip_dummies_vartime(&mut self) {
        if let Some(Paused { layouts: [Some(layout)], position, .. }) = &mut self.paused {
            position.skip_dummies_vartime(self.plan, layout);
        }
    }

    /// Goes on while the allowance lasts. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance, cx: &mut Context) -> bool {
        let Some(paused) = &mut self.paused else { return false };
        if P::walk(Resume { plan: self.plan, paused, curve: &mut self.curve, allowance, cx }) {
            self.paused = None;
        }
        true
    }

    /// Does whatever is left, and gives the curve.
    pub fn finish(&mut self, cx: &mut Context) -> P::Curve {
        self.advance(&mut Allowance::unlimited(), cx);
        self.curve.clone()
    }
}

/// A walk between two slices, in a form that every back end reads.
pub(super) struct Paused<P: Dimensions> {
    layouts: [Option<Layout<P>>; 1],
    position: Position<P, 1>,
    /// Whether the walk has begun, and left its values here.
    has_values: bool,
    values: [SecretArray<u8, Bytes<P>>; VALUES],
}

impl<P: Dimensions> Paused<P> {
    pub fn new(plan: &Plan, exponents: &[i8]) -> Self {
        let (layouts, position) = ([Some(plan.lay_out(exponents))], Position::start());
        Self { layouts, position, has_values: false, values: Default::default() }
    }

    /// This and `store` are never inlined, so that their stack is free during the walk.
    #[inline(never)]
    fn load<F: Field<Bytes = Bytes<P>>>(&self, values: &mut Values<F>, start: &P::Curve) {
        if self.has_values {
            for (value, bytes) in values.each().into_iter().zip(&self.values) {
                *value = F::from_bytes(&bytes.0).0;
            }
        } else {
            values.start_at(&F::from_bytes(start.coefficient()).0);
        }
    }

    #[inline(never)]
    fn store<F: Field<Bytes = Bytes<P>>>(&mut self, values: &mut Values<F>) {
        for (value, bytes) in values.each().into_iter().zip(&mut self.values) {
            bytes.0 = value.to_bytes();
        }
        self.has_values = true;
    }
}

/// One slice of a walk.
pub(crate) struct Resume<'a, 'hook, P: Dimensions> {
    pub(super) plan: &'a Plan,
    pub(super) paused: &'a mut Paused<P>,
    pub(super) curve: &'a mut P::Curve,
    pub(super) allowance: &'a mut Allowance,
    pub(super) cx: &'a mut Context<'hook>,
}

impl<P: Dimensions> Job<P::Field> for Resume<'_, '_, P> {
    /// Whether the curve has arrived.
    type Output = bool;

    #[inline(never)]
    fn run<F: Field<Bytes = Bytes<P>>>(self) -> bool {
        let Self { plan, paused, curve, allowance, cx } = self;
        let mut values = Values::EMPTY;
        paused.load::<F>(&mut values, curve);
        let Paused { layouts, position, .. } = paused;
        let has_arrived = Walk::advance((plan, layouts), (position, &mut values), allowance, cx);
        if has_arrived {
            arrive::<P, F>(&values, curve);
        } else {
            paused.store(&mut values);
        }
        has_arrived
    }
}

#[inline(never)]
fn arrive<P: Dimensions, F: Field<Bytes = Bytes<P>>>(values: &Values<F>, curve: &mut P::Curve) {
    *curve = P::Curve::trusted(values.curve.coefficient().to_bytes());
}

/// An action in each SIMD lane, which replaces its curve. Lanes past the last curve have no
/// layout, and stay idle.
pub(crate) struct Actions<'a, 'hook, P: Dimensions, const LANES: usize> {
    pub(super) plan: &'a Plan,
    pub(super) layouts: [Option<Layout<P>>; LANES],
    pub(super) curves: &'a mut [P::Curve],
    pub(super) cx: &'a mut Context<'hook>,
}

impl<P: Dimensions> WideJob<P::Field> for Actions<'_, '_, P, SIMD_LANES> {
    fn run<F: FieldVector<Scalar: Field<Bytes = Bytes<P>>>>(self) {
        self.walk::<F>();
    }
}

impl<P: Dimensions, const LANES: usize> Actions<'_, '_, P, LANES> {
    #[inline(never)]
    pub(super) fn walk<F: FieldVector<Scalar: Field<Bytes = Bytes<P>>>>(self) {
        let Self { plan, layouts, curves, cx } = self;
        let idle = P::Curve::BASE;
        let start =
            |lane: usize| Field::from_bytes(curves.get(lane).unwrap_or(&idle).coefficient()).0;
        let (mut position, mut values) = (Position::start(), Values::EMPTY);
        values.start_at(&F::gather(start));
        Walk::advance(
            (plan, &layouts),
            (&mut position, &mut values),
            &mut Allowance::unlimited(),
            cx,
        );
        for (lane, result) in curves.iter_mut().enumerate() {
            *result = P::Curve::trusted(values.curve.extract(lane).coefficient().to_bytes());
        }
    }
}
