//! The `hybrid` and `compact` suites.

use core::cell::Cell;

use velu_core::csidh::Element;
use velu_core::internal::Compose;
use velu_core::internal::opaque::pake::{OquakeResponse, Share};
use velu_core::internal::opaque::write_request;
use velu_core::internal::ot::{BRANCHES, feistel_receiver};
use velu_core::opaque::compact::{self, RECORD_BYTES, Storage};
use velu_core::opaque::{Credentials, Invitation, Login, Realm, Suite};
use velu_core::oprf::Evaluator;
use velu_core::ot::{Batch, Receiver};
use velu_core::wire::Kind;
use velu_core::{Context, Error, Outbox, Refusal, Step};

use crate::choices::Choices;
use crate::secrets::{Digest, Secrets, digest};
use crate::server;

/// Both the random choices and the real ones are secret.
pub(crate) fn feistel_ot(secrets: &mut Secrets) -> Digest {
    let (cx, outbox) = (&mut Context::from_seed(&secrets.take()), &mut Outbox::new());
    let mut choices = Choices::new(secrets);
    let batch = Batch { session: [0; 32], transfers: 4, message_bytes: Element::BYTES };
    let mut receiver =
        feistel_receiver::<4>(batch, secrets.take(), cx).expect("the batch is small");
    for turn in 0..=BRANCHES * batch.transfers {
        while let Ok(Step::Send) = receiver.next(&choices, outbox, cx) {}
        if turn < BRANCHES * batch.transfers {
            server::ot_ciphertext(turn, outbox);
        } else {
            server::ot_messages::<{ 4 * BRANCHES * Element::BYTES }>(0, outbox);
        }
        receiver.receive(&mut choices, outbox.message(), cx).expect("the reply is well-formed");
    }
    choices.digest()
}

/// A whole login against a server that does not know the account, in slices, as far as the verdict.
fn refused_login(suite: Suite, secrets: &mut Secrets, reply: fn(usize, &mut Outbox)) -> Digest {
    let (cx, password) = (&mut Context::from_seed(&secrets.take()), secrets.take());
    cx.set_sliced(true);
    let credentials = Credentials::for_suite(suite, "alice", password.expose());
    let mut login = Login::new(&credentials.expect("within the limits"), Evaluator::Ot, cx);
    // The client's last message depends on all that it has computed, so every build must agree on it.
    let last = Cell::new([0; 32]);
    let outcome = server::converse(login.as_mut().expect("NR-OT is built"), cx, |turn, outbox| {
        last.set(*digest(outbox.message()).expose());
        reply(turn, outbox);
    });
    assert!(matches!(outcome, Err(Error::Denied)), "the login must reach its refusal");
    digest([*password.expose(), last.get()].as_flattened())
}

pub(crate) fn refused_hybrid_login(secrets: &mut Secrets) -> Digest {
    refused_login(Suite::Hybrid, secrets, |turn, reply| match turn {
        0..80 => server::ot_ciphertext(turn, reply),
        80 => server::evaluated(reply),
        81 | 82 => server::ot_messages::<1320>(turn - 81, reply),
        83 => server::final_curve(reply),
        84 => server::share_and_key(reply),
        _ => server::denial(reply),
    })
}

/// The same in `compact`.
pub fn refused_compact_login(secrets: &mut Secrets) -> Digest {
    refused_login(Suite::Compact, secrets, |turn, reply| match turn {
        0 => server::evaluated(reply),
        1 => server::share_and_key(reply),
        _ => server::denial(reply),
    })
}

/// A device's storage, with room for one record and no limits.
#[derive(Default)]
pub struct OneRecord(Option<[u8; RECORD_BYTES]>);

impl Storage for OneRecord {
    fn find(&mut self, _: &str) -> Result<Option<&[u8; RECORD_BYTES]>, Refusal> {
        Ok(self.0.as_ref())
    }

    fn admit_registration(&mut self, _: &str, _: Option<&Invitation>) -> Result<(), Refusal> {
        Ok(())
    }

    fn store(&mut self, _: &str, record: &[u8; RECORD_BYTES]) -> Result<(), Refusal> {
        self.0 = Some(*record);
        Ok(())
    }

    fn charge_answer(&mut self, _: &str) -> Result<(), Refusal> {
        Ok(())
    }

    fn charge_guess(&mut self, _: &str) -> Result<(), Refusal> {
        Ok(())
    }

    fn refund_guess(&mut self, _: &str) {}

    fn refund_answer(&mut self, _: &str) {}
}

/// A device's server judges a guess. Its seed is secret, and with that the verifier.
pub(crate) fn refusing_server(secrets: &mut Secrets) -> Digest {
    let (cx, seed) = (&mut Context::from_seed(&secrets.take()), secrets.take());
    let storage = &mut OneRecord::default();
    let mut lock = compact::Server::new(&seed, Realm::default(), storage);
    let outcome = server::converse(&mut lock, cx, |turn, message| match turn {
        0 => {
            write_request(message, Kind::Login, Suite::Compact, b"alice").put(&server::ELEMENT);
        }
        1 => Share { share: &server::noise() }.write(message),
        _ => OquakeResponse { response: &server::noise() }.write(message),
    });
    assert!(matches!(outcome, Err(Error::Denied)), "the guess must be judged");
    digest(seed.expose())
}
