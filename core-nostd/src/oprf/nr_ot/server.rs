//! NR-OT's server, with its one action done in advance.

#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::Arc;

use super::blinded::BlindedKeys;
use super::stock::{FinalCurve, Stock};
use crate::csidh::{Curve, Element};
use crate::oprf::start::Start;
use crate::ot::Sender;
use crate::{Context, Error, Outbox, Step};

pub struct Transfers<S> {
    sender: S,
    offer: BlindedKeys,
    stock: Arc<dyn Stock>,
    /// The requests that have yet to arrive.
    awaited: usize,
    /// The final curve, E_fin. It is taken at the last request, so that a client that stalls costs no action.
    final_curve: Option<Curve>,
}

impl<S: Sender> Transfers<S> {
    /// `keys` are k0 … kn.
    pub fn new(
        keys: Vec<Element>,
        start: &Start,
        stock: Arc<dyn Stock>,
        cx: &mut Context,
    ) -> Result<Self, Error> {
        let batch = start.batch(S::CHOICE_BITS);
        let (awaited, t) = (batch.transfers, &Element::ZERO);
        let offer = BlindedKeys::new(keys, awaited, t, || Element::random(cx));
        Ok(Self { sender: S::new(batch, cx)?, offer, stock, awaited, final_curve: None })
    }

    /// Over a sender whose transfers are prepared, and which awaits one message of choices.
    pub fn prepared(
        keys: Vec<Element>,
        sender: S,
        stock: Arc<dyn Stock>,
        cx: &mut Context,
    ) -> Self {
        let transfers = (keys.len() - 1) / S::CHOICE_BITS;
        let offer = BlindedKeys::new(keys, transfers, &Element::ZERO, || Element::random(cx));
        Self { sender, offer, stock, awaited: 1, final_curve: None }
    }

    pub fn receive(mut self, message: &[u8], cx: &mut Context) -> Result<Self, Error> {
        if self.awaited == 1 {
            let prepared = self.stock.take().unwrap_or_else(|| FinalCurve::new(cx));
            self.offer.add_to_t(&prepared.t);
            self.final_curve = Some(prepared.curve.clone());
        }
        self.awaited = self.awaited.saturating_sub(1);
        self.sender.receive(&self.offer, message, cx)?;
        Ok(self)
    }

    pub fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Curve>, Error> {
        match self.sender.next(&self.offer, outbox, cx)?.into_flow() {
            ControlFlow::Continue(step) => Ok(step),
            ControlFlow::Break(()) => {
                self.final_curve.take().map(Step::Done).ok_or(Error::OutOfTurn)
            }
        }
    }
}
