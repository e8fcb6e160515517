//! CSIDH-1024 and CSIDH-2048.

use velu_core::Context;
use velu_core::dh::any::{PublicKey, Scheme, StaticSecret};
use velu_core::internal::Compose;
use velu_core::internal::hash::Xof;
use velu_core::large::{Csidh1024, Csidh2048, Curve, SecretKey, Size, opus, prf};
use velu_core::oprf::Window;
use velu_core::wire::Kind;

use crate::secrets::{Case, Digest, Secrets, digest, short_input};
use crate::server::{ORDINARY, SUPERSINGULAR, converse};

/// An action of each size, which takes up to billions of instructions.
pub const ACTIONS: [(&str, Case); 2] = [
    ("action of a CSIDH-1024 key", key_action::<Csidh1024>),
    ("action of a CSIDH-2048 key", key_action::<Csidh2048>),
];

/// What is built on the action. Each is one piece of code for both sizes.
pub const PROTOCOLS: [(&str, Case); 3] = [
    ("hybrid-2048 key agreement", hybrid),
    ("PRF under a secret key, at 1024 bits", prf::<Csidh1024>),
    ("OPUS and its table selection, at 1024 bits", opus::<Csidh1024>),
];

pub(crate) fn key_sampling(secrets: &mut Secrets) -> Digest {
    let absorb = |hash: Xof, &exponent: &i8| hash.and(&[exponent as u8]);
    let first = SecretKey::<Csidh1024>::from_seed(&secrets.take());
    let second = SecretKey::<Csidh2048>::from_seed(&secrets.take());
    first.exponents().iter().chain(second.exponents()).fold(Xof::new(""), absorb).finish()
}

fn key_action<S: Size>(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    digest(SecretKey::<S>::random(cx).act(&Curve::BASE, cx).as_bytes())
}

fn hybrid(secrets: &mut Secrets) -> Digest {
    let (cx, mut peer) = (&mut Context::from_seed(&secrets.take()), [0; 288]);
    (peer[0], peer[256]) = (SUPERSINGULAR, 9);
    let peer = PublicKey::new(Scheme::HYBRID_2048, &peer).expect("the length is right");
    let shared = StaticSecret::from_seed(Scheme::HYBRID_2048, secrets.take(), cx).agree(&peer, cx);
    shared.expect("the peer's key is valid").derive_key("")
}

fn prf<S: Size>(secrets: &mut Secrets) -> Digest {
    let (cx, input) = (&mut Context::from_seed(&secrets.take()), short_input(secrets));
    let value = prf::Key::<S>::new(secrets.take(), input.length()).evaluate(&input, cx);
    digest(value.expect("the lengths agree").output().expose())
}

/// Odd inputs select a valid curve and even ones an invalid curve, which must not show either.
fn opus<S: Size>(secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let mut client = opus::Client::<S>::new(short_input(secrets), Window::Four, cx);
    let value = converse(&mut client, cx, |turn, reply| {
        let (reply, coefficients): (_, &[u8]) = match turn {
            0 => (
                reply.start(Kind::OpusTable).put_u16(0),
                [[ORDINARY, SUPERSINGULAR]; 8].as_flattened(),
            ),
            _ => (reply.start(Kind::FinalCurve), &[SUPERSINGULAR]),
        };
        for &coefficient in coefficients {
            reply.put(&[coefficient]).put(&[0; 255][..S::CURVE_BYTES - 1]);
        }
    });
    digest(value.expect("the replies are well-formed").output().expose())
}
