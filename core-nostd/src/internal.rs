//! All that Velu's other crates and its tests may reach beyond the public interface. They pin this
//! crate's version exactly, so anything here may change in any release.

pub use crate::secret::field;
pub use crate::wire::duplex::Duplex;
pub use crate::wire::frame::Numbered;
pub use crate::wire::message::Compose;

/// For a driver that keeps a session's channel itself, and has one buffer.
#[cfg(feature = "tickets")]
pub mod session {
    use crate::channel::Channel;
    pub use crate::conversation::resumption::Opening;
    pub use crate::opaque::keys::export_into;
    pub use crate::opaque::ticket::Order;
    use crate::opaque::{Invitation, Login, Registration};
    use crate::{Context, Error, Outbox};

    /// Seals a message of any kind.
    pub fn seal(
        channel: &mut Channel,
        message: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        channel.seal_message(message, cx)
    }

    /// Replaces a sealed message with the one inside it.
    pub fn open(channel: &mut Channel, message: &mut Outbox) -> Result<(), Error> {
        channel.open_in_place(message)
    }

    /// As `Registration::invited`, without moving it.
    pub fn invite(registration: &mut Registration, invitation: Invitation) {
        registration.invitation = invitation;
    }

    /// Promises that a sealed message will follow a login at once.
    pub fn promise_more(login: &mut Login) {
        login.promise_more();
    }
}

pub mod chs {
    pub use crate::chs::*;
}

pub mod hash {
    pub use crate::hash::*;
}

pub mod lattice {
    pub use crate::lattice::ml_kem::MlKem;
}

pub mod x25519 {
    pub use crate::x25519::x25519;
}

pub mod xwing {
    pub use crate::xwing::*;
}

#[cfg(feature = "opus")]
pub mod csidh {
    use velu_asm::ct::Mask;

    use crate::csidh::Curve;

    /// Checks a curve that a secret selected, without showing the verdict.
    pub fn validate_secret(bytes: &[u8; Curve::BYTES]) -> (Curve, Mask) {
        crate::csidh::Validation::new(bytes).finish_secret()
    }
}

pub mod dh {
    use crate::Error;
    use crate::dh::any::Scheme;

    /// Every scheme of this build, in the order of their codes.
    pub const SCHEMES: &[Scheme] = Scheme::ALL;

    /// A scheme's number in key files and in a device's commands.
    pub fn scheme_code(scheme: Scheme) -> u8 {
        scheme.table().code
    }

    pub fn scheme_from_code(code: u8) -> Result<Scheme, Error> {
        Scheme::find(|table| table.code == code).map_err(|unknown| match code {
            5 | 6 => Error::Unsupported("`csidh-1024` feature"),
            7 | 8 => Error::Unsupported("`csidh-2048` feature"),
            _ => unknown,
        })
    }
}

#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
pub mod large {
    use crate::Context;
    use crate::large::{Curve, SecretKey, Size, prf};

    /// The action of public exponents, which are given by their primes' indices.
    pub fn act_vartime<S: Size>(
        curve: &Curve<S>,
        exponent: impl Fn(usize) -> i8,
        cx: &mut Context,
    ) -> Curve<S> {
        curve.act_by_exponents_vartime(exponent, cx)
    }

    /// The key's part k(`index`).
    pub fn part<S: Size>(key: &prf::Key<S>, index: u16) -> SecretKey<S> {
        key.part(index.into())
    }
}

pub mod group {
    use crate::group::Position;
    use crate::wire::Reader;
    use crate::{Error, Outbox};

    /// Appends a position, as a group's headers hold it.
    pub fn write_position(position: &Position, outbox: &mut Outbox) {
        position.write(outbox);
    }

    /// Checks and decodes the position that ends a message.
    pub fn read_position(reader: Reader) -> Result<Position, Error> {
        Position::read(reader)
    }
}

#[cfg(feature = "ot")]
pub mod ot {
    pub use crate::ot::feistel::receiver::feistel_receiver;
    pub use crate::ot::limits::BRANCHES;
    pub use crate::ot::ml_kem::branch::CIPHERTEXT_BYTES;
    #[cfg(feature = "server")]
    pub use crate::ot::ml_kem::sender::branch_keys;
}

#[cfg(feature = "compact")]
pub mod pake {
    pub use crate::pake::*;
}

pub mod prf {
    use crate::Secret;
    use crate::csidh::{Curve, SecretKey};
    use crate::prf::{Input, Key, Length, Value};

    /// An input's bits, padded with zeros.
    pub fn input_bytes(input: &Input) -> &Secret<64> {
        &input.bytes
    }

    /// The input that the first `length` bits of `bytes` make.
    pub fn input_from_bytes(length: Length, bytes: Secret<64>) -> Input {
        Input::from_bytes(length, bytes)
    }

    /// The key's part k(`index`).
    pub fn part(key: &Key, index: u16) -> SecretKey {
        key.part(index)
    }

    /// The input's bit x(`index` + 1).
    pub fn bit(input: &Input, index: usize) -> u32 {
        input.window(index, 1)
    }

    /// The input that a value belongs to.
    pub fn input(value: &Value) -> &Input {
        &value.input
    }

    /// The value of a key holder that has computed the PRF's curve itself.
    pub fn value(input: Input, curve: Curve) -> Value {
        Value { input, curve }
    }

    /// k0 … kn, in a vector that never grows and so leaves no copies behind.
    #[cfg(feature = "server")]
    pub fn parts(key: &Key) -> Vec<SecretKey> {
        key.collect_parts()
    }
}

