//! The part of a `hybrid` login that needs neither the name nor the password.

use core::ops::ControlFlow;

use super::suites::pake::isogeny::{self, TRANSFERS};
use super::{Suite, Transcript};
use crate::ot::feistel;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Step};

/// Prepares the OTs of one `hybrid` login, which are nearly all of its bytes. A device can run it
/// while its user types, and then go on over the same connection with
/// [`Login::prepared`](super::Login::prepared).
pub struct Preparation {
    /// The session's name, until it has been sent.
    session: Option<[u8; 32]>,
    transcript: Transcript,
    /// `None` after an error.
    transfers: Option<feistel::Preparation<TRANSFERS>>,
}

/// Prepared OTs. They are as secret as the password that they will carry, so they cannot be copied
/// or stored, and serve one login whether or not it succeeds:
///
/// ```compile_fail,E0382
/// # use velu_core::opaque::{Credentials, Login, Prepared};
/// fn twice(prepared: Prepared, credentials: &Credentials, cx: &mut velu_core::Context) {
///     let _ = Login::prepared(credentials, prepared, cx);
///     let _ = Login::prepared(credentials, prepared, cx);
/// }
/// ```
///
/// The server keeps its half only for that connection, and by default for five minutes.
pub struct Prepared {
    pub(super) transcript: Transcript,
    pub(super) pads: feistel::Pads<TRANSFERS>,
}

/// As `Option::take`, which would leave the secrets behind in the slot.
pub fn take_prepared(slot: &mut Option<Prepared>) -> Option<Prepared> {
    let taken = slot
        .as_mut()
        .map(|held| Prepared { transcript: held.transcript.clone(), pads: held.pads.take() });
    *slot = None;
    taken
}

impl Preparation {
    /// A preparation that has sent nothing yet.
    pub fn new(cx: &mut Context) -> Self {
        let session = cx.nonce();
        let transfers =
            isogeny::prepare(session, cx).expect("the batch fills its receiver exactly");
        Self {
            session: Some(session),
            transcript: Transcript::default(),
            transfers: Some(transfers),
        }
    }
}

impl Party for Preparation {
    type Output = Prepared;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Prepared>, Error> {
        let transfers = self.transfers.as_mut().ok_or(Error::OutOfTurn)?;
        if let Some(session) = self.session.take() {
            outbox.start(Kind::Prepare).put(&[Suite::Hybrid as u8]).put(&session);
            self.transcript.add(outbox.message());
            return Ok(Step::Send);
        }
        Ok(match self.transcript.next(transfers, outbox, cx)? {
            ControlFlow::Continue(step) => step,
            ControlFlow::Break(pads) => {
                Step::Done(Prepared { transcript: self.transcript.clone(), pads })
            }
        })
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        let transfers = self.transfers.as_mut().ok_or(Error::OutOfTurn)?;
        self.transcript.receive(transfers, message, cx).inspect_err(|_| self.transfers = None)
    }
}

impl core::fmt::Debug for Prepared {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Prepared(..)")
    }
}
