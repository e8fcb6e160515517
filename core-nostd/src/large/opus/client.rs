//! The client.

use velu_asm::ct::Mask;

use super::blinds::Blinds;
use super::messages::Terms;
use crate::csidh::validation::Validation;
use crate::csidh::{Allowance, Bytes, Walking};
use crate::large::prf::Value;
use crate::large::{Curve, Size};
use crate::oprf::Window;
use crate::prf::Input;
use crate::secret::SecretArray;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox, Party, Step};

/// The client's side of one evaluation.
pub struct Client<S: Size> {
    input: Input,
    terms: Terms,
    blinds: Blinds,
    round: usize,
    /// Whether every entry that it selected was valid.
    intact: Mask,
    state: State<S>,
}

enum State<S: Size> {
    SendStart,
    Begin,
    Blind(Walking<S>),
    /// How many of the table's parts have arrived, and the selected entry if it was among them.
    ExpectTable(usize, SecretArray<u8, Bytes<S>>),
    /// Only the selected entry is validated, and the verdict stays secret.
    ValidateEntry(Validation<S>),
    ExpectFinalCurve,
    ValidateFinalCurve(Validation<S>),
    Unblind(Walking<S>),
    Finish(Curve<S>),
    Over,
}

impl<S: Size> Client<S> {
    /// A client that takes `window` bits of its input in each round.
    pub fn new(input: Input, window: Window, cx: &mut Context) -> Self {
        let (terms, blinds) = (Terms { window, length: input.length() }, Blinds::new(cx));
        Self { input, terms, blinds, round: 0, intact: Mask::TRUE, state: State::SendStart }
    }

    /// Goes on towards the next message. False if there was nothing left to do.
    fn advance(&mut self, allowance: &mut Allowance, cx: &mut Context) -> Result<bool, Error> {
        match &mut self.state {
            State::Begin => self.blind(&Curve::BASE),
            State::Blind(action) => return Ok(action.advance(allowance, cx)),
            State::ValidateEntry(validation) => {
                if !validation.advance(allowance) {
                    let (curve, valid) = validation.finish_secret();
                    self.intact &= valid;
                    self.blind(&curve);
                }
            }
            State::ValidateFinalCurve(validation) => {
                if !validation.advance(allowance) {
                    let curve = validation.finish()?;
                    self.unblind(curve);
                }
            }
            State::Unblind(action) => {
                if !action.advance(allowance, cx) {
                    let curve = action.finish(cx);
                    self.unblind(curve);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[inline(never)]
    fn blind(&mut self, curve: &Curve<S>) {
        self.state = State::Blind(self.blinds.push().begin_action(curve));
    }

    #[inline(never)]
    fn unblind(&mut self, curve: Curve<S>) {
        self.state = match self.blinds.pop_inverse() {
            Some(inverse) => State::Unblind(inverse.begin_action(&curve)),
            None => State::Finish(curve),
        };
    }

    fn step(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value<S>>, Error> {
        while self.advance(&mut Allowance::unlimited(), cx)? {}
        self.conclude(outbox, cx)
    }

    /// The step that the computing has led up to.
    #[inline(never)]
    fn conclude(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value<S>>, Error> {
        let step;
        (self.state, step) = match &mut self.state {
            State::SendStart => {
                self.terms.write::<S>(outbox);
                (State::Begin, Step::Send)
            }
            State::Blind(action) => {
                outbox.start(Kind::OpusCurve).put_u16(self.round).put(action.finish(cx).as_bytes());
                let is_last = self.round == self.terms.rounds();
                let table = State::ExpectTable(0, SecretArray::default());
                (if is_last { State::ExpectFinalCurve } else { table }, Step::Send)
            }
            State::ExpectTable(..) | State::ExpectFinalCurve => return Ok(Step::Receive),
            State::Finish(curve) => {
                let input = self.input.randomised_unless(self.intact, cx);
                (State::Over, Step::Done(Value { input, curve: curve.clone() }))
            }
            _ => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn take(&mut self, message: &[u8]) -> Result<(), Error> {
        match &mut self.state {
            State::ExpectTable(part, selected) => {
                let (parts, entries) = self.terms.table::<S>();
                let number = self.round * parts + *part;
                let mut reader = Reader::open_numbered(message, Kind::OpusTable, number)?;
                let choice = self.input.window(self.round, self.terms.window.bits());
                for entry in *part * entries..(*part + 1) * entries {
                    Mask::equal(entry as u32, choice).copy(selected, reader.bytes(S::CURVE_BYTES)?);
                }
                reader.end()?;
                *part += 1;
                if *part == parts {
                    self.round += 1;
                    self.state = State::ValidateEntry(Validation::new(&selected.0));
                }
            }
            State::ExpectFinalCurve => {
                let curve = Reader::open(message, Kind::FinalCurve)?.last_array()?;
                self.state = State::ValidateFinalCurve(Validation::new(curve));
            }
            _ => return Err(Error::OutOfTurn),
        }
        Ok(())
    }

    #[inline(never)]
    fn end(&mut self) {
        self.state = State::Over;
    }
}

/// A final curve that is not valid is found by `work` or `next`, and not by `receive`.
impl<S: Size> Party for Client<S> {
    type Output = Value<S>;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Value<S>>, Error> {
        self.step(outbox, cx).inspect_err(|_| self.end())
    }

    #[inline(never)]
    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        self.take(message).inspect_err(|_| self.end())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        self.advance(&mut Allowance::slice_at(S::CODE), cx).inspect_err(|_| self.end())
    }
}
