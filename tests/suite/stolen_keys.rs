//! A thief of the seed, and so of both OPRF keys, who has recorded logins but holds no record. All
//! that they compute follows `docs/protocol.md`.

use velu_core::internal::hash::{Xof, kmac};
use velu_core::internal::opaque::pake::{OquakeResponse, Share, ShareAndKey, Velu, public_context};
use velu_core::internal::opaque::{Block, Transcript, argon2id_vartime};
use velu_core::internal::pake::{Initiator, Material};
use velu_core::internal::prf::input_from_bytes;
use velu_core::opaque::{Credentials, Login, Realm, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Secret, prf};

use crate::support::*;

/// Everything that follows from the seed and a candidate for alice's password.
struct Derived {
    values: Vec<[u8; 64]>,
    x: [u8; 5],
    material: Material,
    export_key: Secret<32>,
}

fn derive(suite: Suite, candidate: &str) -> Derived {
    let account = kmac::<32>(&World::SEED, "velu pake account 1", &[&[suite as u8], b"alice"]);
    let key = |label: &str| kmac::<32>(account.expose(), label, &[]);
    let p = Xof::new("velu pake password").and(&[suite as u8]).and(&[0; 32]).and(b"\x05alice");
    let p = p.and(candidate.as_bytes()).finish::<64>();
    // By another implementation of RFC 9497.
    let curve = voprf::OprfServer::<voprf::Ristretto255>::new_from_seed(
        key("velu pake curve oprf 1").expose(),
        b"velu",
    );
    let y = Secret::from(
        <[u8; 64]>::try_from(&curve.unwrap().evaluate(p.expose()).unwrap()[..]).unwrap(),
    );
    let w = argon2id_vartime(&y, &mut [Block::new(); 32], 8, 1).unwrap();
    let input = Xof::new("velu hybrid input").and(w.expose()).finish::<64>();
    let z = suite.prf_length().map(|n| {
        let input = input_from_bytes(n, input.clone());
        let value = prf::Key::new(key("velu pake isogeny oprf 1"), n)
            .evaluate_vartime(&input, &mut seeded(1));
        value.unwrap().output()
    });
    let parts = || [&p, &w].into_iter().chain(&z);
    let prs =
        parts().fold(Xof::new("velu pake prs"), |xof, part| xof.and(part.expose())).finish::<64>();
    Derived {
        values: parts().chain([&y, &input, &prs]).map(|value| *value.expose()).collect(),
        x: *input.expose().first_chunk().unwrap(),
        material: Material::new::<Velu>(prs.expose(), &[], [&[], &[]]),
        export_key: kmac(prs.expose(), "velu pake export key", &[]),
    }
}

fn record(world: &World, seed: u64) -> Vec<Vec<u8>> {
    let (cx, mut messages) = (&mut seeded(seed), Vec::new());
    let credentials = Credentials::for_suite(world.suite, "alice", b"secret").unwrap();
    let login = Login::new(&credentials, Evaluator::Ot, cx).unwrap();
    run_both(login, world.exchange(), &mut |message| messages.push(message.clone()), cx)
        .client
        .unwrap();
    messages
}

fn find(messages: &[Vec<u8>], kind: Kind) -> &[u8] {
    messages.iter().find(|message| Kind::of(message) == Some(kind)).unwrap()
}

/// Whether any of these bytes, taken as CPace's scalar and as ML-KEM's m, shows that the candidate
/// made the recorded share, and which of them it also takes to make the recorded response.
fn explains(messages: &[Vec<u8>], candidate: &Derived, randomness: &[[u8; 32]]) -> bool {
    let mut transcript = Transcript::default();
    let before = messages.iter().take_while(|message| Kind::of(message) != Some(Kind::Share));
    before.for_each(|message| transcript.add(message));
    let context = public_context(&transcript, &Realm::default());
    let ShareAndKey { share, init } = ShareAndKey::read(find(messages, Kind::ShareAndKey)).unwrap();
    randomness.iter().any(|&bytes| {
        let (client, mut response) =
            (Initiator::new(candidate.material.v.clone(), &context, bytes.into()), [0; _]);
        // Every candidate opens the server's message to a valid key, so that is no test either.
        client.finish::<Velu>(&context, (share, init), &bytes.into(), &mut response).unwrap();
        client.share == *Share::read(find(messages, Kind::Share)).unwrap().share
            || response
                == *OquakeResponse::read(find(messages, Kind::OquakeResponse)).unwrap().response
    })
}

fn windows(bytes: &[u8], step: usize) -> impl Iterator<Item = [u8; 32]> {
    bytes.array_windows().step_by(step).copied()
}

#[test]
fn both_oprf_keys_do_not_test_a_password_against_a_recorded_login() {
    for suite in [Suite::Hybrid, Suite::Compact] {
        let world = World::of(suite, &mut |_| {});
        let (right, wrong) = (derive(suite, "secret"), derive(suite, "guess"));
        assert!(right.export_key.expose()[..] == world.alice, "the thief does hold both keys");
        let logins: Vec<_> = (0..12).map(|seed| record(&world, seed)).collect();

        // Nothing that follows from the password is on the link, and nothing there is repeated.
        let Derived { values, material: Material { v, seed }, .. } = &right;
        let known: Vec<_> = windows(values.as_flattened(), 32)
            .chain([*v.expose(), *seed.expose(), [0; 32]])
            .collect();
        let seen: std::collections::HashSet<_> =
            logins[0].iter().flat_map(|message| windows(&message[1..], 1)).collect();
        assert!(!known.iter().any(|value| seen.contains(value)));
        assert!(
            !logins[1]
                .iter()
                .flat_map(|message| windows(message, 1))
                .any(|value| seen.contains(&value))
        );

        // Nor do the handshake's secrets follow from those values or from its short messages. The
        // client's own random bytes show that this would have been noticed.
        let short = logins[0].iter().filter(|message| message.len() < 100);
        let guessable: Vec<_> =
            short.flat_map(|message| windows(message, 1)).chain(known).collect();
        assert!(
            ![&right, &wrong].iter().any(|candidate| explains(&logins[0], candidate, &guessable))
        );
        let leaked: Vec<_> = windows(&seeded(0).nonce::<1600>(), 4).collect();
        assert!(explains(&logins[0], &right, &leaked) && !explains(&logins[0], &wrong, &leaked));

        // x ⊕ c agrees with the right x in half of its 480 bits, give or take five deviations.
        if suite == Suite::Hybrid {
            let corrections = logins
                .iter()
                .flat_map(|login| find(login, Kind::OtCorrections)[1..].iter().zip(right.x));
            let differing: u32 = corrections.map(|(sent, x)| (sent ^ x).count_ones()).sum();
            assert!((185..=295).contains(&differing), "{differing}");
        }
    }
}
