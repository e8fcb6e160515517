//! Devices in the `compact` suite, which enrol and resume.

use std::path::Path;

use tiny_keccak::{Hasher, Kmac};
use velu::link::{self, Connection, Transport};
use velu_core::conversation::{Client, FollowUp, Once, Resumed, Resumption, WithTicket};
use velu_core::opaque::{Credentials, Enrolled, Enrolment, EnrolmentCode, Suite, Ticket};
use velu_core::oprf::Evaluator;
use velu_core::{Error, Refusal};

use super::{Run, Served, admin, velu};

pub const COMPACT: [&str; 2] = ["--suite", "compact"];

pub fn compact(user: &str, password: &str) -> Credentials {
    Credentials::for_suite(Suite::Compact, user, password.as_bytes()).unwrap()
}

/// The text of a new code. `options` say more of where the store is.
pub fn invite(data: &Path, user: &str, options: &[&str]) -> String {
    admin(data, &[&["user", "invite", user], &COMPACT[..], options].concat()).text().into()
}

pub fn enrol(
    server: &mut dyn Transport,
    user: &str,
    password: &str,
    code: &str,
) -> velu::Result<Enrolled> {
    let (cx, code) = (&mut velu::context()?, code.parse::<EnrolmentCode>()?);
    link::run(&mut Enrolment::new(&compact(user, password), &code, Evaluator::Ot, cx)?, server, cx)
}

pub fn get_ticket(server: &mut dyn Transport, credentials: &Credentials) -> velu::Result<Ticket> {
    let (cx, mut script) =
        (&mut velu::context()?, WithTicket::new(Once::new(FollowUp::End, &mut [])));
    link::run(&mut Client::new(credentials, Evaluator::Ot, &mut script, cx)?, server, cx)?;
    Ok(script.ticket.unwrap())
}

pub fn resume(server: &mut dyn Transport, ticket: &Ticket) -> velu::Result<Resumed> {
    let script = Once::new(FollowUp::End, &mut []);
    link::run(&mut Resumption::new(ticket, script), server, &mut velu::context()?)
}

#[track_caller]
pub fn assert_refused<T>(result: velu::Result<T>, refusal: Refusal) {
    let error = result.err().expect("a refusal");
    assert!(
        matches!(error, velu::Error::Protocol(Error::Refused(got)) if got == refusal),
        "{error}"
    );
}

/// KMAC256 by another implementation, for derivations as docs/protocol.md has them.
pub fn outside_kmac(key: &[u8], label: &str, parts: &[&[u8]]) -> [u8; 32] {
    let (mut kmac, mut output) = (Kmac::v256(key, label.as_bytes()), [0; 32]);
    kmac.update(&parts.concat());
    kmac.finalize(&mut output);
    output
}

/// The key of a finished handshake of `snow`'s.
pub fn noise_key(
    mut noise: snow::HandshakeState,
    label: &str,
    further: &[u8],
) -> velu_core::opaque::Key {
    let (first, second) = noise.dangerously_get_raw_split();
    let key =
        outside_kmac(&[first, second].concat(), label, &[noise.get_handshake_hash(), further]);
    velu_core::opaque::Key::new(&key.into())
}

impl Served {
    /// A server where alice has enrolled with the password "secret".
    pub fn enrolled(options: &[&str]) -> (Self, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let served = Self::start(folder.path(), options);
        enrol(&mut served.connect(), "alice", "secret", &invite(folder.path(), "alice", &[]))
            .unwrap();
        assert_eq!(served.event()["ok"], true);
        (served, folder)
    }

    /// Gets one of alice's.
    pub fn ticket(&self) -> Ticket {
        get_ticket(&mut self.connect(), &compact("alice", "secret")).unwrap()
    }

    /// Whether a ticket is good. Any other failure panics.
    #[track_caller]
    pub fn resumes(&self, ticket: &Ticket) -> bool {
        let result = resume(&mut Connection::open(&self.address).unwrap(), ticket);
        result.is_ok() || {
            assert_refused(result, Refusal::BadTicket);
            false
        }
    }

    /// `velu resume`.
    pub fn resume(&self, file: &str, options: &[&str]) -> Run {
        velu(&[&["resume", file, "--server", &self.address, "--json"], options].concat(), "")
    }
}
