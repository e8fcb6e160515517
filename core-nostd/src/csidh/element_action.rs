//! An action of CSIDH-512, which may begin by reducing an element of the class group.

use velu_asm::ct::Mask;

use super::action::{Paused, Resume, Walks};
use super::plan::Plan;
use super::reduction::Reduction;
use super::slice::Allowance;
use super::{Csidh512, Curve, Exponents};
use crate::Context;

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
    Walk(Paused<Csidh512>),
    Done,
}

impl Action {
    #[inline(never)]
    pub(super) fn by_exponents(
        plan: &'static Plan,
        exponents: &Exponents<i8>,
        curve: &Curve,
    ) -> Self {
        let stage = Stage::Walk(Paused::new(plan, exponents));
        Self { plan, curve: curve.clone(), found: Mask::TRUE, stage }
    }

    pub(super) fn after(reduction: Reduction, plan: &'static Plan, curve: &Curve) -> Self {
        Self { plan, curve: curve.clone(), found: Mask::FALSE, stage: Stage::Reduce(reduction) }
    }

    /// Goes on while the allowance lasts. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance, cx: &mut Context) -> bool {
        let Self { plan, curve, stage, .. } = self;
        match stage {
            Stage::Reduce(reduction) => {
                if reduction.advance(plan, allowance, cx) {
                    self.begin_walk();
                }
            }
            Stage::Walk(paused) => {
                if Csidh512::walk(Resume { plan, paused, curve, allowance, cx }) {
                    *stage = Stage::Done;
                }
            }
            Stage::Done => return false,
        }
        true
    }

    #[inline(never)]
    fn begin_walk(&mut self) {
        if let Stage::Reduce(reduction) = &self.stage {
            self.found = reduction.found;
            self.stage = Stage::Walk(Paused::new(self.plan, &reduction.chosen[..]));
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
