//! The first byte of every message.

macro_rules! kinds {
    ($($kind:ident = $byte:literal, $name:literal $(, feature $only:literal)? $(, deprecated $note:literal)?;)*) => {
        /// What a message of the core's protocols is.
        ///
        /// Other protocols define their own kinds, as any type that converts to a byte. `0x40` to
        /// `0x5f` are `velu-device`'s, `0x60` to `0x6f` are `velu-mpc`'s, `0x70` to `0x7f` are
        /// `velu-psi`'s, and those from `0x80` up are free for applications.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Kind {
            $(
                #[doc = concat!("Marks ", $name, ".")]
                $(#[cfg(feature = $only)])?
                $(#[deprecated = $note])?
                $kind = $byte,
            )*
        }

        #[allow(deprecated, reason = "errors still name these kinds")]
        impl Kind {
            /// The kind of a message, if it is a known one.
            pub fn of(message: &[u8]) -> Option<Self> {
                match message.first() {
                    $($(#[cfg(feature = $only)])? Some($byte) => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// Its name in error messages.
            pub fn name(self) -> &'static str {
                match self {
                    $($(#[cfg(feature = $only)])? Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Refusal = 0x01, "a refusal";
    Register = 0x02, "a registration request";
    ServerKey = 0x03, "the server's key";
    Upload = 0x04, "a record upload";
    Registered = 0x05, "a registration receipt";
    Login = 0x06, "a login request";
    Response = 0x07, "a login response";
    ClientProof = 0x08, "the client's proof";
    ServerProof = 0x09, "the server's proof";
    Offer = 0x0a, "the client's signed offer";
    Acceptance = 0x0b, "the server's signed acceptance";
    Sealed = 0x0c, "a sealed message";
    Data = 0x0d, "application data";
    Prepare = 0x0e, "a request to prepare OTs";

    OprfStart = 0x10, "an OPRF request";
    FinalCurve = 0x11, "the OPRF's final curve";
    OpusCurve = 0x12, "an OPUS curve";
    OpusTable = 0x13, "an OPUS table";
    OtRequest = 0x14, "an OT request";
    OtReply = 0x15, "an OT reply";
    OtKey = 0x16, "an OT's masked key";
    OtCiphertext = 0x17, "an OT's ciphertext";
    OtCorrections = 0x18, "the OTs' corrections";
    OtMessages = 0x19, "the OTs' padded messages";
    Evaluated = 0x1a, "the OPRF's evaluated element";
    Share = 0x1b, "the client's CPace share";
    ShareAndKey = 0x1c, "the server's CPace share and OQUAKE key";
    OquakeResponse = 0x1d, "an OQUAKE response";
    PasswordChallenge = 0x1e, "a password challenge";
    Confirmation = 0x1f, "a password confirmation";

    GroupUpflow = 0x20, "the start of a group's upflow";
    GroupBroadcast = 0x21, "the start of a group's broadcast";
    GroupEntry = 0x22, "an entry of a group's log";
    GroupAbort = 0x23, "a party's report of failure";
    OpusStart = 0x28, "a request for OPUS on a larger prime";

    TicketRequest = 0x30, "a request for a ticket";
    TicketIssued = 0x31, "a ticket";
    Resume = 0x32, "a resumption request";
    Resumed = 0x33, "a resumption response";
    Ping = 0x34, "a ping";
    Enrol = 0x35, "an enrolment request";
    EnrolKey = 0x36, "an enrolment's key";
    EnrolCiphertext = 0x37, "an enrolment's ciphertext";

    Hello = 0x40, "a host's greeting", deprecated "moved to velu-device";
    Info = 0x41, "a device's greeting", deprecated "moved to velu-device";
    Command = 0x42, "a command", deprecated "moved to velu-device";
    Ready = 0x43, "a device's request for a message", deprecated "moved to velu-device";
    Answer = 0x44, "a device's answer", deprecated "moved to velu-device";
    Failure = 0x45, "a device's report of failure", deprecated "moved to velu-device";

    BfvKey = 0x60, "a BFV public key", feature "two-party", deprecated "moved to velu-mpc";
    BfvRequest = 0x61, "a BFV request", feature "two-party", deprecated "moved to velu-mpc";
    BfvReply = 0x62, "a BFV reply", feature "two-party", deprecated "moved to velu-mpc";
    Columns = 0x63, "an OT extension's columns", feature "two-party", deprecated "moved to velu-mpc";
    Challenge = 0x64, "an OT extension's challenge", feature "two-party", deprecated "moved to velu-mpc";
    Consistency = 0x65, "an OT extension's proof", feature "two-party", deprecated "moved to velu-mpc";
    Padded = 0x66, "an OT extension's messages", feature "two-party", deprecated "moved to velu-mpc";
    YaoHello = 0x68, "a garbled circuit's greeting", feature "two-party", deprecated "moved to velu-mpc";
    Garbled = 0x69, "a garbled circuit", feature "two-party", deprecated "moved to velu-mpc";
    Receipt = 0x6a, "a receipt", feature "two-party", deprecated "moved to velu-mpc";
    BatchStart = 0x6b, "a batched OPRF request", feature "two-party", deprecated "moved to velu-mpc";
    Finals = 0x6c, "a batch's final values", feature "two-party", deprecated "moved to velu-mpc";
    Labelled = 0x6d, "a labelled OPUS message", feature "two-party", deprecated "moved to velu-mpc";
    UpdateStart = 0x6e, "an OPUS update's indices", feature "two-party", deprecated "moved to velu-mpc";
    PsiHello = 0x70, "a PSI greeting", feature "two-party", deprecated "moved to velu-psi";
    PsiTerms = 0x71, "a PSI server's terms", feature "two-party", deprecated "moved to velu-psi";
    PsiFetch = 0x72, "a request for a filter", feature "two-party", deprecated "moved to velu-psi";
    PsiUpdate = 0x73, "a filter's header", feature "two-party", deprecated "moved to velu-psi";
    PsiFilter = 0x74, "a filter", feature "two-party", deprecated "moved to velu-psi";
    PsiQuery = 0x75, "a PSI query", feature "two-party", deprecated "moved to velu-psi";
}

// Not derived, since the derived code would use the deprecated variants.
#[cfg(feature = "defmt")]
impl defmt::Format for Kind {
    fn format(&self, f: defmt::Formatter) {
        defmt::write!(f, "{=str}", self.name());
    }
}

impl From<Kind> for u8 {
    fn from(kind: Kind) -> Self {
        kind as Self
    }
}

impl Kind {
    pub(crate) fn describe(byte: u8) -> &'static str {
        Self::of(&[byte]).map_or("a message of an unknown kind", Self::name)
    }

    /// Whether a message belongs between a host and its device, and so must never be relayed.
    pub fn is_local(message: &[u8]) -> bool {
        message.first().is_some_and(|byte| (0x40..0x60).contains(byte))
    }
}
