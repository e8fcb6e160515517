//! Many independent actions at once, eight at a time where the processor has AVX-512 IFMA.

use velu_asm::ct::Public;
use velu_asm::p512::{self, SIMD_LANES};

use super::action::{self, Actions};
use super::plan::Plan;
use super::tables::{ELEMENT_PLAN, KEY_PLAN};
use super::{Curve, Element, Exponents, SecretKey};
use crate::Context;

/// Eight ways cost the same however many are in use, which is about as much as three single actions.
const FEWEST: usize = 4;

/// How many of `actions` waiting actions one thread should take at a time.
pub fn batch_size(actions: usize) -> usize {
    if actions >= FEWEST && p512::wide_is_quick() { actions.min(SIMD_LANES) } else { 1 }
}

/// Applies the i-th exponents to the i-th curve, of at most eight.
fn act_together(
    plan: &Plan,
    exponents: &[&Exponents<i8>; SIMD_LANES],
    curves: &mut [Curve],
    cx: &mut Context,
) {
    if batch_size(curves.len()) > 1 {
        let layouts =
            core::array::from_fn(|way| (way < curves.len()).then(|| plan.lay_out(exponents[way])));
        return p512::run_wide(Actions { plan, layouts, curves, cx });
    }
    for (curve, exponents) in curves.iter_mut().zip(exponents) {
        *curve = action::act(plan, exponents, curve, cx);
    }
}

impl SecretKey {
    /// Replaces each curve with the one that this key takes it to.
    pub fn act_on_each(&self, curves: &mut [Curve], cx: &mut Context) {
        for curves in curves.chunks_mut(SIMD_LANES) {
            act_together(&KEY_PLAN, &[self.exponents(); SIMD_LANES], curves, cx);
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
                core::array::from_fn(|way| elements.get(way).map(|element| element.reduce(cx)));
            let exponents = reduced
                .each_ref()
                .map(|reduced| reduced.as_ref().map_or(&[0; _], |(exponents, _)| &**exponents));
            act_together(&ELEMENT_PLAN, &exponents, curves, cx);
            // A miss has left its curve unmoved.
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
