//! One side of a protocol, without I/O.

use core::ops::ControlFlow;
use core::time::Duration;

use crate::{Context, Error, Outbox};

/// What a [`Party`] needs next.
#[derive(Debug)]
pub enum Step<T> {
    /// Send the message in the outbox.
    Send,
    /// Wait for a message, and pass it to [`Party::receive`].
    Receive,
    /// The exchange has succeeded.
    Done(T),
}

impl<T> Step<T> {
    /// Converts the result, if there is one.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Step<U> {
        match self.into_flow() {
            ControlFlow::Continue(step) => step,
            ControlFlow::Break(result) => Step::Done(convert(result)),
        }
    }

    /// For a party that runs another inside it: the step to pass on, or the inner result.
    pub fn into_flow<U>(self) -> ControlFlow<T, Step<U>> {
        match self {
            Self::Send => ControlFlow::Continue(Step::Send),
            Self::Receive => ControlFlow::Continue(Step::Receive),
            Self::Done(result) => ControlFlow::Break(result),
        }
    }
}

/// One side of one exchange. After an error or [`Step::Done`] it answers only [`Error::OutOfTurn`].
///
/// The two sides never send at the same time, so any reliable, ordered transport will do.
///
/// An application's own protocol can be a party too, and then runs over every transport and inside
/// a channel. This one asks the time:
///
/// ```
/// use velu_core::wire::Reader;
/// use velu_core::{Context, Error, Outbox, Party, Step};
///
/// const ASK: u8 = 0x80;
/// const TIME: u8 = 0x81;
///
/// enum Clock { Ask, Wait, Finish(u64), Over }
///
/// impl Party for Clock {
///     type Output = u64;
///
///     fn next(&mut self, outbox: &mut Outbox, _: &mut Context) -> Result<Step<u64>, Error> {
///         let step = match core::mem::replace(self, Self::Over) {
///             Self::Ask => outbox.write(ASK, &[b"UTC"]).map(|()| Step::Send)?,
///             Self::Wait => Step::Receive,
///             Self::Finish(time) => return Ok(Step::Done(time)),
///             Self::Over => return Err(Error::OutOfTurn),
///         };
///         *self = Self::Wait;
///         Ok(step)
///     }
///
///     fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
///         let Self::Wait = core::mem::replace(self, Self::Over) else {
///             return Err(Error::OutOfTurn);
///         };
///         *self = Self::Finish(u64::from_le_bytes(*Reader::open(message, TIME)?.last()?));
///         Ok(())
///     }
/// }
///
/// let (cx, outbox) = (&mut Context::from_seed(&[7; 32].into()), &mut Outbox::new());
/// let mut clock = Clock::Ask;
/// clock.next(outbox, cx)?;
/// assert_eq!(outbox.message(), b"\x80UTC");
/// let error = clock.receive(&[TIME, 1, 2], cx).unwrap_err();
/// assert_eq!(error.to_string(), "a message of kind 129 has the wrong length");
/// # Ok::<(), Error>(())
/// ```
pub trait Party {
    /// The result of a successful exchange.
    type Output;

    /// Computes as far as the next message or the end.
    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Self::Output>, Error>;

    /// Takes the message that [`Step::Receive`] asked for.
    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error>;

    /// Does one slice of what the coming call of [`next`](Self::next) would compute, and says whether
    /// to call this again first. A driver that must not stall calls it until it says no, under a
    /// [sliced](Context::set_sliced) context. Any other need never call it, and gets the same messages.
    ///
    /// A party that runs another inside it should pass the call on.
    fn work(&mut self, _cx: &mut Context) -> Result<bool, Error> {
        Ok(false)
    }

    /// Whether this client has sent a new record, and has not heard whether the server stored it. It
    /// stays so after an error. Velu's drivers report any failure meanwhile as
    /// [`Error::OutcomeUnknown`], and so should yours.
    fn outcome_is_unknown(&self) -> bool {
        false
    }

    /// For a server that has ended with [`Refusal::Throttled`](crate::Refusal::Throttled): how long
    /// its client should wait.
    fn retry_after(&self) -> Option<Duration> {
        None
    }
}
