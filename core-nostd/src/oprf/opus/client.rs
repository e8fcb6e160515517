//! OPUS's client.

use core::ops::ControlFlow;

use velu_asm::ct::{Mask, Public};

use crate::csidh::{Action, Allowance, Curve, Element, SecretKey, Validation};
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
    stage: Stage,
    /// r_c, the negated sum of the blinds.
    pub unblinding: Unblinding,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum Stage {
    Begin,
    Blind(Action, Element),
    ExpectTable,
    Validate(Validation),
}

impl Rounds {
    pub fn new(window: Window, blinds: Blinds) -> Self {
        let unblinding = Unblinding { element: Element::ZERO, intact: Mask::TRUE };
        Self { window, blinds, round: 0, stage: Stage::Begin, unblinding }
    }

    /// Goes on towards the next message. False if there was nothing left to do.
    pub fn advance(&mut self, allowance: &mut Allowance, cx: &mut Context) -> bool {
        match &mut self.stage {
            Stage::Validate(validation) => {
                if !validation.advance(allowance) {
                    let (curve, valid) = validation.finish_secret();
                    self.unblinding.intact &= valid;
                    self.draw(&curve, cx);
                }
            }
            Stage::Begin => self.draw(&Curve::BASE, cx),
            Stage::Blind(action, _) => return action.advance(allowance, cx),
            Stage::ExpectTable => return false,
        }
        true
    }

    #[inline(never)]
    fn draw(&mut self, curve: &Curve, cx: &mut Context) {
        self.stage = if cfg!(feature = "hybrid") && self.blinds == Blinds::Uniform {
            let blind = Element::random(cx);
            Stage::Blind(blind.begin_action(curve), blind)
        } else {
            let blind = SecretKey::random(cx);
            Stage::Blind(blind.begin_action(curve), Element::from(&blind))
        };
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
        while self.advance(&mut Allowance::unlimited(), cx) {}
        let Stage::Blind(action, blind) = &mut self.stage else {
            return ControlFlow::Continue(Step::Receive);
        };
        let (mut blinded, found) = action.finish(cx);
        // A retry shows nothing but the blind's own luck. It is too rare to be worth slicing.
        if self.blinds == Blinds::Uniform && !found.reveal(Public::ReductionMiss) {
            blinded = blind.act_vartime(&blinded, cx);
        }
        outbox.start(Kind::OpusCurve).put_u16(self.round).put(blinded.as_bytes());
        self.unblinding.element -= blind;
        self.stage = Stage::ExpectTable;
        if self.round * self.window.bits() == input.length().bits() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(Step::Send)
    }

    /// Takes the entry that the input selects. Only that one is validated, and the verdict stays secret.
    #[inline(never)]
    pub fn receive(&mut self, input: &Input, table: &[u8]) -> Result<(), Error> {
        let Stage::ExpectTable = self.stage else { return Err(Error::OutOfTurn) };
        let mut reader = Reader::open_numbered(table, Kind::OpusTable, self.round)?;
        let choice = input.window(self.round, self.window.bits());
        let mut selected = Secret::zero();
        for entry in 0..1 << self.window.bits() {
            Mask::equal(entry, choice).copy(selected.expose_mut(), reader.bytes(Curve::BYTES)?);
        }
        reader.end()?;
        self.stage = Stage::Validate(Validation::new(selected.expose()));
        self.round += 1;
        Ok(())
    }
}
