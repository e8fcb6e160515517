//! Diffie-Hellman, and a group's member.

use velu_core::csidh::Curve;
use velu_core::dh::{PublicKey, Scheme, StaticSecret};
use velu_core::group::{Member, Position};
use velu_core::internal::Compose;
use velu_core::internal::chs::Chain;
use velu_core::internal::hash::Xof;
use velu_core::wire::Kind;
use velu_core::{Context, Outbox, Party, Step};

use crate::{Digest, Secrets};

/// A public key of each scheme is a few small numbers: A = 6 is a valid curve.
fn peer(scheme: Scheme) -> PublicKey {
    let mut bytes = [0; PublicKey::MAX_BYTES];
    (bytes[0], bytes[Curve::BYTES]) = (6, 9);
    PublicKey::new(scheme, &bytes[..scheme.public_key_bytes()]).expect("the length is right")
}

fn agree(scheme: Scheme, secrets: &mut Secrets) -> Digest {
    let cx = &mut Context::from_seed(&secrets.take());
    let shared = StaticSecret::from_seed(scheme, secrets.take(), cx).agree(&peer(scheme), cx);
    shared.expect("the peer's key is valid").derive_key("")
}

/// X25519, and the Costello-Hisil-Smith curve by Bernstein's chain and by the ladder.
pub fn curves(secrets: &mut Secrets) -> Digest {
    let [x25519, chs] = [Scheme::X25519, Scheme::CHS].map(|scheme| agree(scheme, secrets));
    // The ladder shows whether its result is at infinity, so its scalar must not be zero.
    let mut scalar = secrets.take();
    scalar.expose_mut()[0] |= 1;
    let product = Chain::Ladder.multiply(&scalar, &[1; 32]).ok().flatten().expect("a large order");
    Xof::new("").and(x25519.expose()).and(chs.expose()).and(product.expose()).finish()
}

/// The hybrid's two halves, and the last member of a group of two.
pub fn isogenies(secrets: &mut Secrets) -> Digest {
    let (cx, outbox) = (&mut Context::from_seed(&secrets.take()), &mut Outbox::new());
    let positions =
        ["a", "b"].map(|name| Position::new(&["a", "b"], name).expect("a roster of two"));
    let (mut header, mut entry) = (Outbox::new(), Outbox::new());
    Member::new(positions[0], cx).next(&mut header, cx).expect("the first party speaks first");
    entry.start(Kind::GroupEntry).put(&[1, 0, 0, 0]).put(peer(Scheme::CSIDH).as_bytes());

    let (mut member, mut upflow) = (Member::new(positions[1], cx), [&header, &entry].into_iter());
    let group = loop {
        match member.next(outbox, cx).expect("the upflow is valid") {
            Step::Send => {}
            Step::Receive => {
                let frame = upflow.next().expect("the upflow has two frames");
                member.receive(frame.message(), cx).expect("the frame is valid");
            }
            Step::Done(secret) => break secret,
        }
    };
    Xof::new("").and(group.expose()).and(agree(Scheme::HYBRID, secrets).expose()).finish()
}
