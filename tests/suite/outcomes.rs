//! A lost last message strands nobody, and a throttled client hears when to come back.

use std::fs;
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use velu::link::{Connection, Handles, Transport};
use velu::server::{Service, Settings};
use velu::store::Store;
use velu_core::opaque::Login;
use velu_core::oprf::Evaluator;
use velu_core::wire::{Kind, retry_after};
use velu_core::{Error, Outbox, Party, Refusal};

use crate::support::*;

fn through(server: &str, arguments: &[&str], stdin: &str) -> Run {
    velu(
        &[arguments, &["--server", server, "--password-stdin", "--json"], &COMPACT].concat(),
        stdin,
    )
}

#[track_caller]
fn assert_unknown(run: Run) {
    run.fails(2, "outcome unknown");
    assert!(run.stderr.contains("--settle"));
    assert_eq!(serde_json::from_str::<Value>(&run.stdout).unwrap()["outcome"], "unknown");
}

/// Anyone on the link can put this in a sealed receipt's place.
const RECEIPT_FORGED: Fate =
    |message| Some(if is_receipt(message) { vec![Kind::Refusal as u8, 1] } else { message.into() });
/// And this, which a host does not pass on as a message.
const REJECTION_FORGED: Fate =
    |message| Some(if is_receipt(message) { b"\x01\x02no".into() } else { message.into() });

#[test]
fn an_unknown_outcome_is_reported_and_settled_whichever_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let served = Served::start(folder.path(), &["--account-guesses", "100"]);
    let devices = boards().iter().take(1).map(|board| vec!["--device", board.name]);
    for (number, device) in [vec![]].into_iter().chain(devices).enumerate() {
        for (name, fate, arrived) in [
            ("lost", RECEIPT_LOST, true),
            ("forged", RECEIPT_FORGED, true),
            ("rejected", REJECTION_FORGED, true),
            ("unsent", UPLOAD_LOST, false),
        ] {
            let (user, proxy) = (&*format!("{name}-{number}"), Proxy::start(&served.address, fate));
            let opens =
                |password| get_ticket(&mut served.connect(), &compact(user, password)).is_ok();
            let code = invite(folder.path(), user, &[]);
            for (command, stdin, password) in [
                (&["register", user, "--invitation", &code][..], "old", "old"),
                (&["passwd", user], "old\nnew", "new"),
            ] {
                let command = [command, &device].concat();
                assert_unknown(through(&proxy.address, &command, stdin));
                assert_eq!(opens(password), arrived);
                if arrived {
                    assert!(through(&served.address, &command, stdin).stderr.contains("--settle"));
                }
                through(&served.address, &[&command[..], &["--settle"]].concat(), stdin).json();
                assert!(opens(password));
            }
            assert!(!opens("old"));
        }
    }
    let settle = |command: &[&str], stdin| {
        through(&served.address, &[command, &["lost-0", "--settle"]].concat(), stdin)
    };
    settle(&["passwd"], "neither\nnor").fails(1, "wrong user name or password");
    settle(&["register"], "other").fails(2, "registration is closed");
}

#[test]
fn a_registration_is_in_doubt_only_after_its_upload() {
    let folder = tempfile::tempdir().unwrap();
    let served = Served::start(folder.path(), &[]);
    let code = admin(folder.path(), &["user", "invite", "alice"]);
    let command = ["register", "alice", "--invitation", code.text()];
    let early = Proxy::start(&served.address, |message| {
        (Kind::of(message) != Some(Kind::Evaluated)).then(|| message.into())
    });
    let failed = through(&early.address, &command, "secret");
    failed.fails(2, "closed the link");
    assert!(!failed.stdout.contains("outcome"));

    let undecided: Fate = |message| {
        Some(if is_receipt(message) {
            vec![1, Refusal::DatabaseLost as u8]
        } else {
            message.into()
        })
    };
    assert_unknown(through(&Proxy::start(&served.address, undecided).address, &command, "secret"));
    through(&served.address, &[&command[..], &["--settle"]].concat(), "secret").json();
    let code = admin(folder.path(), &["user", "invite", "bob"]);
    let command = ["register", "bob", "--invitation", code.text()];
    let altered = Proxy::start(&served.address, |message| {
        let mut message = message.to_vec();
        let is_upload = Kind::of(&message) == Some(Kind::Upload);
        *message.last_mut()? ^= u8::from(is_upload);
        Some(message)
    });
    let devices = boards().iter().take(1).map(|board| vec!["--device", board.name]);
    for device in [vec![]].into_iter().chain(devices) {
        let refused = through(&altered.address, &[&command[..], &device].concat(), "secret");
        refused.fails(2, "altered on the link");
        assert!(!refused.stdout.contains("outcome"));
    }
    let lost = through(&Proxy::start(&served.address, RECEIPT_LOST).address, &command, "secret");
    lost.fails(2, "closed the link");
    assert_unknown(lost);
}

