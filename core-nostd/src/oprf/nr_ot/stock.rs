//! Final curves for NR-OT, made before any client asks.

use std::panic::RefUnwindSafe;

use crate::Context;
use crate::csidh::{Curve, Element, chunk_size};

/// The one group action that NR-OT needs from a server: a uniform secret t, and t * E0. It serves
/// any key, once, so it cannot be copied. It is always boxed, so that moving it leaves no copy of t.
pub struct FinalCurve {
    pub(super) t: Element,
    pub(super) curve: Curve,
}

impl FinalCurve {
    pub(super) fn new(cx: &mut Context) -> Box<Self> {
        let t = Element::random(cx);
        Box::new(Self { curve: t.act_vartime(&Curve::BASE, cx), t })
    }

    /// Makes as many final curves as this processor computes most cheaply at once.
    pub fn several(cx: &mut Context) -> impl Iterator<Item = Box<Self>> + use<> {
        let elements: Vec<_> = (0..chunk_size(usize::MAX)).map(|_| Element::random(cx)).collect();
        let mut curves = vec![Curve::BASE; elements.len()];
        Element::act_each_vartime(&elements, &mut curves, cx);
        curves
            .into_iter()
            .enumerate()
            .map(move |(i, curve)| Box::new(Self { t: elements[i].clone(), curve }))
    }
}

/// Where a server gets final curves that were made in advance. `()` is a stock that is always empty.
pub trait Stock: Send + Sync + RefUnwindSafe + 'static {
    /// A final curve, if one is ready. Otherwise the evaluation makes its own.
    fn take(&self) -> Option<Box<FinalCurve>>;
}

impl Stock for () {
    fn take(&self) -> Option<Box<FinalCurve>> {
        None
    }
}

#[test]
fn each_final_curve_is_its_own_t_applied_to_the_base_curve() {
    let cx = &mut Context::seeded(1);
    for made in FinalCurve::several(cx).chain([FinalCurve::new(cx)]) {
        assert_eq!(made.t.act_vartime(&Curve::BASE, cx).as_bytes(), made.curve.as_bytes());
    }
}
