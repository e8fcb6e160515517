//! What every suite must do, and the transcripts that pin each one.

use std::fs;

use velu::link;
use velu::opaque::Outcome;
use velu_core::Error;
use velu_core::internal::hash::Xof;
use velu_core::opaque::{Credentials, LoggedIn, Login, Preparation, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Kind;

use crate::support::*;

/// A message in hex. The OTs' are long, so a hash stands for each.
fn line(message: &[u8]) -> String {
    match Kind::of(message) {
        Some(Kind::OtRequest | Kind::OtReply | Kind::OtKey | Kind::OtCiphertext) => {
            let hash = Xof::new("").and(message).finish::<8>();
            format!("{} {}\n", hex::encode(&message[..3]), hex::encode(hash.expose()))
        }
        _ => hex::encode(message) + "\n",
    }
}

fn from_client(message: &[u8]) -> bool {
    use Kind::*;
    let kinds = [
        Login,
        OprfStart,
        OtRequest,
        Offer,
        ClientProof,
        OtKey,
        OtCorrections,
        Share,
        OquakeResponse,
        Confirmation,
    ];
    kinds.contains(&Kind::of(message).unwrap())
}

/// Never regenerate these: a difference is a change to the wire or to what accounts hold.
fn assert_pinned(name: &str, mut transcript: String, keys: &LoggedIn) {
    let [session, export] =
        [&keys.session_key, &keys.export_key].map(|key| hex::encode(key.expose()));
    transcript += &format!("session key {session}\nexport key {export}\n");
    let (name, scratch) =
        (format!("{name}-1.txt"), std::path::Path::new(env!("CARGO_TARGET_TMPDIR")));
    fs::write(scratch.join(&name), &transcript).unwrap();
    let recorded = fs::read_to_string(repository().join("tests/fixtures/transcripts").join(&name));
    assert!(
        recorded.is_ok_and(|recorded| recorded == transcript),
        "{name} differs from the one in {scratch:?}"
    );
}

/// Returns the world, and the messages of its honest login.
fn behaves_like_every_suite(suite: Suite) -> (World, Vec<Vec<u8>>) {
    let (mut transcript, mut messages) = (String::new(), Vec::new());
    let world = World::of(suite, &mut |message| transcript += &line(message));
    let ending = world
        .login("alice", "secret", Evaluator::Ot, &mut |message| messages.push(message.clone()));
    let (client, Some(Ok(Outcome::LoggedIn(session)))) = (ending.client.unwrap(), ending.server)
    else {
        panic!()
    };
    assert_eq!(
        (client.session_key.expose(), client.export_key.expose()),
        (session.key().expose(), &world.alice[..])
    );

    transcript.extend(messages.iter().map(|message| line(message)));
    assert_pinned(&suite.to_string(), transcript, &client);

    let replay: Vec<_> = messages.iter().filter(|message| from_client(message)).cloned().collect();
    let replayed =
        link::run(&mut world.exchange(), &mut Playback(replay.into_iter()), &mut seeded(3));
    assert!(replayed.unwrap_err().is_denied());

    let [wrong, unknown] = [("alice", "wrong"), ("alicf", "secret")].map(|(user, password)| {
        let ending = world.login(user, password, Evaluator::Ot, &mut |_| {});
        assert!(
            ending.client.unwrap_err().is_denied()
                && matches!(ending.server, Some(Err(Error::Denied)))
        );
        ending.trace
    });
    assert_eq!(wrong, unknown);
    (world, messages)
}

#[test]
fn the_default_suite() {
    behaves_like_every_suite(Suite::Default);
}

#[test]
fn the_compact_suite() {
    behaves_like_every_suite(Suite::Compact);
}

#[test]
fn the_hybrid_suite() {
    let ((world, _), mut transcript) = (behaves_like_every_suite(Suite::Hybrid), String::new());
    let opus = Evaluator::Opus(Window::Two);
    let keys = world.login("alice", "secret", opus, &mut |message| transcript += &line(message));
    assert_pinned("hybrid-opus", std::mem::take(&mut transcript), &keys.client.unwrap());

    let (cx, meddler) = (&mut seeded(4), &mut |message: &mut Vec<u8>| transcript += &line(message));
    let transport = link::Loopback::new(world.exchange(), cx.fork());
    let server = &mut Meddled { transport, meddler, trace: Vec::new() };
    let prepared = link::run(&mut Preparation::new(cx), server, cx).unwrap();
    let credentials = Credentials::for_suite(Suite::Hybrid, "alice", b"secret").unwrap();
    let keys = link::run(&mut Login::prepared(&credentials, prepared, cx).unwrap(), server, cx);
    assert_pinned("hybrid-prepared", transcript, &keys.unwrap());
}

#[test]
fn the_rfc9807_suites() {
    for suite in [Suite::Rfc9807, Suite::Rfc9807Curve25519] {
        let (world, messages) = behaves_like_every_suite(suite);
        let changed = |target: usize, change: &dyn Fn(&mut Vec<u8>)| {
            let mut count = 0..;
            let meddler = &mut |message: &mut Vec<u8>| {
                if count.next() == Some(target) {
                    change(message);
                }
            };
            let ending = world.login("alice", "secret", Evaluator::Ot, meddler);
            format!(
                "{} / {:?}",
                ending.client.unwrap_err(),
                ending.server.and_then(Result::err).map(|error| error.to_string())
            )
        };
        for (target, message) in messages.iter().enumerate() {
            assert_says(changed(target, &|message| message.push(0)), "wrong length");
            (0..message.len())
                .step_by(13)
                .for_each(|at| drop(changed(target, &|message| message[at] ^= 4)));
        }
        // The identity, as each side's OPRF element and as its keyshare.
        for (target, start) in [(0, 8), (0, 72), (1, 1), (1, 225)] {
            let error = changed(target, &|message| message[start..][..32].fill(0));
            assert!(
                error.contains("element is not valid") || error.contains("small order"),
                "{error}"
            );
        }
    }
}

#[test]
fn the_isogeny_suite() {
    let (world, _) = behaves_like_every_suite(Suite::Isogeny);
    let spoiled = |kind: Kind, from_end: usize| {
        let ending = world.login("alice", "secret", Evaluator::Ot, &mut |message| {
            let at = message.len().saturating_sub(from_end);
            message[at] ^= u8::from(Kind::of(message) == Some(kind));
        });
        assert!(ending.client.unwrap_err().is_denied());
        ending
            .trace
            .iter()
            .rev()
            .take(2)
            .map(|&(kind, _)| Kind::of(&[kind]).unwrap())
            .collect::<Vec<_>>()
    };
    // A spoiled OPRF ends where a wrong password does, and the client checks the server's signature.
    assert_eq!(spoiled(Kind::OtReply, 9), [Kind::Refusal, Kind::Offer]);
    assert_eq!(spoiled(Kind::Acceptance, 9), [Kind::Acceptance, Kind::Offer]);
}

#[test]
fn an_account_looks_absent_in_another_suite_and_no_client_falls_back() {
    let (served, _folder) = Served::quick(&[]);
    for suite in ["default", "rfc9807-curve25519"] {
        served.client("login", "alice", "secret", &["--suite", suite]).fails(1, "wrong");
        served.client("register", "alice", "secret", &["--suite", suite]).fails(2, "taken");
        assert!([served.event(), served.event()].iter().all(|event| event["suite"] == suite));
    }
}

#[test]
#[ignore = "takes some minutes"]
fn the_isogeny_suite_on_a_cortex_m33_and_over_opus() {
    let (served, _folder) = Served::quick(&[]);
    let with = |options: [&'static str; 2]| [&["--suite", "isogeny"][..], &options].concat();
    let client = boards().first().map_or(["--oprf", "ot"], |board| ["--device", board.name]);
    served.client("register", "bob", "secret", &with(client)).json();
    served.client("login", "bob", "secret", &with(client)).json();
    served.client("login", "bob", "secret", &with(["--oprf", "opus"])).json();
}
