//! Errors as numbers.

use core::ffi::{CStr, c_char};

use velu_core::wire::FrameError;
use velu_core::{Error, Refusal, TicketFault};

/// How a call ended. Later versions may add codes; treat any that is unknown as a failure.
/// `velu_register` and `velu_login` give none above `VELU_STATUS_OUTCOME_UNKNOWN`.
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
    /// Another call is using the state or the client, or it was never zeroed, or has been moved.
    StateInUse = 16,
    /// The state or the client is not aligned as its type is.
    MisalignedState = 17,
    /// The account or the address has used up its guesses for now.
    Throttled = 18,
    /// The invitation is unknown, used, expired or for another name.
    BadInvitation = 19,
    /// The registration did not come over TLS, or from the server's own machine.
    NeedsTls = 20,
    /// A registration, an enrolment or a change of password failed after its record was sent, so
    /// the server may have stored it. Log in with the new password to find out.
    OutcomeUnknown = 21,
    /// Not a failure: call `velu_step` again.
    Again = 22,
    /// Not a failure: send what `velu_output` gives.
    WantWrite = 23,
    /// Not a failure: pass what arrives to `velu_input`.
    WantRead = 24,
    /// The client is all zeros: it was never opened, or has been closed.
    NotOpen = 25,
    /// The call does not fit what the client has done so far.
    WrongOrder = 26,
    /// An unknown flag, item or preset, an impossible length, a reserved field that is not zero, a
    /// label that is not UTF-8, or a buffer inside the client.
    BadArgument = 27,
    /// The client, or a buffer for a result, is too small.
    TooSmall = 28,
    /// More data than `VELU_MAX_DATA`, or more messages than a session can have.
    TooLong = 29,
    /// The suite is unknown, was left out of this build, or cannot do this.
    NoSuite = 30,
    /// The realm is outside its limits, or the suite has none.
    BadRealm = 31,
    /// The text is not an enrolment's code, or is one for another suite.
    BadCode = 32,
    /// The bytes do not start as a ticket does. Erased flash gives this.
    NoTicket = 33,
    /// The ticket is damaged, or from a later version.
    DamagedTicket = 34,
    /// The server says that the ticket has ended. That can be forged: keep it until a login succeeds.
    BadTicket = 35,
    /// The server issues no tickets.
    TicketsOff = 36,
    /// A resumed session asked for a ticket or a new password, or a login for a second ticket.
    NeedsLogin = 37,
    /// The account is locked until an operator lifts that. Do not retry.
    Locked = 38,
    /// The prepared OTs have expired.
    NotPrepared = 39,
    /// A registration was for another realm than the server's.
    OtherRealm = 40,
    /// The server does not serve the suite.
    SuiteOff = 41,
    /// The server does not serve the evaluator.
    EvaluatorOff = 42,
    /// The server's backend cannot be reached, and has not seen the data.
    BackendDown = 43,
    /// The backend did not answer in time. It may have acted on the data.
    BackendSlow = 44,
    /// The backend's reply was over the server's limit. It may have acted on the data.
    BackendTooLong = 45,
    /// The backend reported an error. It may have acted on the data.
    BackendFailed = 46,
    /// A sealed message was altered, replayed or reordered.
    DecryptionFailed = 47,
}

/// What each status means, in the order of the codes.
const TEXTS: [&CStr; Status::DecryptionFailed as usize + 1] = [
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
    c"there is more to compute",
    c"there are bytes to send",
    c"bytes from the server are due",
    c"the client is not open",
    c"that call is out of order",
    c"an argument is not valid",
    c"a buffer is too small",
    c"the data is too long",
    c"the suite is not in this build, or cannot do that",
    c"the realm is not valid, or the suite has none",
    c"that is not an enrolment code for this suite",
    c"that is not a ticket",
    c"the ticket is damaged; log in again",
    c"the ticket has ended; log in again",
    c"the server issues no tickets",
    c"that takes a new login",
    c"the account is locked",
    c"the prepared OTs have expired",
    c"the server has another realm",
    c"the suite is turned off at the server",
    c"the evaluator is turned off at the server",
    c"the backend cannot be reached",
    c"the backend timed out",
    c"the backend's reply is too long",
    c"the backend failed",
    c"a sealed message was altered",
];

/// A status in English. The text is never null, and lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn velu_status_text(status: i32) -> *const c_char {
    let text = usize::try_from(status).ok().and_then(|code| TEXTS.get(code).copied());
    text.unwrap_or(c"unknown status").as_ptr()
}

impl Status {
    /// With the codes that only a `velu_client` gives.
    #[inline(never)]
    pub(crate) fn detailed(error: Error) -> Self {
        match error {
            Error::Realm | Error::NoRealm => Self::BadRealm,
            Error::EnrolmentCode | Error::EnrolmentSuite => Self::BadCode,
            Error::Ticket(TicketFault::Absent) => Self::NoTicket,
            Error::Ticket(_) => Self::DamagedTicket,
            Error::TooLong(_) => Self::TooLong,
            Error::DecryptionFailed => Self::DecryptionFailed,
            Error::Refused(Refusal::BadTicket) => Self::BadTicket,
            Error::Refused(Refusal::TicketsOff) => Self::TicketsOff,
            Error::Refused(Refusal::NeedsLogin) => Self::NeedsLogin,
            Error::Refused(Refusal::Locked) => Self::Locked,
            Error::Refused(Refusal::NotPrepared) => Self::NotPrepared,
            Error::Refused(Refusal::OtherRealm) => Self::OtherRealm,
            Error::Refused(Refusal::SuiteOff) => Self::SuiteOff,
            Error::Refused(Refusal::EvaluatorOff) => Self::EvaluatorOff,
            Error::Refused(Refusal::BackendDown) => Self::BackendDown,
            Error::Refused(Refusal::BackendSlow) => Self::BackendSlow,
            Error::Refused(Refusal::BackendTooLong) => Self::BackendTooLong,
            Error::Refused(Refusal::BackendFailed) => Self::BackendFailed,
            _ => error.into(),
        }
    }
}

impl From<FrameError> for Status {
    fn from(error: FrameError) -> Self {
        if matches!(error, FrameError::Version(_)) { Self::Version } else { Self::BadFrame }
    }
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
            velu_firmware::Error::Frame(error) => error.into(),
            velu_firmware::Error::Closed => Self::LinkClosed,
            _ => Self::LinkFailed,
        }
    }
}