/// Boots the example sensor for one connection, and gives what it says.
fn wake(folder: &Path, server: &str) -> String {
    let link = TcpStream::connect(server).unwrap();
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args("-machine mps2-an505 -nodefaults -display none -semihosting -kernel".split(' '));
    qemu.arg(velu_lab::find_image("sensor").unwrap()).current_dir(folder);
    let output =
        qemu.stdin(OwnedFd::from(link.try_clone().unwrap())).stdout(OwnedFd::from(link)).output();
    String::from_utf8(output.unwrap().stderr).unwrap()
}

#[test]
fn the_example_sensor_settles_by_itself() {
    if boards().is_empty() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, data) = (folder.path(), folder.path().join("data"));
    let served = Served::start(&data, &["--realm", "sensors.example.com"]);
    fs::write(folder.join("factory"), format!("sensor-7,{}\n", invite(&data, "sensor-7", &[])))
        .unwrap();
    let [unsent, lost] =
        [UPLOAD_LOST, RECEIPT_LOST].map(|fate| Proxy::start(&served.address, fate));
    for _ in ["enrolment", "change of password"] {
        assert_says(wake(folder, &unsent.address), "outcome unknown");
        assert_says(wake(folder, &served.address), "wrong user name or password");
        assert_says(wake(folder, &lost.address), "outcome unknown");
        assert_says(wake(folder, &served.address), "logged in, and kept a ticket");
        fs::write(folder.join("button"), "").unwrap();
    }

    // An outage spends its attempts, and they come back.
    let outage = Proxy::start(&served.address, |_| None);
    (0..20).for_each(|_| assert_says(wake(folder, &outage.address), "closed"));
    (0..5).for_each(|_| assert!(!wake(folder, &served.address).contains("changed")));
    assert_says(wake(folder, &served.address), "changed its password");

    fs::write(folder.join("button"), "").unwrap();
    let strict =
        Served::start(&data, &["--realm", "sensors.example.com", "--address-guesses", "1"]);
    strict.client("login", "nobody", "wrong", &QUICK);
    assert_says(wake(folder, &strict.address), "would now sleep for");
}

#[test]
fn a_throttled_client_is_told_when_to_try_again() {
    // Each guess takes half an hour to recover.
    let (served, _folder) = Served::enrolled(&["--account-guesses", "2"]);
    let devices = boards().iter().take(1).map(|board| vec!["--device", board.name]);
    for user in ["alice", "nobody"] {
        (0..2).for_each(|_| served.client("login", user, "wrong", &COMPACT).fails(1, "wrong"));
        for options in [QUICK.into(), COMPACT.into()].into_iter().chain(devices.clone()) {
            let refused = served.client("login", user, "secret", &options);
            let wait = serde_json::from_str::<Value>(&refused.stdout).unwrap()["retry_after"]
                .as_u64()
                .unwrap();
            refused.fails(2, &format!("too many failed attempts; try again in {wait} seconds"));
            assert!((1200..=1800).contains(&wait), "{wait}");
        }
    }
}

#[test]
fn the_wait_is_long_enough_and_reaches_every_transport() {
    // Each guess takes two seconds to recover, once a first server has spent more than the hour's.
    let (strict, folder) = Served::enrolled(&["--account-guesses", "1"]);
    let served = Served::start(folder.path(), &["--account-guesses", "1800"]);
    // On a busy machine the guess may have recovered already.
    let throttled = (0..20).find_map(|_| {
        admin(folder.path(), &["user", "unlock", "alice"]).text();
        strict.client("login", "alice", "wrong", &COMPACT).fails(1, "wrong");
        let mut server = served.connect();
        get_ticket(&mut server, &compact("alice", "secret")).is_err().then_some(server)
    });
    std::thread::sleep(Connection::retry_after(&throttled.unwrap()).unwrap());
    served.ticket();

    let mut settings = Settings::default();
    settings.account_guesses = 1;
    let (service, cx) =
        (Service::new(Store::in_memory().unwrap(), settings).unwrap(), &mut seeded(1));
    let (handles, outbox) = (Handles::new(2, Duration::from_secs(60)), &mut Outbox::new());
    Login::new(&quick("alice", "guess"), Evaluator::Ot, cx).unwrap().next(outbox, cx).unwrap();
    let exchange = || service.exchange([192, 0, 2, 1].into(), false).unwrap();
    let mut first = velu::link::Loopback::new(exchange(), cx.fork());
    first.send(outbox.message()).unwrap();
    drop(first);
    let (replies, _) = handles.start(exchange(), &[outbox.message()], cx);
    assert!(retry_after(&replies[0]).unwrap() > Duration::from_secs(3000));
    // A released client reads only the code.
    assert_eq!(
        velu_core::wire::Reader::open(&replies[0], Kind::Response).err(),
        Some(Error::Refused(Refusal::Throttled))
    );
}
