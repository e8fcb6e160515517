//! NR-OT's client, which sums what the transfers deliver.

use velu_asm::ct::Mask;

use crate::csidh::Element;
use crate::oprf::start::Start;
use crate::oprf::unblinding::Unblinding;
use crate::ot::{Receiver, Selection};
use crate::prf::Input;
use crate::{Context, Error, Outbox, Step};

pub struct Transfers<R> {
    receiver: R,
    /// K, the sum of the blinded keys.
    sum: Element,
}

struct Summing<'a> {
    input: &'a Input,
    width: usize,
    sum: &'a mut Element,
}

impl Selection for Summing<'_> {
    fn choice(&self, transfer: usize) -> u32 {
        self.input.window(transfer, self.width)
    }

    /// Any bytes are some element. Rejecting a few would show which message was chosen.
    fn accept(&mut self, _transfer: usize, message: &[u8]) {
        *self.sum += &Element::from_bytes(message);
    }
}

impl<R: Receiver> Transfers<R> {
    pub fn new(start: &Start, cx: &mut Context) -> Result<Self, Error> {
        R::new(start.batch(R::CHOICE_BITS), cx).map(Self::over)
    }

    /// Over a receiver that has yet to be given its choices.
    pub fn over(receiver: R) -> Self {
        Self { receiver, sum: Element::ZERO }
    }

    pub fn receive(
        &mut self,
        input: &Input,
        message: &[u8],
        cx: &mut Context,
    ) -> Result<(), Error> {
        let selection = &mut Summing { input, width: R::CHOICE_BITS, sum: &mut self.sum };
        self.receiver.receive(selection, message, cx)
    }

    pub fn next(
        &mut self,
        input: &Input,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Step<Unblinding>, Error> {
        let step = self.receiver.next(
            &Summing { input, width: R::CHOICE_BITS, sum: &mut self.sum },
            outbox,
            cx,
        )?;
        Ok(step.map(|()| Unblinding { element: self.sum.clone(), intact: Mask::TRUE }))
    }
}
