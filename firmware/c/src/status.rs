//! Errors as numbers.

use core::ffi::{CStr, c_char};

use velu_core::wire::FrameError;
use velu_core::{Error, Refusal};

/// How a call ended. Later versions may add codes; treat any that is unknown as a failure.
#[repr(i32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// Success.
    Ok = 0,
    /// A wrong password, an unknown user, or an exchange that was tampered with.
    Denied = 1,
    /// The name has an account already.
    NameTaken = 2,
    /// The server takes registrations only by invitation.
    RegistrationClosed = 3,
    /// The server is at one of its limits.
    ServerBusy = 4,
    /// The server refused for another reason.
    Refused = 5,
    /// The server broke the protocol.
    BadMessage = 6,
    /// A frame was damaged or lost.
    BadFrame = 7,
    /// The server speaks another version of the protocol.
    Version = 8,
    /// `read` or `write` failed, or returned an impossible count.
    LinkFailed = 9,
    /// The stream ended early.
    LinkClosed = 10,
    /// `entropy` failed, or gave only zeros.
    NoEntropy = 11,
    /// A pointer or a required callback is null.
    NullArgument = 12,
    /// The name is outside its limits.
    BadName = 13,
    /// The password's length is outside its limits.
    BadPassword = 14,
    /// The evaluator is unknown, or was left out of this build.
    Unsupported = 15,
    /// Another exchange is using the state, or it was never zeroed.
    StateInUse = 16,
    /// The state is not aligned as a `velu_state`.
    MisalignedState = 17,
    /// The account or the address has used up its guesses for now.
    Throttled = 18,
    /// The invitation is unknown, used, expired or for another name.
    BadInvitation = 19,
    /// The registration did not come over TLS, or from the server's own machine.
    NeedsTls = 20,
    /// A registration failed after its record was sent, so the account may exist. Log in to find out.
    OutcomeUnknown = 21,
}

/// What each status means, in the order of the codes.
const TEXTS: [&CStr; Status::OutcomeUnknown as usize + 1] = [
    c"success",
    c"wrong user name or password",
    c"that name is taken",
    c"registration is closed",
    c"the server is busy; try again later",
    c"the server refused the request; its log says why",
    c"the server broke the protocol",
    c"a frame was damaged or lost; try again",
    c"the server speaks another protocol version; upgrade the older side",
    c"the link failed",
    c"the link closed",
    c"the random generator failed",
    c"a pointer or a required callback is null",
    c"a user name must be 1 to 255 bytes of UTF-8 without control characters",
    c"a password must be 1 to 1024 bytes",
    c"the evaluator is not in this build",
    c"the state is in use, or was never zeroed",
    c"the state is not aligned",
    c"too many failed attempts; try again in a few minutes",
    c"the invitation is used, expired or not for this name",
    c"registering from another machine needs TLS",
    c"outcome unknown: the account may have been made; log in to find out",
];

/// A status in English. The text is never null, and lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn velu_status_text(status: i32) -> *const c_char {
    let text = usize::try_from(status).ok().and_then(|code| TEXTS.get(code).copied());
    text.unwrap_or(c"unknown status").as_ptr()
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Denied => Self::Denied,
            Error::Refused(Refusal::NameTaken) => Self::NameTaken,
            Error::Refused(Refusal::RegistrationClosed) => Self::RegistrationClosed,
            Error::Refused(Refusal::Busy) => Self::ServerBusy,
            Error::Refused(Refusal::Throttled) => Self::Throttled,
            Error::Refused(Refusal::BadInvitation) => Self::BadInvitation,
            Error::Refused(Refusal::NeedsTls) => Self::NeedsTls,
            Error::Refused(_) => Self::Refused,
            Error::OutcomeUnknown => Self::OutcomeUnknown,
            Error::UserName => Self::BadName,
            Error::Password => Self::BadPassword,
            Error::Unsupported(_) => Self::Unsupported,
            _ => Self::BadMessage,
        }
    }
}

impl<E> From<velu_firmware::Error<E>> for Status {
    fn from(error: velu_firmware::Error<E>) -> Self {
        match error {
            velu_firmware::Error::Protocol(error) => error.into(),
            velu_firmware::Error::Frame(FrameError::Version(_)) => Self::Version,
            velu_firmware::Error::Frame(_) => Self::BadFrame,
            velu_firmware::Error::Closed => Self::LinkClosed,
            _ => Self::LinkFailed,
        }
    }
}
