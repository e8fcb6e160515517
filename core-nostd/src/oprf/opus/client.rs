//! OPUS's client.

use core::ops::ControlFlow;

use velu_asm::ct::Mask;

use crate::csidh::{Curve, Element, SecretKey};
use crate::oprf::Window;
use crate::oprf::unblinding::Unblinding;
use crate::prf::{Input, Value};
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Secret, Step};

/// What the client hides its curves under.
#[derive(Clone, Copy, PartialEq)]
pub enum Blinds {
    /// Keys, as published. They reach only part of the class group, so whoever can solve CSIDH can
    /// tell which entries were selected.
    Short,
    /// Uniform elements, which hide the input from everyone and take half as long again.
    Uniform,
}

pub struct Rounds {
    window: Window,
    blinds: Blinds,
    round: usize,
    /// E_client, until it has been blinded and sent.
    curve: Option<Curve>,
    /// r_c, the negated sum of the blinds.
    pub unblinding: Unblinding,
}

impl Rounds {
    pub fn new(window: Window, blinds: Blinds) -> Self {
        let unblinding = Unblinding { element: Element::ZERO, intact: Mask::TRUE };
        Self { window, blinds, round: 0, curve: Some(Curve::BASE), unblinding }
    }

    /// Writes the blinded curve. After the last window it breaks, with the curve that asks for
    /// the final one in the outbox.
    #[inline(never)]
    pub fn next(
        &mut self,
        input: &Input,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> ControlFlow<(), Step<Value>> {
        let Some(curve) = self.curve.take() else { return ControlFlow::Continue(Step::Receive) };
        let (blinded, blind) = if cfg!(feature = "hybrid") && self.blinds == Blinds::Uniform {
            // A retry shows nothing but the blind's own luck.
            let blind = Element::random(cx);
            (blind.act_vartime(&curve, cx), blind)
        } else {
            let blind = SecretKey::random(cx);
            (blind.act(&curve, cx), Element::from(&blind))
        };
        outbox.start(Kind::OpusCurve).put_u16(self.round).put(blinded.as_bytes());
        self.unblinding.element -= &blind;
        if self.round * self.window.bits() == input.length().bits() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(Step::Send)
    }

    /// Takes the entry that the input selects. Only that one is validated, and the verdict stays secret.
    #[inline(never)]
    pub fn receive(mut self, input: &Input, table: &[u8]) -> Result<Self, Error> {
        if self.curve.is_some() {
            return Err(Error::OutOfTurn);
        }
        let mut reader = Reader::open_numbered(table, Kind::OpusTable, self.round)?;
        let choice = input.window(self.round, self.window.bits());
        let mut selected = Secret::zero();
        for entry in 0..1 << self.window.bits() {
            Mask::equal(entry, choice).copy(selected.expose_mut(), reader.bytes(Curve::BYTES)?);
        }
        reader.end()?;
        let (curve, valid) = Curve::validate_secret(selected.expose());
        self.unblinding.intact &= valid;
        self.curve = Some(curve);
        self.round += 1;
        Ok(self)
    }
}
