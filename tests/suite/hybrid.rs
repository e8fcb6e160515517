//! The `hybrid` and `compact` suites against someone on the link, and against thieves.

use std::sync::Arc;
use std::time::Duration;

use velu::link::{self, Loopback, Transport};
use velu::opaque::{Exchange, Record, Setup, Terms};
use velu_core::opaque::{Credentials, Login, Preparation, Prepared, Realm, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Kind;
use velu_core::{Error, Outbox, Party, Refusal, Step};

use crate::support::*;

/// Each suite, with each way to evaluate it that is quick.
const QUICK_WAYS: [(Suite, Evaluator); 2] =
    [(Suite::Hybrid, Evaluator::Ot), (Suite::Compact, Evaluator::Ot)];

fn world(suite: Suite) -> World {
    World::of(suite, &mut |_| {})
}

/// Changes the `number`-th message of a kind.
fn nth(kind: Kind, number: usize, change: impl Fn(&mut Vec<u8>)) -> impl FnMut(&mut Vec<u8>) {
    let mut seen = 0..;
    move |message| {
        if Kind::of(message) == Some(kind) && seen.next() == Some(number) {
            change(message);
        }
    }
}

/// Checks that a login is refused at OQUAKE's response, and returns what its client saw.
#[track_caller]
fn refused(
    world: &World,
    user: &str,
    password: &str,
    evaluator: Evaluator,
    meddler: Meddler,
) -> Vec<(u8, usize)> {
    let ending = world.login(user, password, evaluator, meddler);
    assert!(ending.client.unwrap_err().is_denied());
    assert_eq!(ending.server.unwrap().unwrap_err(), Error::Denied);
    let last = [(Kind::OquakeResponse as u8, 1121), (Kind::Refusal as u8, 2)];
    assert!(ending.trace.ends_with(&last), "{:?}", ending.trace);
    ending.trace
}

#[test]
fn any_spoiled_branch_or_pad_fails_as_a_wrong_password_does() {
    let world = world(Suite::Hybrid);
    let wrong = refused(&world, "alice", "wrong", Evaluator::Ot, &mut |_| {});
    let ciphertexts = (0..80).map(|branch| (Kind::OtCiphertext, branch, 3 + 13 * branch));
    let pads = (0..80).map(|branch| (Kind::OtMessages, branch / 40, 3 + 33 * (branch % 40)));
    let others = [(Kind::OtKey, 0, 3), (Kind::OtKey, 19, 1250), (Kind::OtCorrections, 0, 5)];
    for (count, (kind, number, at)) in ciphertexts.chain(pads).chain(others).enumerate() {
        let passwords = if count % 13 == 0 { &["secret", "wrong"][..] } else { &["secret"] };
        for password in passwords {
            let spoil = &mut nth(kind, number, |message| message[at] ^= 1);
            assert_eq!(refused(&world, "alice", password, Evaluator::Ot, spoil), wrong);
        }
    }
}

#[test]
fn any_spoiled_table_entry_fails_as_a_wrong_password_does() {
    let (world, evaluator) = (world(Suite::Hybrid), Evaluator::Opus(Window::One));
    let wrong = refused(&world, "alice", "wrong", evaluator, &mut |_| {});
    // The client selects one entry of the two, which is then invalid or else another valid curve.
    for (entry, curve) in
        [0, 1].into_iter().flat_map(|entry| [(entry, bad_curves()[4].0), (entry, [0; 64])])
    {
        let spoil = &mut nth(Kind::OpusTable, 17, |table| {
            table[3 + 64 * entry..][..64].copy_from_slice(&curve)
        });
        assert_eq!(refused(&world, "alice", "secret", evaluator, spoil), wrong);
    }
}

#[test]
fn every_message_fits_a_packet_and_none_can_be_changed() {
    for (suite, evaluator) in QUICK_WAYS {
        let world = world(suite);
        let mut trace = world.register("bob", evaluator, &mut |_| {}).trace;
        let login = world.login("alice", "secret", evaluator, &mut |_| {}).trace;
        trace.extend(&login);
        // There is room for the longest name, for sealing and for a frame.
        assert!(trace.iter().all(|&(_, length)| length <= 1400 - 29 - 20), "{trace:?}");

        let mut kinds: Vec<_> =
            login.iter().map(|&(kind, length)| (Kind::of(&[kind]).unwrap(), length)).collect();
        kinds.dedup();
        for (kind, length) in kinds {
            let fails = |change: &dyn Fn(&mut Vec<u8>)| {
                let ending = world.login("alice", "secret", evaluator, &mut nth(kind, 0, change));
                format!(
                    "{} / {:?}",
                    ending.client.unwrap_err(),
                    ending.server.map(|server| server.err().map(|error| error.to_string()))
                )
            };
            assert_says(
                fails(&|message| message.push(0)),
                &format!("{} has the wrong length", kind.name()),
            );
            assert_says(
                fails(&|message| message[0] = Kind::Offer as u8),
                "signed offer arrived where",
            );
            for at in [length / 2, length.saturating_sub(17), length - 1] {
                fails(&|message| message[at] ^= 1);
            }
        }
    }
}

#[test]
fn bad_input_is_named_and_touches_no_account() {
    let world = world(Suite::Hybrid);
    let before = world.records.lock().unwrap()["alice"].to_bytes();
    let low_order =
        hex::decode("e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800").unwrap();
    let cases: [(Kind, usize, &[u8], &str); 11] = [
        (Kind::Login, 8, &[0; 32], "element is not valid"),
        (Kind::Login, 40, &[3], "evaluator is not supported"),
        (Kind::Evaluated, 1, &[0xff; 32], "element is not valid"),
        (Kind::OtKey, 35, &[0xff; 3], "coefficient out of range"),
        (Kind::OtKey, 1, &[1], "out of order: number 1 arrived where 0"),
        (Kind::OtCiphertext, 1, &[4], "out of order: number 4 arrived where 0"),
        (Kind::OtMessages, 1, &[1], "out of order: number 1 arrived where 0"),
        (Kind::FinalCurve, 1, &bad_curves()[4].0, "ordinary"),
        (Kind::Share, 1, &low_order, "small order"),
        (Kind::ShareAndKey, 1, &[0; 32], "small order"),
        (Kind::Confirmation, 33, &[1], "wrong user name or password"),
    ];
    for (kind, at, bytes, cause) in cases {
        for password in ["secret", "wrong"]
            .into_iter()
            .filter(|&password| password == "secret" || kind != Kind::Confirmation)
        {
            let spoil =
                &mut nth(kind, 0, |message| message[at..][..bytes.len()].copy_from_slice(bytes));
            let ending = world.login("alice", password, Evaluator::Ot, spoil);
            let (client, server) =
                (ending.client.unwrap_err(), ending.server.and_then(Result::err));
            assert_says(server.map_or(client.to_string(), |error| error.to_string()), cause);
        }
    }
    for (at, bytes, cause) in [
        (33, &[0xff; 3][..], Error::KemKey),
        (1217, &low_order, Error::SmallOrder),
        (1281, &[0; 8], Error::Transcript),
    ] {
        let spoil = &mut nth(Kind::Upload, 0, |message| {
            message[at..][..bytes.len()].copy_from_slice(bytes)
        });
        assert_eq!(world.register("bob", Evaluator::Ot, spoil).server.unwrap().unwrap_err(), cause);
    }
    let spoiled = world.register(
        "bob",
        Evaluator::Ot,
        &mut nth(Kind::OtCiphertext, 5, |message| message[9] ^= 1),
    );
    assert_eq!(spoiled.server.unwrap().unwrap_err(), Error::Transcript);
    let records = world.records.lock().unwrap();
    assert!(records.len() == 1 && records["alice"].to_bytes() == before);
}

#[test]
fn an_unknown_name_answers_like_a_real_one_across_a_rotation() {
    for (suite, evaluator) in QUICK_WAYS {
        let mut world = world(suite);
        // The trace, and the answer to one fixed element: all that a stranger can compare.
        let probe = |world: &World, user: &str| {
            let (mut element, mut evaluated) = (None, Vec::new());
            world.login("alice", "wrong", evaluator, &mut |message| {
                if Kind::of(message) == Some(Kind::Login) {
                    element = Some(message[8..40].to_vec());
                }
            });
            let trace =
                refused(world, user, "wrong", evaluator, &mut |message| match Kind::of(message) {
                    Some(Kind::Login) => message[8..40].copy_from_slice(element.as_ref().unwrap()),
                    Some(Kind::Evaluated) => evaluated = message.clone(),
                    _ => {}
                });
            (trace, evaluated)
        };
        // Carol has an account, but in another suite.
        world.suite = Suite::Rfc9807;
        world.register("carol", evaluator, &mut |_| {}).client.unwrap();
        world.suite = suite;
        let names = ["alice", "carol", "david"];
        let before = names.map(|user| probe(&world, user));
        assert!(before.iter().all(|(trace, _)| *trace == before[0].0));
        assert!(before[0].1 != before[1].1 && before[1].1 != before[2].1);

        world.setup = Arc::new(Setup::new(World::SEED.into()).rotated([10; 32].into()));
        assert!(names.map(|user| probe(&world, user)) == before);
        world.login("alice", "secret", evaluator, &mut |_| {}).client.unwrap();

        // Nothing of the old seed serves a new record.
        world.register("david", evaluator, &mut |_| {}).client.unwrap();
        assert_ne!(probe(&world, "david").1, before[2].1);
        world.setup = Arc::new(Setup::new([10; 32].into()));
        world.login("david", "secret", evaluator, &mut |_| {}).client.unwrap();
    }
}

#[test]
fn a_record_opens_only_under_its_own_name_suite_and_seed() {
    let mut world = world(Suite::Compact);
    let record = world.records.lock().unwrap()["alice"].to_bytes();
    let wrong = refused(&world, "alice", "wrong", Evaluator::Ot, &mut |_| {});
    let with = |world: &World, user: &str, at: usize, flip: u8| {
        let mut bytes = record.clone();
        bytes[at] ^= flip;
        world.records.lock().unwrap().insert(user.into(), Record::from_bytes(&bytes).unwrap());
        let ending = world.login(user, "secret", Evaluator::Ot, &mut |_| {});
        assert!(ending.client.unwrap_err().is_denied());
        assert_eq!(ending.server.unwrap().unwrap_err(), Error::Record);
        ending.trace
    };
    assert_eq!(with(&world, "bobby", 0, 0), wrong);
    // The tag; then v, the public key and the blind, of which only the first affects OQUAKE.
    for at in [18, 50, 700, record.len() - 1] {
        assert_eq!(with(&world, "alice", at, 1), wrong);
    }
    world.suite = Suite::Hybrid;
    with(&world, "alice", 1, Suite::Compact as u8 ^ Suite::Hybrid as u8);
}

fn terms(change: impl FnOnce(&mut Terms)) -> Arc<Terms> {
    let mut terms = Terms::default();
    change(&mut terms);
    terms.into()
}

#[test]
fn a_login_cannot_be_rerouted_to_another_realm() {
    let [ours, theirs] = ["ours", "theirs"].map(|name| Realm::new(name).unwrap());
    for (suite, evaluator) in QUICK_WAYS {
        // One seed and one store, so that nothing but the realm differs.
        let (world, cx) = (world(suite), &mut seeded(1));
        let server = |realm| world.exchange().on_terms(terms(|terms| terms.realm = realm));
        let bob = |realm| Credentials::in_realm(suite, realm, "bob", b"secret").unwrap();
        let mut register = |client, at| {
            let client = Registration::new(&bob(client), evaluator, cx).unwrap();
            run_both(client, server(at), &mut |_| {}, cx).server.unwrap().map(drop)
        };
        assert_eq!(register(theirs, ours), Err(Error::Refused(Refusal::OtherRealm)));
        register(ours, ours).unwrap();
        for (client, at) in [
            (ours, ours),
            (theirs, ours),
            (ours, theirs),
            (theirs, theirs),
            (Realm::default(), ours),
        ] {
            let ending = run_both(
                Login::new(&bob(client), evaluator, cx).unwrap(),
                server(at),
                &mut |_| {},
                cx,
            );
            let expected = if (client, at) == (ours, ours) { Ok(()) } else { Err(Error::Denied) };
            assert_eq!(ending.server.unwrap().map(drop), expected);
        }
    }
    assert_eq!(
        Credentials::in_realm(Suite::Default, ours, "bob", b"secret").unwrap_err(),
        Error::NoRealm
    );
    assert!([&"x".repeat(256), "a\nb"].iter().all(|name| Realm::new(name) == Err(Error::Realm)));
    assert_eq!("zoe\u{308}".parse(), Realm::new("zo\u{eb}"));
}

fn prepare(exchange: Exchange<&World>) -> (Prepared, Loopback<Exchange<&World>>) {
    let (cx, mut server) = (&mut velu::context().unwrap(), Loopback::new(exchange, seeded(1)));
    (link::run(&mut Preparation::new(cx), &mut server, cx).unwrap(), server)
}

#[test]
fn prepared_ots_serve_one_login_on_their_own_connection() {
    let (world, cx) = (world(Suite::Hybrid), &mut seeded(2));
    let mut log_in = |prepared, password: &str, server: &mut dyn Transport| {
        let credentials = Credentials::for_suite(Suite::Hybrid, "alice", password.as_bytes());
        link::run(&mut Login::prepared(&credentials.unwrap(), prepared, cx).unwrap(), server, cx)
    };
    let (prepared, mut server) = prepare(world.exchange());
    assert_eq!(log_in(prepared, "secret", &mut server).unwrap().export_key.expose(), world.alice);

    // Another connection has no OTs, or other ones.
    let mut fresh = Loopback::new(world.exchange(), seeded(3));
    assert_says(
        log_in(prepare(world.exchange()).0, "secret", &mut fresh).unwrap_err(),
        "from another connection",
    );
    let mixed = log_in(prepare(world.exchange()).0, "secret", &mut prepare(world.exchange()).1);
    assert!(mixed.unwrap_err().is_denied());
    let (prepared, mut server) =
        prepare(world.exchange().on_terms(terms(|terms| terms.prepared_timeout = Duration::ZERO)));
    assert_says(log_in(prepared, "secret", &mut server).unwrap_err(), "expired");

    let compact = Credentials::for_suite(Suite::Compact, "alice", b"secret").unwrap();
    assert!(Login::prepared(&compact, prepare(world.exchange()).0, &mut seeded(4)).is_err());
}

/// A second set of choices would open a second branch of each transfer.
#[test]
fn prepared_ots_take_one_set_of_choices_even_after_a_refusal() {
    let (world, mut sent) = (world(Suite::Hybrid), Vec::new());
    let (cx, credentials) =
        (&mut seeded(5), Credentials::for_suite(Suite::Hybrid, "alice", b"wrong"));
    let login = Login::new(&credentials.unwrap(), Evaluator::Ot, cx).unwrap();
    run_both(login, world.exchange(), &mut |message| sent.push(message.clone()), cx);
    use Kind::{OquakeResponse, OtCorrections, OtKey, Share};
    sent.retain(|message| {
        matches!(
            Kind::of(message),
            Some(Kind::Login | OtKey | OtCorrections | Share | OquakeResponse)
        )
    });
    let mut second = sent[21].clone();
    second[1] ^= 1;

    let unexpected = |expected| Error::Unexpected { expected, got: OtCorrections as u8 };
    for (delivered, error) in
        [(22, unexpected(Share)), (23, unexpected(OquakeResponse)), (24, Error::OutOfTurn)]
    {
        let (mut exchange, outbox) = (world.exchange(), &mut Outbox::new());
        for message in &sent[..delivered] {
            exchange.receive(message, cx).unwrap();
            while let Ok(Step::Send) = exchange.next(outbox, cx) {}
        }
        assert_eq!(exchange.receive(&second, cx), Err(error));
        assert!(exchange.next(outbox, cx).is_err());
    }
}
