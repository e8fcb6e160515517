//! A false server. Its replies are well-formed and fixed, and it holds no key.

use velu_asm::ct::{Public, declassify};
use velu_core::csidh::{Curve, Element};
use velu_core::internal::Compose;
use velu_core::internal::hash::Xof;
use velu_core::internal::opaque::ServerProof;
use velu_core::internal::opaque::default::Response;
use velu_core::internal::opaque::pake::{Evaluated, ShareAndKey};
use velu_core::internal::ot::{BRANCHES, CIPHERTEXT_BYTES};
use velu_core::internal::xwing;
use velu_core::wire::Kind;
use velu_core::{Context, Error, Outbox, Party, Secret, Step};

/// Coefficients of a supersingular curve other than E0, and of an ordinary one.
pub const SUPERSINGULAR: u8 = 6;
pub const ORDINARY: u8 = 1;

/// The generator of ristretto255.
pub const ELEMENT: [u8; 32] = *b"\xe2\xf2\xae\x0a\x6a\xbc\x4e\x71\xa8\x84\xa9\x61\xc5\x00\x51\x5f\
                                 \x58\xe3\x0b\x6a\xa5\x82\xdd\x8d\xb6\xa6\x59\x45\xe0\x8d\x2d\x76";

/// Runs a party to its end, in slices if the context is sliced. `reply` writes the other side's
/// messages, which are numbered from 0.
pub fn converse<P: Party>(
    client: &mut P,
    cx: &mut Context,
    reply: impl Fn(usize, &mut Outbox),
) -> Result<P::Output, Error> {
    let (mut outbox, mut turn) = (Outbox::new(), 0);
    let sliced = cx.set_sliced(false);
    cx.set_sliced(sliced);
    loop {
        while sliced && client.work(cx)? {}
        match client.next(&mut outbox, cx)? {
            Step::Send => {}
            Step::Receive => {
                reply(turn, &mut outbox);
                client.receive(outbox.message(), cx)?;
                turn += 1;
            }
            Step::Done(output) => return Ok(output),
        }
    }
}

/// A public key, as a peer would have received it.
pub fn published(mut key: xwing::PublicKey) -> xwing::PublicKey {
    declassify(&mut key, Public::Wire);
    key
}

pub fn noise<const N: usize>() -> [u8; N] {
    *Xof::new("noise").finish().expose()
}

fn curve(coefficient: u8) -> [u8; Curve::BYTES] {
    let mut bytes = [0; Curve::BYTES];
    bytes[0] = coefficient;
    bytes
}

pub fn opus_table(reply: &mut Outbox) {
    assert!(Curve::validate(&curve(ORDINARY)).is_err());
    reply.start(Kind::OpusTable).put_u16(0);
    for _ in 0..8 {
        reply.put(&curve(ORDINARY)).put(&curve(SUPERSINGULAR));
    }
}

pub fn ot_reply(transfer: usize, reply: &mut Outbox) {
    let branches = noise::<{ BRANCHES * (CIPHERTEXT_BYTES + Element::BYTES) }>();
    reply.start(Kind::OtReply).put_u16(transfer).put(&branches);
}

pub fn ot_ciphertext(number: usize, reply: &mut Outbox) {
    reply.start(Kind::OtCiphertext).put_u16(number).put(&noise::<1088>());
}

pub fn ot_messages<const N: usize>(part: usize, reply: &mut Outbox) {
    reply.start(Kind::OtMessages).put_u16(part).put(&noise::<N>());
}

pub fn evaluated(reply: &mut Outbox) {
    Evaluated { element: &ELEMENT }.write(reply);
}

pub fn share_and_key(reply: &mut Outbox) {
    ShareAndKey { share: &noise(), init: &noise() }.write(reply);
}

pub fn denial(reply: &mut Outbox) {
    reply.start(Kind::Refusal).put(&[Error::Denied.refusal_code()]);
}

pub fn final_curve(reply: &mut Outbox) {
    reply.start(Kind::FinalCurve).put(&curve(SUPERSINGULAR));
}

pub fn response(reply: &mut Outbox) {
    Response {
        server_key: &xwing::SecretKey(Secret::zero()).public_key(),
        masking_nonce: &noise(),
        masked_envelope: &noise(),
        to_ephemeral: &noise(),
        to_client: &noise(),
    }
    .write(reply);
}

pub fn proof(reply: &mut Outbox) {
    ServerProof { mac: &noise() }.write(reply);
}
