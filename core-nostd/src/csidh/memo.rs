//! Slices for straight-line code that takes many actions, as CSIKE and CSI-FiSh do.
//!
//! Such code asks a [`Pace`] for each long or random piece. Under a [`Memo`] it halts at the first
//! piece that has no result yet, and is run again from its start once that has one.

use core::mem::take;

use velu_asm::ct::{Mask, Public};
use zeroize::Zeroize;

use super::{Action, Allowance, Curve, Element, Supersingular, Validation};
use crate::secret::field;
use crate::{Context, CurveFault, Error, Secret};

/// Room for the results of a signature and all around it. Any more are computed at one go.
const BYTES: usize = 2560;

/// Why paced code has stopped short.
pub(crate) enum Halt {
    Paused,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// How much of paced code to run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Slice,
    Rest,
}

/// The pieces that one computation has finished, and the one that it is at.
pub(crate) struct Memo {
    results: Secret<BYTES>,
    length: usize,
    pending: Pending,
}

#[expect(clippy::large_enum_variant, reason = "there is no allocator")]
enum Pending {
    Nothing,
    Action(Action),
    Validation(Validation),
}

impl Memo {
    pub const fn new() -> Self {
        Self { results: Secret::zero(), length: 0, pending: Pending::Nothing }
    }

    /// Goes on with `code`. After its last slice this gives the result, and is ready for other code.
    pub fn run<T>(
        &mut self,
        extent: Extent,
        cx: &mut Context,
        code: impl Fn(&mut Pace, &mut Context) -> Result<T, Halt>,
    ) -> Result<Option<T>, Error> {
        let is_paced =
            extent == Extent::Slice || self.length > 0 || !matches!(self.pending, Pending::Nothing);
        loop {
            if !self.advance(cx)? {
                match code(&mut Pace { memo: is_paced.then_some(&mut *self), read: 0 }, cx) {
                    Ok(result) => {
                        self.results.expose_mut()[..take(&mut self.length)].zeroize();
                        return Ok(Some(result));
                    }
                    Err(Halt::Failed(error)) => return Err(error),
                    Err(Halt::Paused) => {}
                }
            }
            if extent == Extent::Slice {
                return Ok(None);
            }
        }
    }

    /// False if no piece is under way.
    #[inline(never)]
    fn advance(&mut self, cx: &mut Context) -> Result<bool, CurveFault> {
        let allowance = &mut Allowance::slice();
        match &mut self.pending {
            Pending::Nothing => return Ok(false),
            Pending::Action(action) => {
                if action.advance(allowance, cx) {
                    return Ok(true);
                }
                let (curve, found) = action.finish(cx);
                self.record(curve.as_bytes());
                self.record(&[found.bit() as u8]);
            }
            Pending::Validation(validation) => {
                if validation.advance(allowance) {
                    return Ok(true);
                }
                validation.finish()?;
                self.record(&[0]);
            }
        }
        self.pending = Pending::Nothing;
        Ok(true)
    }

    fn record(&mut self, bytes: &[u8]) {
        self.results.expose_mut()[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }
}

/// One run of the code.
pub(crate) struct Pace<'a> {
    memo: Option<&'a mut Memo>,
    read: usize,
}

/// Where a piece's result is to come from.
enum Source<'a, const N: usize> {
    Recorded(&'a [u8; N]),
    Begin(&'a mut Memo),
    AtOnce,
}

impl Pace<'_> {
    /// Runs code without a pause.
    pub fn at_once<T>(code: impl FnOnce(&mut Pace) -> Result<T, Halt>) -> Result<T, Error> {
        code(&mut Pace { memo: None, read: 0 }).map_err(|halt| match halt {
            Halt::Failed(error) => error,
            Halt::Paused => Error::OutOfTurn,
        })
    }

    /// The same for code that only ever halts to pause.
    pub fn surely<T>(code: impl FnOnce(&mut Pace) -> Result<T, Halt>) -> T {
        Self::at_once(code).expect("nothing pauses without a memo")
    }

    pub fn is_sliced(&self) -> bool {
        self.memo.is_some()
    }

    fn source<const N: usize>(&mut self) -> Source<'_, N> {
        let start = self.read;
        self.read += N;
        match self.memo.as_deref_mut().filter(|_| start + N <= BYTES) {
            Some(memo) if start < memo.length => {
                Source::Recorded(field(memo.results.expose(), start))
            }
            Some(memo) => Source::Begin(memo),
            None => Source::AtOnce,
        }
    }

    /// The result of an action, as [`Action::finish`] gives it.
    #[inline(never)]
    pub fn act(
        &mut self,
        begin: &dyn Fn() -> Action,
        cx: &mut Context,
    ) -> Result<(Curve, Mask), Halt> {
        match self.source::<{ Curve::BYTES + 1 }>() {
            Source::Recorded([curve @ .., found]) => {
                Ok((Curve::trusted(*curve), Mask::from_bit((*found).into())))
            }
            Source::Begin(memo) => {
                memo.pending = Pending::Action(begin());
                Err(Halt::Paused)
            }
            Source::AtOnce => Ok(begin().finish(cx)),
        }
    }

    /// As [`Element::act_vartime`]. A miss is tried again at one go.
    pub fn act_vartime(
        &mut self,
        element: &Element,
        curve: &Curve,
        cx: &mut Context,
    ) -> Result<Curve, Halt> {
        let (result, found) = self.act(&|| element.begin_action(curve), cx)?;
        if found.reveal(Public::ReductionMiss) {
            return Ok(result);
        }
        let retried = self.once(|| Secret::from(*element.act_vartime(curve, cx).as_bytes()))?;
        Ok(Curve::trusted(*retried.expose()))
    }

    /// As [`Curve::validate`].
    #[inline(never)]
    pub fn validate(&mut self, bytes: &[u8; Curve::BYTES]) -> Result<Curve, Halt> {
        match self.source::<1>() {
            Source::Recorded(_) => Ok(Curve::trusted(*bytes)),
            Source::Begin(memo) => {
                memo.pending = Pending::Validation(Validation::new(bytes));
                Err(Halt::Paused)
            }
            Source::AtOnce => Ok(Curve::validate(bytes)?),
        }
    }

    /// Something that is random, or too slow to be computed at every run. What is random must come
    /// before the memo can be full.
    pub fn once<const N: usize>(
        &mut self,
        compute: impl FnOnce() -> Secret<N>,
    ) -> Result<Secret<N>, Halt> {
        match self.source() {
            Source::Recorded(bytes) => Ok(Secret::from(*bytes)),
            Source::Begin(memo) => {
                memo.record(compute().expose());
                Err(Halt::Paused)
            }
            Source::AtOnce => Ok(compute()),
        }
    }
}
