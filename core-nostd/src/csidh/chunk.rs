//! Many independent actions, in chunks of eight SIMD lanes where the processor has AVX-512 IFMA.

use velu_asm::ct::Public;
use velu_asm::{Prime, SIMD_LANES};

use super::action::{self, Actions};
use super::plan::Plan;
use super::tables::ELEMENT_PLAN;
use super::{Csidh512, Curve, Element, Key, Parameters};
use crate::Context;

/// The fewest actions for which SIMD pays. A vector costs about as much as three single actions,
/// however many of its lanes are in use.
const FEWEST: usize = 4;

/// How many of `actions` waiting actions one thread should take at a time.
pub fn chunk_size(actions: usize) -> usize {
    chunk_size_of::<Csidh512>(actions)
}

pub(crate) fn chunk_size_of<P: Parameters>(actions: usize) -> usize {
    if actions >= FEWEST && P::Field::wide_is_quick() { actions.min(SIMD_LANES) } else { 1 }
}

/// Applies the i-th exponents to the i-th curve, for at most eight curves.
fn act_together<P: Parameters>(
    plan: &'static Plan,
    exponents: &[&P::PerPrime<i8>; SIMD_LANES],
    curves: &mut [P::Curve],
    cx: &mut Context,
) {
    if chunk_size_of::<P>(curves.len()) > 1 {
        let layouts = core::array::from_fn(|lane| {
            (lane < curves.len()).then(|| plan.lay_out(exponents[lane].as_ref()))
        });
        return P::walk_side_by_side(Actions { plan, layouts, curves, cx });
    }
    for (curve, exponents) in curves.iter_mut().zip(exponents) {
        *curve = action::act::<P>(plan, exponents.as_ref(), curve, cx);
    }
}

impl<P: Parameters> Key<P> {
    pub fn act_on_each(&self, curves: &mut [P::Curve], cx: &mut Context) {
        for curves in curves.chunks_mut(SIMD_LANES) {
            act_together::<P>(P::KEY_PLAN, &[self.exponents(); SIMD_LANES], curves, cx);
        }
    }
}

impl Element {
    /// Replaces the i-th curve with the one that the i-th element takes it to. The time varies
    /// only as in [`act_vartime`](Self::act_vartime).
    ///
    /// # Panics
    /// If there are not as many elements as curves.
    pub fn act_each_vartime(elements: &[Self], curves: &mut [Curve], cx: &mut Context) {
        assert_eq!(elements.len(), curves.len());
        for (elements, curves) in elements.chunks(SIMD_LANES).zip(curves.chunks_mut(SIMD_LANES)) {
            let reduced: [_; SIMD_LANES] =
                core::array::from_fn(|lane| elements.get(lane).map(|element| element.reduce(cx)));
            let exponents = reduced
                .each_ref()
                .map(|reduced| reduced.as_ref().map_or(&[0; _], |(exponents, _)| &**exponents));
            act_together::<Csidh512>(&ELEMENT_PLAN, &exponents, curves, cx);
            // Where the reduction found no exponents, the curve has not moved yet.
            for ((element, curve), (_, found)) in
                elements.iter().zip(curves).zip(reduced.iter().flatten())
            {
                if !found.reveal(Public::ReductionMiss) {
                    *curve = element.act_vartime(curve, cx);
                }
            }
        }
    }
}
