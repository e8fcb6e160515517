//! The client's last step, which every evaluator shares.

use velu_asm::ct::Mask;

use crate::Context;
use crate::csidh::{Action, Curve, Element};
use crate::prf::{Input, Value};

/// What an evaluator leaves with the client.
#[derive(Clone)]
pub struct Unblinding {
    /// Takes the server's final curve to the PRF's.
    pub element: Element,
    /// Whether all that the client selected was valid.
    pub intact: Mask,
}

impl Unblinding {
    /// The PRF's value. Unless the exchange was intact, its output is random.
    #[inline(never)]
    pub fn apply(&self, input: &Input, final_curve: &Curve, cx: &mut Context) -> Value {
        value(input, &mut self.element.begin_action(final_curve), self.intact, cx)
    }
}

/// The end of [`Unblinding::apply`], from its action.
#[inline(never)]
pub(super) fn value(input: &Input, action: &mut Action, intact: Mask, cx: &mut Context) -> Value {
    let (curve, found) = action.finish(cx);
    Value { input: input.randomised_unless(intact & found, cx), curve }
}
