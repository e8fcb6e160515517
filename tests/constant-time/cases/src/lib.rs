//! The computations that are checked for constant time, and the leaks that test the checks.

#![no_std]
#![forbid(unsafe_code)]

pub mod agreement;
mod choices;
mod fields;
mod handshakes;
mod kernels;
pub mod large;
pub mod pake;
pub mod planted;
mod secrets;
mod server;

use choices::Choices;
use secrets::short_input;
pub use secrets::{Case, Digest, Secrets, digest};
use velu_core::csidh::{Curve, Element, SecretKey};
use velu_core::internal::xwing;
use velu_core::opaque::{Credentials, Login};
use velu_core::oprf::{self, Evaluator, Window};
use velu_core::ot::{Batch, Receiver, ml_kem};
use velu_core::prf::{Key, Length};
use velu_core::{Context, Error, Outbox, Step};

/// The cases that every build runs, by name. Only the last has a group action.
pub const CASES: [(&str, Case); 14] = [
    ("field operations", fields::operations),
    ("field operations at 1024 and 2048 bits", fields::large_operations),
    ("key sampling at 1024 and 2048 bits", large::key_sampling),
    ("the ring and the rounds of BLAKE2b", kernels::kernels),
    ("key sampling", key_sampling),
    ("OT receiver", ot_receiver),
    ("X-Wing", x_wing),
    ("X25519 and the Costello-Hisil-Smith curve", agreement::curves),
    ("Feistel OT receiver", pake::feistel_ot),
    ("refused compact login", pake::refused_compact_login),
    ("a device's server, refusing a guess", pake::refusing_server),
    ("refused resumption", handshakes::resumption),
    ("refused enrolment", handshakes::enrolment),
    ("refused hybrid login", pake::refused_hybrid_login),
];

/// The other cases, each of which has at least one action.
pub const LONG_CASES: [(&str, Case); 5] = [
    ("action of a key", key_action),
    ("reduction and action of an element", element_action),
    ("PRF under a secret key", prf),
    ("OPUS and its table selection", opus),
    ("refused login", refused_login),
];

fn key_sampling(secrets: &mut Secrets) -> Digest {
    let key = SecretKey::from_seed(&secrets.take());
    digest(Element::from(&key).to_bytes().expose())
}

fn key_action(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    digest(SecretKey::random(cx).act(&Curve::BASE, cx).as_bytes())
}

fn element_action(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let element = Element::from_bytes(secrets.take::<64>().expose());
    digest(element.act_vartime(&Curve::BASE, cx).as_bytes())
}

fn prf(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let input = short_input(secrets);
    let value = Key::new(secrets.take(), input.length()).evaluate_vartime(&input, cx);
    digest(value.expect("the lengths agree").output().expose())
}

/// Odd inputs select a valid curve and even ones an invalid curve, which must not show either.
fn opus(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let mut client = oprf::Client::new(short_input(secrets), Evaluator::Opus(Window::Four), cx)
        .expect("OPUS is built");
    let value = server::converse(&mut client, cx, |turn, reply| match turn {
        0 => server::opus_table(reply),
        _ => server::final_curve(reply),
    });
    digest(value.expect("the replies are well-formed").output().expose())
}

fn ot_receiver(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let mut choices = Choices::new(secrets);
    let batch = Batch { session: [0; 32], transfers: 4, message_bytes: Element::BYTES };
    let mut receiver = ml_kem::Receiver::new(batch, cx).expect("the batch is small");
    let outbox = &mut Outbox::new();
    while let Ok(Step::Send) = receiver.next(&choices, outbox, cx) {}
    for transfer in 0..batch.transfers {
        server::ot_reply(transfer, outbox);
        receiver.receive(&mut choices, outbox.message(), cx).expect("the reply is well-formed");
    }
    choices.digest()
}

fn x_wing(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let key = xwing::SecretKey(secrets.take());
    let (ciphertext, _) =
        xwing::encapsulate(&server::published(key.public_key()), cx).expect("the key is canonical");
    key.decapsulate(&ciphertext)
}

/// A whole login against a server that does not know the account.
fn refused_login(secrets: &mut Secrets) -> Digest {
    const TRANSFERS: usize = Length::BITS_128.bits() / ml_kem::Receiver::CHOICE_BITS;
    let cx = &mut Context::from_seed(&secrets.take());
    let password = secrets.take();
    let credentials = Credentials::new("alice", password.expose()).expect("within the limits");
    let mut login = Login::new(&credentials, Evaluator::Ot, cx).expect("NR-OT is built");
    let outcome =
        server::converse(&mut login, cx, |turn, reply| match turn.checked_sub(TRANSFERS) {
            None => server::ot_reply(turn, reply),
            Some(0) => server::final_curve(reply),
            Some(1) => server::response(reply),
            Some(_) => server::proof(reply),
        });
    assert!(matches!(outcome, Err(Error::Denied)), "the login must reach its last message");
    password
}
