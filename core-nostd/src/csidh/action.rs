//! Actions: one that can be done in slices, and several side by side.

use velu_asm::ct::Mask;
use velu_asm::p512::{self, BYTES};
use velu_asm::{Field, FieldVector};

use super::plan::{Layout, Plan};
use super::reduction::Reduction;
use super::slice::Allowance;
use super::walk::{Position, VALUES, Values, Walk};
use super::{Curve, Exponents};
use crate::{Context, Secret};

/// Applies exponents that `plan` holds to a supersingular curve.
pub(super) fn act(
    plan: &'static Plan,
    exponents: &Exponents<i8>,
    curve: &Curve,
    cx: &mut Context,
) -> Curve {
    Action::by_exponents(plan, exponents, curve).finish(cx).0
}

/// An action in progress.
pub(crate) struct Action {
    plan: &'static Plan,
    /// The curve that it starts from, and in the end its result.
    curve: Curve,
    /// Whether there are exponents to act with.
    found: Mask,
    stage: Stage,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    Reduce(Reduction),
    Walk(Paused),
    Done,
}

/// A walk between two slices, in a form that every back end reads.
struct Paused {
    layouts: [Option<Layout>; 1],
    position: Position<1>,
    /// Whether the walk has begun, and left its values here.
    has_values: bool,
    values: Secret<{ VALUES * BYTES }>,
}

impl Stage {
    fn walk(plan: &Plan, exponents: &Exponents<i8>) -> Self {
        let (layouts, position) = ([Some(plan.lay_out(exponents))], Position::START);
        Self::Walk(Paused { layouts, position, has_values: false, values: Secret::zero() })
    }
}

impl Action {
    #[inline(never)]
    pub(super) fn by_exponents(
        plan: &'static Plan,
        exponents: &Exponents<i8>,
        curve: &Curve,
    ) -> Self {
        Self { plan, curve: curve.clone(), found: Mask::TRUE, stage: Stage::walk(plan, exponents) }
    }

    pub(super) fn after(reduction: Reduction, plan: &'static Plan, curve: &Curve) -> Self {
        Self { plan, curve: curve.clone(), found: Mask::FALSE, stage: Stage::Reduce(reduction) }
    }

    /// Goes on while the allowance lasts. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance, cx: &mut Context) -> bool {
        match &mut self.stage {
            Stage::Reduce(reduction) => {
                if reduction.advance(self.plan, allowance, cx) {
                    self.begin_walk();
                }
            }
            Stage::Walk(paused) => {
                if p512::run(Resume {
                    plan: self.plan,
                    paused,
                    curve: &mut self.curve,
                    allowance,
                    cx,
                }) {
                    self.stage = Stage::Done;
                }
            }
            Stage::Done => return false,
        }
        true
    }

    #[inline(never)]
    fn begin_walk(&mut self) {
        if let Stage::Reduce(reduction) = &self.stage {
            (self.found, self.stage) = (reduction.found, Stage::walk(self.plan, &reduction.chosen));
        }
    }

    /// Does whatever is left, and gives the curve. Unless the mask is set, the reduction found no
    /// exponents, and the curve has not moved.
    #[inline(never)]
    pub fn finish(&mut self, cx: &mut Context) -> (Curve, Mask) {
        while self.advance(&mut Allowance::unlimited(), cx) {}
        (self.curve.clone(), self.found)
    }
}

struct Resume<'a, 'hook> {
    plan: &'a Plan,
    paused: &'a mut Paused,
    curve: &'a mut Curve,
    allowance: &'a mut Allowance,
    cx: &'a mut Context<'hook>,
}

impl p512::Job for Resume<'_, '_> {
    /// Whether the curve has arrived.
    type Output = bool;

    #[inline(never)]
    fn run<F: Field<Bytes = [u8; BYTES]>>(self) -> bool {
        let Self { plan, paused, curve, allowance, cx } = self;
        let Paused { layouts, position, has_values, values: stored } = paused;
        let mut values = Values::new(&F::from_bytes(curve.as_bytes()).0);
        let stored = stored.expose_mut().as_chunks_mut().0;
        if core::mem::replace(has_values, true) {
            for (value, bytes) in values.each().into_iter().zip(&*stored) {
                *value = F::from_bytes(bytes).0;
            }
        }
        if Walk::advance((plan, layouts), (position, &mut values), allowance, cx) {
            *curve = Curve::trusted(values.curve.coefficient().to_bytes());
            return true;
        }
        values.each().into_iter().zip(stored).for_each(|(value, bytes)| *bytes = value.to_bytes());
        false
    }
}

/// An action in each SIMD lane, which replaces its curve. Lanes past the last curve have no
/// layout, and stay idle.
pub(super) struct Actions<'a, 'hook, const LANES: usize> {
    pub plan: &'a Plan,
    pub layouts: [Option<Layout>; LANES],
    pub curves: &'a mut [Curve],
    pub cx: &'a mut Context<'hook>,
}

impl p512::WideJob for Actions<'_, '_, { p512::SIMD_LANES }> {
    fn run<F: FieldVector<Scalar: Field<Bytes = [u8; BYTES]>>>(self) {
        self.walk::<F>();
    }
}

impl<const LANES: usize> Actions<'_, '_, LANES> {
    #[inline(never)]
    pub fn walk<F: FieldVector<Scalar: Field<Bytes = [u8; BYTES]>>>(self) {
        let Self { plan, layouts, curves, cx } = self;
        let start =
            |lane: usize| Field::from_bytes(curves.get(lane).unwrap_or(&Curve::BASE).as_bytes()).0;
        let (mut position, mut values) = (Position::START, Values::new(&F::gather(start)));
        Walk::advance(
            (plan, &layouts),
            (&mut position, &mut values),
            &mut Allowance::unlimited(),
            cx,
        );
        for (lane, result) in curves.iter_mut().enumerate() {
            *result = Curve::trusted(values.curve.extract(lane).coefficient().to_bytes());
        }
    }
}
