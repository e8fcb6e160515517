//! Faults that anyone on the link can see end the exchange with an error that names them.

use velu::link::{self, Loopback};
use velu::opaque::Outcome;
use velu_core::opaque::{Credentials, Login};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Kind;
use velu_core::{Error, Outbox, Party, Refusal};

use crate::support::{Playback, World, assert_says, bad_curves, below, seeded};

/// The first error of a login in which the first message of this kind is changed.
fn error_after(
    world: &World,
    evaluator: Evaluator,
    kind: Kind,
    change: impl Fn(&mut Vec<u8>),
) -> String {
    let mut changed = false;
    let ending = world.login("alice", "secret", evaluator, &mut |message| {
        if Kind::of(message) == Some(kind) && !std::mem::replace(&mut changed, true) {
            change(message);
        }
    });
    let at_client = ending.client.unwrap_err().to_string();
    ending.server.and_then(Result::err).map_or(at_client, |at_server| at_server.to_string())
}

#[test]
fn an_honest_login_gives_both_sides_one_key() {
    let world = World::new();
    let ending = world.login("alice", "secret", Evaluator::Ot, &mut |_| {});
    let (client, Some(Ok(Outcome::LoggedIn(server)))) = (ending.client.unwrap(), ending.server)
    else {
        panic!()
    };
    assert_eq!(client.session_key.expose(), server.key().expose());
    assert_eq!(client.export_key.expose(), world.alice);
    assert_eq!(ending.trace.len(), Evaluator::Ot.messages(velu_core::prf::Length::BITS_128) + 4);
    assert!(!format!("{client:?}").contains(char::is_numeric));
}

#[test]
fn an_unknown_name_looks_like_a_wrong_password() {
    let world = World::new();
    let [wrong, unknown] = [("alice", "wrong"), ("alicf", "secret")]
        .map(|(user, password)| world.login(user, password, Evaluator::Ot, &mut |_| {}));
    assert!(wrong.client.unwrap_err().is_denied() && unknown.client.unwrap_err().is_denied());
    assert_eq!(wrong.trace, unknown.trace);
}

#[test]
fn bad_curves_in_the_open() {
    let world = World::new();
    for (curve, cause) in bad_curves() {
        let replace = |message: &mut Vec<u8>| *message.last_chunk_mut().unwrap() = curve;
        assert_says(
            error_after(&world, Evaluator::Opus(Window::Four), Kind::OpusCurve, replace),
            cause,
        );
        assert_says(error_after(&world, Evaluator::Ot, Kind::FinalCurve, replace), cause);
    }
}

#[test]
fn every_message_has_one_length_and_one_place() {
    let (world, opus) = (World::new(), Evaluator::Opus(Window::One));
    let kinds = [
        Kind::Login,
        Kind::OprfStart,
        Kind::OtRequest,
        Kind::OtReply,
        Kind::FinalCurve,
        Kind::Response,
        Kind::ClientProof,
        Kind::ServerProof,
    ];
    for (evaluator, kind) in kinds
        .map(|kind| (Evaluator::Ot, kind))
        .into_iter()
        .chain([(opus, Kind::OpusCurve), (opus, Kind::OpusTable)])
    {
        let wrong_length = format!("{} has the wrong length", kind.name());
        assert_says(
            error_after(&world, evaluator, kind, |message| message.truncate(message.len() - 1)),
            &wrong_length,
        );
        assert_says(error_after(&world, evaluator, kind, |message| message.push(0)), &wrong_length);
        assert_says(error_after(&world, evaluator, kind, Vec::clear), &wrong_length);
        assert_says(
            error_after(&world, evaluator, kind, |message| message[0] = 0xee),
            &format!("where {} was due", kind.name()),
        );
    }
    for (evaluator, kind) in [
        (Evaluator::Ot, Kind::OtRequest),
        (Evaluator::Ot, Kind::OtReply),
        (opus, Kind::OpusCurve),
        (opus, Kind::OpusTable),
    ] {
        assert_says(
            error_after(&world, evaluator, kind, |message| message[1] = 1),
            "number 1 arrived where 0 was due",
        );
    }
    assert_says(
        error_after(&world, Evaluator::Ot, Kind::Login, |message| message[1] = 9),
        "suite is not supported",
    );
    assert_says(
        error_after(&world, Evaluator::Ot, Kind::Login, |message| message[3] = b'\n'),
        "control characters",
    );
    assert_says(
        error_after(&world, Evaluator::Ot, Kind::OprfStart, |message| message[1] = 3),
        "evaluator is not supported",
    );
    assert_says(
        error_after(&world, Evaluator::Ot, Kind::OprfStart, |message| message[2] = 4),
        "as many bits as its key",
    );
}

#[test]
fn ml_kem_keys_out_of_range() {
    let world = World::new();
    // 3329 is the first value that is not a coefficient.
    for (kind, offset) in [
        (Kind::Login, 8),
        (Kind::Response, 1),
        (Kind::OtRequest, 35),
        (Kind::OtRequest, 35 + 4 * 768 - 3),
    ] {
        let spoil =
            |message: &mut Vec<u8>| message[offset..offset + 3].copy_from_slice(&[0x01, 0x0d, 0]);
        assert_says(error_after(&world, Evaluator::Ot, kind, spoil), "coefficient out of range");
    }
}

