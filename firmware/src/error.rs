//! Why a client stopped.

use velu_core::Party;
use velu_core::wire::FrameError;

/// A fault of the protocol, of the framing or of the stream, whose own error is `E`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error<E> {
    /// The exchange failed. A wrong password is [`velu_core::Error::Denied`].
    #[error(transparent)]
    Protocol(#[from] velu_core::Error),
    /// A bad frame arrived.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// The stream failed.
    #[error("the link failed: {0}")]
    Io(E),
    /// The stream ended.
    #[error("the link closed")]
    Closed,
}

impl<E> Error<E> {
    /// What this failure means for a party, which may have sent a record that the server has stored.
    pub(crate) fn of(self, party: &impl Party) -> Self {
        if party.outcome_is_unknown() { velu_core::Error::OutcomeUnknown.into() } else { self }
    }
}

/// Every board's build checks here that each public error can be logged.
#[cfg(feature = "defmt")]
const _: () = {
    const fn can_be_logged<T: defmt::Format>() {}
    // This one holds every error and fault of the core.
    can_be_logged::<Error<core::convert::Infallible>>();
    can_be_logged::<crate::NoEntropy>();
};
