//! Why an exchange ends early.

#![cfg_attr(
    all(feature = "defmt", feature = "two-party"),
    expect(deprecated, reason = "the derived `Format` names every variant")
)]

use crate::wire::Kind;

/// A fault that anyone on the link could see, or a refusal. No variant depends on a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A wrong password, an unknown user, or an exchange that was tampered with.
    #[error("wrong user name or password")]
    Denied,
    /// The server refused for another reason.
    #[error("the server refused: {0}")]
    Refused(Refusal),
    /// A message of the wrong kind.
    #[error("{} arrived where {} was due", Kind::describe(*got), expected.name())]
    Unexpected {
        /// The kind that was due.
        expected: Kind,
        /// The first byte of what arrived.
        got: u8,
    },
    /// A message that is too short or too long for its kind.
    #[error("{} has the wrong length", .0.name())]
    Length(Kind),
    /// A numbered message was skipped, repeated or reordered.
    #[error("{} is out of order: number {got} arrived where {expected} was due", kind.name())]
    OutOfOrder {
        /// The kind of message.
        kind: Kind,
        /// The number that was due.
        expected: u16,
        /// The number that arrived.
        got: u16,
    },
    /// A curve that is not in the CSIDH class.
    #[error("the curve is {0}")]
    Curve(#[from] CurveFault),
    /// A Diffie-Hellman public key that must not be used.
    #[error("the public key {0}")]
    PublicKey(#[from] KeyFault),
    /// A group key agreement that cannot go on.
    #[error(transparent)]
    Group(#[from] GroupFault),
    /// An ML-KEM key that is not canonical.
    #[error("an ML-KEM key has a coefficient out of range")]
    KemKey,
    /// An X25519 input of small order.
    #[error("the X25519 point has small order, so the result is all zeros")]
    SmallOrder,
    /// A ristretto255 element that is not canonical, or is the identity.
    #[error("a ristretto255 element is not valid")]
    Element,
    /// A signature that is not the key's signature of the message.
    #[error("the signature is not valid")]
    Signature,
    /// Decryption failed: the message was not the next one to be sealed by the other end of the channel.
    #[error("a sealed message was altered, replayed or reordered")]
    Unsealed,
    /// More data than a message, or the buffer for it, holds.
    #[error("the {0} is too long")]
    TooLong(&'static str),
    /// Too little memory for the chosen stretching.
    #[error("there is not enough memory for this Argon2id preset")]
    Memory,
    /// A suite, evaluator or command that this build does not have.
    #[error("the {0} is not supported")]
    Unsupported(&'static str),
    /// A user name that is outside the limits.
    #[error("a user name must be 1 to 255 bytes of UTF-8 without control characters")]
    UserName,
    /// A user name that a server found not to be in Unicode's normal form C.
    #[error("a user name must be in Unicode's normal form C")]
    NotNormal,
    /// A password that is outside the limits.
    #[error("a password must be 1 to 1024 bytes")]
    Password,
    /// A PRF input whose length is not allowed, or not that of the key.
    #[error("a PRF input must have as many bits as its key: a multiple of 4, up to 512")]
    InputLength,
    /// The two sides of a registration saw different messages.
    #[error("the registration was altered on the link")]
    Transcript,
    /// A party was given a message that it had not asked for, or used after its end.
    #[error("a message arrived when none was due, or the exchange is over")]
    OutOfTurn,
    /// What `velu-mpc` and `velu-psi` return in place of [`Aborted`](Self::Aborted).
    #[cfg(feature = "two-party")]
    #[deprecated = "new protocols return `Error::Aborted`"]
    #[error("{0}")]
    TwoParty(&'static str),
    /// A protocol from outside this crate cannot go on, for the reason given.
    #[error("{0}")]
    Aborted(&'static str),
    /// A fault in a message whose kind is not a [`Kind`].
    #[error("a message of kind {kind} {fault}")]
    Malformed {
        /// The kind that was due.
        kind: u8,
        /// What was wrong, in words.
        fault: &'static str,
    },
    /// A realm that is outside the limits.
    #[error("a realm must be at most 255 bytes, without control characters")]
    Realm,
    /// A realm for a suite that could not bind it.
    #[error("only the `hybrid` and `compact` suites have a realm")]
    NoRealm,
    /// A sealed record did not open. The client is told only what a wrong password would tell it.
    #[error("the account's record is damaged, or was made for another name")]
    Record,
    /// A registration, an enrolment or a change of password failed after its record was sent, so the
    /// server may have stored it. To settle that, log in with the new password; if that is
    /// [denied](Self::Denied), do it again.
    #[error("outcome unknown: the new password was sent, but the server's receipt did not arrive")]
    OutcomeUnknown,
    /// Stored bytes that are not a sound ticket.
    #[error(transparent)]
    Ticket(#[from] TicketFault),
    /// Text that is not an enrolment's code.
    #[error(
        "an enrolment's invitation is `velu1-hybrid-` or `velu1-compact-` and 32 more characters"
    )]
    EnrolmentCode,
    /// An enrolment's code and credentials differ in their suite.
    #[error("the invitation is for another suite")]
    EnrolmentSuite,
}

/// Why stored bytes are not a ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum TicketFault {
    /// They do not start as one does.
    #[error("it is not a ticket")]
    Absent,
    /// Their length or their checksum is wrong.
    #[error("the ticket is damaged; log in again for a new one")]
    Damaged,
    /// They have this unknown format.
    #[error("the ticket has format {0}: it is damaged, or from a later version of Velu")]
    Version(u8),
}

/// Why a curve was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum CurveFault {
    /// The coefficient is not below p.
    #[error("not canonical: its coefficient is not below p")]
    NotCanonical,
    /// The coefficient is ±2.
    #[error("singular")]
    Singular,
    /// The curve does not have p + 1 points.
    #[error("ordinary, not supersingular")]
    Ordinary,
}

/// Why a Diffie-Hellman public key was rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum KeyFault {
    /// It is too short or too long for its scheme.
    #[error("has the wrong length")]
    Length,
    /// It is not of the secret key's scheme.
    #[error("is of another scheme")]
    Scheme,
    /// A coordinate is not below p.
    #[error("is not canonical")]
    NotCanonical,
    /// It is a point of small order, or CSIDH's base curve, so the result would be no secret.
    #[error("has small order")]
    SmallOrder,
    /// It has the length of another prime's curves.
    #[error("is for another size of CSIDH")]
    OtherPrime,
}

/// Why a group has no key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum GroupFault {
    /// The roster is outside the limits.
    #[error("a roster is 2 to 1024 different names of 1 to 255 bytes, without control characters")]
    Roster,
    /// The party's own name is missing.
    #[error("this party is not on the roster")]
    NotOnRoster,
    /// The parties were given different rosters.
    #[error("the rosters differ in their names or their order")]
    OtherRoster,
    /// A message from a party that is not the neighbour, or a log entry in the wrong place.
    #[error("the parties or their curves are out of order")]
    OutOfOrder,
    /// The broadcast does not contain what this party sent.
    #[error("the log was altered: it does not hold what this party sent")]
    AlteredLog,
    /// The parties do not all use the same prime.
    #[error("the parties' schemes differ in their size of CSIDH")]
    OtherPrime,
}

/// A server's reason for ending an exchange, other than a failed login.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(u8)]
pub enum Refusal {
    /// The client broke the protocol.
    #[error("it received a bad message")]
    BadMessage = 2,
    /// The name has an account already.
    #[error("that name is taken")]
    NameTaken = 3,
    /// The server takes registrations only by invitation.
    #[error("registration is closed; ask its operator for an invitation")]
    RegistrationClosed = 4,
    /// The server is at one of its limits.
    #[error("it is busy; try again later")]
    Busy = 5,
    /// The server failed, or gave a reason that is newer than this client.
    #[error("it could not serve the request")]
    Unavailable = 6,
    /// The account or the address has used up its guesses for now.
    #[error("there were too many failed attempts; try again in a few minutes")]
    Throttled = 7,
    /// The invitation is unknown, used, expired or for another name.
    #[error("the invitation is used, expired or not for this name")]
    BadInvitation = 8,
    /// A registration came over a link that is neither local nor authenticated.
    #[error("registering from another machine needs TLS")]
    NeedsTls = 9,
    /// The server does not serve that suite.
    #[error("that suite is turned off there")]
    SuiteOff = 10,
    /// The server does not evaluate the OPRF in that way.
    #[error("that OPRF evaluator is turned off there")]
    EvaluatorOff = 11,
    /// A login counted on prepared OTs that its connection does not have.
    #[error("the prepared OTs are used, expired or from another connection")]
    NotPrepared = 12,
    /// A registration was for another realm than the server's.
    #[error("it serves another realm")]
    OtherRealm = 13,
    /// The ticket is unknown, expired or revoked, or its account has a new password or is gone.
    #[error("the ticket has expired or been revoked, or the password has changed; log in again")]
    BadTicket = 14,
    /// The server issues no tickets.
    #[error("tickets are turned off there")]
    TicketsOff = 15,
    /// A resumed session asked for a ticket or a change of password, or a login for a second ticket.
    #[error("that takes a new login with the password")]
    NeedsLogin = 16,
    /// The server cannot tell whether its database stored a record.
    #[error("it lost its database while storing the record")]
    DatabaseLost = 17,
    /// The service behind the server could not be reached.
    #[error("its backend cannot be reached")]
    BackendDown = 18,
    /// That service did not answer in time. It may have acted on the data.
    #[error("its backend timed out")]
    BackendSlow = 19,
    /// That service's reply was over the server's limit.
    #[error("its backend's reply is too long")]
    BackendTooLong = 20,
    /// That service reported an error, or broke off its reply.
    #[error("its backend answered with an error")]
    BackendFailed = 21,
    /// The account has had too many failed logins in a row.
    #[error("the account is locked; ask its operator to unlock it")]
    Locked = 22,
}

impl Error {
    /// A clearer name for [`Unsealed`](Self::Unsealed). It works in patterns too.
    #[expect(non_upper_case_globals, reason = "it stands for a variant")]
    pub const DecryptionFailed: Self = Self::Unsealed;

    /// The code of [`Error::Denied`] in a refusal.
    const DENIED: u8 = 1;
    /// The code of [`Error::OutcomeUnknown`], with which a device reports it to its host.
    const OUTCOME_UNKNOWN: u8 = 0x80;

    /// Makes a failed decryption into a refusal, for a message that was to prove its key.
    #[cfg(feature = "server")]
    pub(crate) fn if_unsealed(self, refusal: Refusal) -> Self {
        if self == Self::DecryptionFailed { Self::Refused(refusal) } else { self }
    }

    #[cold]
    pub(crate) fn length(kind: u8) -> Self {
        Kind::of(&[kind])
            .map_or(Self::Malformed { kind, fault: "has the wrong length" }, Self::Length)
    }

    #[cold]
    pub(crate) fn unexpected(kind: u8, got: u8) -> Self {
        let other = Self::Malformed { kind, fault: "was due, and another arrived" };
        Kind::of(&[kind]).map_or(other, |expected| Self::Unexpected { expected, got })
    }

    #[cold]
    pub(crate) fn out_of_order(kind: u8, expected: u16, got: u16) -> Self {
        let other = Self::Malformed { kind, fault: "is out of order" };
        Kind::of(&[kind]).map_or(other, |kind| Self::OutOfOrder { kind, expected, got })
    }

    /// The error that a refusal's code stands for.
    pub fn from_refusal(code: u8) -> Self {
        use Refusal::*;
        match code {
            Self::DENIED => return Self::Denied,
            Self::OUTCOME_UNKNOWN => return Self::OutcomeUnknown,
            _ => {}
        }
        let known = [
            BadMessage,
            NameTaken,
            RegistrationClosed,
            Busy,
            Throttled,
            BadInvitation,
            NeedsTls,
            SuiteOff,
            EvaluatorOff,
            NotPrepared,
            OtherRealm,
            BadTicket,
            TicketsOff,
            NeedsLogin,
            DatabaseLost,
            BackendDown,
            BackendSlow,
            BackendTooLong,
            BackendFailed,
            Locked,
        ];
        Self::Refused(
            known.into_iter().find(|&refusal| refusal as u8 == code).unwrap_or(Unavailable),
        )
    }

    /// The code with which a server reports this error to its client.
    pub fn refusal_code(self) -> u8 {
        match self {
            Self::Denied | Self::Record => Self::DENIED,
            Self::OutcomeUnknown => Self::OUTCOME_UNKNOWN,
            Self::Refused(refusal) => refusal as u8,
            _ => Refusal::BadMessage as u8,
        }
    }
}
