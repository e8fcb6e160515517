//! The Noise handshakes, against a false server. Its answer fails only at its tag, after all the
//! key agreements.

use sha2::{Digest as _, Sha256};
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::internal::opaque::code_from_bytes;
use velu_core::internal::{Compose, xwing};
use velu_core::opaque::{Credentials, Enrolment, Suite, Ticket};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Context, Error, Party};

use crate::secrets::{Digest, Secrets, digest};
use crate::server;

/// An ephemeral key and a tag.
const OVERHEAD: usize = 48;

fn refuse<const N: usize>(mut client: impl Party, kind: Kind, cx: &mut Context) {
    let outcome = server::converse(&mut client, cx, |_, reply| {
        _ = reply.start(kind).put(&server::noise::<N>())
    });
    assert!(matches!(outcome, Err(Error::DecryptionFailed)), "the handshake must reach its tag");
}

/// Decodes a ticket, presents it, and encodes it again.
pub(crate) fn resumption(secrets: &mut Secrets) -> Digest {
    let (cx, mut bytes) = (&mut Context::from_seed(&secrets.take()), [0; Ticket::BYTES]);
    let (fields, checksum) = bytes.split_at_mut(120);
    fields[..4].copy_from_slice(&[b'V', b't', 1, Suite::Compact as u8]);
    fields[24..].copy_from_slice(secrets.take::<96>().expose());
    checksum.copy_from_slice(&Sha256::digest(fields)[..8]);
    let ticket = Ticket::from_bytes(&bytes).expect("the checksum is right");
    let script = Once::new(FollowUp::End, &mut []);
    refuse::<OVERHEAD>(Resumption::new(&ticket, script), Kind::Resumed, cx);
    digest(ticket.to_bytes().expose())
}

pub(crate) fn enrolment(secrets: &mut Secrets) -> Digest {
    let (cx, password) = (&mut Context::from_seed(&secrets.take()), secrets.take());
    let code = code_from_bytes(Suite::Compact, secrets.take()).expect("the suite can enrol");
    let credentials = Credentials::for_suite(Suite::Compact, "alice", password.expose());
    let client = Enrolment::new(&credentials.expect("within the limits"), &code, Evaluator::Ot, cx);
    let client = client.expect("the suites agree");
    refuse::<{ OVERHEAD + xwing::PUBLIC_KEY_BYTES }>(client, Kind::EnrolKey, cx);
    password
}