/// The messages of an honest login, the client's and the server's.
fn recording(world: &World) -> [Vec<Vec<u8>>; 2] {
    let mut all = Vec::new();
    world
        .login("alice", "secret", Evaluator::Ot, &mut |message| all.push(message.clone()))
        .client
        .unwrap();
    let is_clients = |message: &Vec<u8>| {
        matches!(
            Kind::of(message),
            Some(Kind::Login | Kind::OprfStart | Kind::OtRequest | Kind::ClientProof)
        )
    };
    <(Vec<_>, Vec<_>)>::into(all.into_iter().partition(is_clients))
}

/// The errors of a fresh server and a fresh client that are played these messages.
fn play(world: &World, [to_server, to_client]: [Vec<Vec<u8>>; 2]) -> [String; 2] {
    let cx = &mut seeded(5);
    let mut client =
        Login::new(&Credentials::new("alice", b"secret").unwrap(), Evaluator::Ot, cx).unwrap();
    let mut server = world.exchange();
    let errors = [
        link::run(&mut server, &mut Playback(to_server.into_iter()), cx).unwrap_err().to_string(),
        link::run(&mut client, &mut Playback(to_client.into_iter()), cx).unwrap_err().to_string(),
    ];
    if !errors.iter().any(|error| error.contains("recording")) {
        assert_eq!(server.next(&mut Outbox::new(), cx).err(), Some(Error::OutOfTurn));
        assert_eq!(client.receive(&[0], cx), Err(Error::OutOfTurn));
    }
    errors
}

#[test]
fn replays_and_short_or_surplus_batches() {
    let world = World::new();
    let [requests, replies] = recording(&world);
    assert_eq!(
        play(&world, [requests.clone(), replies.clone()]),
        ["wrong user name or password"; 2]
    );

    let without =
        |messages: &[Vec<u8>], index: usize| [&messages[..index], &messages[index + 1..]].concat();
    let [server, client] = play(&world, [without(&requests, 65), without(&replies, 63)]);
    assert_eq!(server, "the client's proof arrived where an OT request was due");
    assert_eq!(client, "the OPRF's final curve arrived where an OT reply was due");

    let twice =
        |messages: &[Vec<u8>], index: usize| [&messages[..=index], &messages[index..]].concat();
    let [server, client] = play(&world, [twice(&requests, 65), twice(&replies, 63)]);
    assert_eq!(server, "an OT request arrived where the client's proof was due");
    assert_eq!(client, "an OT reply arrived where the OPRF's final curve was due");

    for error in play(&world, [twice(&requests, 7), twice(&replies, 5)]) {
        assert_says(error, "number 5 arrived where 6 was due");
    }
}

#[test]
fn no_change_to_any_message_panics_or_logs_in() {
    let (world, mut cx) = (World::new(), seeded(6));
    for _ in 0..60 {
        // Half of the changes go to the six messages that are not part of an OT.
        let target = if below(2, &mut cx) == 0 {
            below(134, &mut cx)
        } else {
            [0, 1, 130, 131, 132, 133][below(6, &mut cx)]
        };
        let mut count = 0..;
        let ending = world.login("alice", "secret", Evaluator::Ot, &mut |message| {
            if count.next() == Some(target) {
                let position =
                    below(message.len().min([8, usize::MAX][below(2, &mut cx)]), &mut cx);
                message[position] ^= 1 << below(8, &mut cx);
            }
        });
        assert!(ending.client.is_err(), "message {target}");
    }
}

#[test]
fn a_registration_that_fails_stores_nothing() {
    let world = World::new();
    for (kind, offset, bytes, error) in [
        (Kind::OtReply, 100, &[0; 8][..], Error::Transcript),
        (Kind::ServerKey, 1200, &[0; 8], Error::Transcript),
        (Kind::Upload, 1, &[0xff; 3], Error::KemKey),
    ] {
        let ending = world.register("bob", Evaluator::Ot, &mut |message| {
            if Kind::of(message) == Some(kind) {
                message[offset..][..bytes.len()].copy_from_slice(bytes);
            }
        });
        assert!(ending.client.is_err());
        assert_eq!(ending.server.unwrap().unwrap_err(), error);
    }
    let taken = world.register("alice", Evaluator::Ot, &mut |_| {});
    assert_eq!(taken.server.unwrap().unwrap_err(), Error::Refused(Refusal::NameTaken));
    assert_eq!(taken.trace.len(), 2, "the OPRF must not start");
    assert_eq!(world.records.lock().unwrap().len(), 1);
}

#[test]
fn a_device_takes_no_commands_from_the_server() {
    let world = World::new();
    for board in crate::support::boards().iter().take(1) {
        let mut device = velu_lab::Device::open(board.name).unwrap();
        let login =
            velu_device::Command::Login(crate::support::alice(Default::default(), "secret"));
        let mut false_server = Playback(vec![vec![velu_device::Kind::Hello as u8; 9]].into_iter());
        assert_says(
            device
                .relay(&login, &mut false_server as &mut dyn velu::link::Transport)
                .err()
                .unwrap(),
            "only a host may send",
        );

        // The firmware is still in that login, and the next one works.
        let mut server = Loopback::new(world.exchange(), seeded(7));
        let fingerprint =
            device.relay(&login, &mut server as &mut dyn velu::link::Transport).unwrap().result;
        assert!(
            matches!(server.outcome(), Some(Ok(Outcome::LoggedIn(session))) if session.key().fingerprint()[..] == fingerprint)
        );

        let mut unseeded = velu_lab::internal::emulate_with_seeds(board, "/dev/null").unwrap();
        assert_says(
            unseeded
                .relay(&login, &mut false_server as &mut dyn velu::link::Transport)
                .err()
                .unwrap(),
            "no entropy",
        );
    }
}
