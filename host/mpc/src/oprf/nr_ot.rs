//! NR-OT (Figure 7 of the OPUS paper) for many inputs.

use velu_asm::ct::Mask;
use velu_core::csidh::{Curve, Element};
use velu_core::internal::oprf::{BlindedKeys, Unblinding};
use velu_core::internal::prf::parts;
use velu_core::prf::{Input, Key, Value};
use velu_core::{Context, Error};

use super::plain::act_on_base_vartime;
use super::{Pay, Request, on_every_core, transfers};
use crate::Link;
use crate::ot::{Receiver, Renew, Sender};

pub async fn answer<S: Sender + Renew>(
    request: Request,
    key: &Key,
    pay: Pay<'_>,
    link: &mut Link,
) -> Result<(), Error> {
    let keys: Vec<Element> = parts(key).iter().map(Into::into).collect();
    let prepare = |inputs: usize, cx: &mut Context| {
        let ts: Vec<_> = (0..inputs).map(|_| Element::random(cx)).collect();
        let offers = on_every_core(&ts, cx, |t, cx| {
            BlindedKeys::new(keys.clone(), request.length.bits(), t, || Element::random(cx))
        });
        (offers, act_on_base_vartime(&ts, cx).iter().map(|curve| *curve.as_bytes()).collect())
    };
    transfers::answer::<S, _, _>(request, Element::BYTES, prepare, pay, link).await
}

pub async fn query<R: Receiver + Renew>(
    request: Request,
    inputs: &[Input],
    link: &mut Link,
) -> Result<Vec<Value>, Error> {
    // Any bytes are some element. Rejecting a few would show which message was chosen.
    let finish = |input: &Input, messages: &[u8], last: &[u8; Curve::BYTES], cx: &mut Context| {
        let mut sum = Element::ZERO;
        messages.chunks(Element::BYTES).for_each(|message| sum += &Element::from_bytes(message));
        Ok(Unblinding { element: sum, intact: Mask::TRUE }.apply(
            input,
            &Curve::validate(last)?,
            cx,
        ))
    };
    transfers::query::<R, _, _>(request, Element::BYTES, inputs, finish, link).await
}