pub mod oprf {
    use crate::Error;
    use crate::oprf::Evaluator;
    #[cfg(feature = "server")]
    pub use crate::oprf::nr_ot::blinded::BlindedKeys;
    #[cfg(feature = "server")]
    pub use crate::oprf::opus::server::Rounds;
    pub use crate::oprf::start::Start;
    pub use crate::oprf::unblinding::Unblinding;

    /// An evaluator's number in messages.
    pub fn evaluator_code(evaluator: Evaluator) -> u8 {
        evaluator.code()
    }

    pub fn evaluator_from_code(code: u8) -> Result<Evaluator, Error> {
        Evaluator::from_code(code)
    }
}

pub mod opaque {
    #[cfg(feature = "enrolment")]
    pub use crate::opaque::enrolment::client::Introduction;
    pub use crate::opaque::envelope::mask_envelope;
    pub use crate::opaque::keys::KeySchedule;
    pub use crate::opaque::limits::check_name;
    #[cfg(feature = "server")]
    pub use crate::opaque::limits::normal_name;
    pub use crate::opaque::messages::{ServerProof, read_request, write_request};
    #[cfg(feature = "server")]
    pub use crate::opaque::record_header::fingerprint;
    #[cfg(feature = "rfc9807")]
    pub use crate::opaque::rfc9807::client::{login_with, registration_with};
    #[cfg(feature = "server")]
    pub use crate::opaque::rfc9807::server::start_login_with;
    #[cfg(feature = "server")]
    pub use crate::opaque::stretch::{Block, argon2id_vartime, on_the_heap};
    pub use crate::opaque::transcript::Transcript;

    /// What a preset makes of an OPRF's output.
    pub fn stretch(
        preset: crate::opaque::Stretch,
        output: &crate::Secret<64>,
    ) -> Result<crate::Secret<64>, crate::Error> {
        preset.apply(output)
    }

    pub mod default {
        pub use crate::opaque::suites::default::handshake::*;
    }

    #[cfg(feature = "compact")]
    pub mod pake {
        pub use crate::opaque::suites::pake::handshake::*;
    }

    #[cfg(all(feature = "hybrid", feature = "ot"))]
    pub use crate::opaque::prepare::take_prepared;

    /// Whether a change of password between these suites must go over TLS.
    #[cfg(feature = "server")]
    pub fn needs_tls_to_move(old: crate::opaque::Suite, new: crate::opaque::Suite) -> bool {
        old.needs_tls_to_move(new)
    }

    /// Whether a suite is one of RFC 9807's.
    #[cfg(feature = "server")]
    pub fn is_rfc9807(suite: crate::opaque::Suite) -> bool {
        suite.is_rfc9807()
    }

    /// The random part of a code, as a device's commands hold it.
    #[cfg(feature = "enrolment")]
    pub fn code_bytes(code: &crate::opaque::EnrolmentCode) -> &[u8; 24] {
        code.secret.expose()
    }

    #[cfg(feature = "enrolment")]
    pub fn code_from_bytes(
        suite: crate::opaque::Suite,
        secret: crate::Secret<24>,
    ) -> Result<crate::opaque::EnrolmentCode, crate::Error> {
        crate::opaque::EnrolmentCode::new(suite, secret)
    }

    /// A realm as a device's commands hold it.
    pub fn realm_bytes(realm: &crate::opaque::Realm) -> &[u8; 32] {
        &realm.0
    }

    pub fn realm_from_bytes(bytes: [u8; 32]) -> crate::opaque::Realm {
        crate::opaque::Realm(bytes)
    }

    #[cfg(feature = "isogeny")]
    pub mod isogeny {
        pub use crate::opaque::suites::isogeny::handshake::{
            Acceptance, ClientProof, Offer, Response,
        };
    }

    /// A key of a server's first seed, which therefore never changes.
    #[cfg(feature = "server")]
    pub fn derive<const N: usize>(
        setup: &crate::opaque::server::Setup,
        label: &str,
        parts: &[&[u8]],
    ) -> crate::Secret<N> {
        setup.derive(label, parts)
    }
}

/// The error with which the released two-party protocols end, for the reason given.
#[cfg(feature = "two-party")]
#[expect(deprecated, reason = "programs match on this variant")]
pub const fn aborted(why: &'static str) -> crate::Error {
    crate::Error::TwoParty(why)
}

/// Whether the server is sure to send another message straight after this one, which takes a client
/// some work.
pub fn is_followed(message: &[u8]) -> bool {
    use crate::wire::{Kind, Reader};

    // Four for each two bits.
    const CIPHERTEXTS: usize = 2 * crate::prf::Length::HYBRID.bits();
    let ciphertext = Reader::open(message, Kind::OtCiphertext).and_then(|mut reader| reader.u16());
    Kind::of(message) == Some(Kind::OtReply)
        || ciphertext.is_ok_and(|number| number + 1 < CIPHERTEXTS)
}

/// The error for a message of this kind that is too short or too long.
pub fn wrong_length(kind: impl Into<u8>) -> crate::Error {
    crate::Error::length(kind.into())
}

/// Starts the threads that spread a server's work over the cores, unless they are running. Rayon tries
/// that only once, so a server must not leave it to a moment when the system has none to give.
#[cfg(feature = "server")]
pub fn start_threads(on_each: fn()) -> std::io::Result<()> {
    match rayon::ThreadPoolBuilder::new().start_handler(move |_| on_each()).build_global() {
        Err(error) if core::error::Error::source(&error).is_some() => {
            Err(std::io::Error::other(error))
        }
        _ => Ok(()),
    }
}
