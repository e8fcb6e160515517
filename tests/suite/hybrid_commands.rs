//! The `hybrid` and `compact` suites on the command line, on a host and in firmware.

use std::io::Write;
use std::process::{Command, Stdio};

use velu::link::Transport;
use velu_core::opaque::Suite;
use velu_device::Account;
use velu_lab::Device;

use crate::support::*;

#[test]
fn an_account_s_whole_life_in_a_realm() {
    let (served, folder) = Served::quick(&["--realm", "caf\u{e9}"]);
    let mut places = vec![vec![]];
    places.extend(boards().iter().map(|board| vec!["--device", board.name]));
    for (suite, place) in ["hybrid", "compact"]
        .into_iter()
        .flat_map(|suite| places.iter().map(move |place| (suite, place)))
    {
        let user = &format!("{suite} {}", place.join(" "));
        let options = [&["--suite", suite, "--realm", "cafe\u{301}"], &place[..]].concat();
        let here = &options[..4];
        served.client("register", user, "secret", &options).json();
        admin(folder.path(), &["seed", "rotate"]).text();
        served.client("passwd", user, "secret\nnew", &options).json();
        served.client("login", user, "secret", here).fails(1, "wrong");
        served.client("login", user, "new", &["--suite", suite]).fails(1, "wrong");

        let report = served.client("login", user, "new", &options).json();
        let event = std::iter::repeat_with(|| served.event())
            .find(|event| event["session"] == report["session"]);
        assert_eq!(event.unwrap()["suite"], suite);
        let number = |field: &str| report[field].as_u64().unwrap_or(0);
        let (total, after) =
            (number("bytes_sent") + number("bytes_received"), number("bytes_after_password"));
        let (work, work_after) = (number("instructions"), number("instructions_after_password"));
        if suite == "hybrid" {
            assert!(total < 122_000 && (6_400..7_500).contains(&after), "{report}");
            assert!(place.is_empty() || (work / 2..work).contains(&work_after), "{report}");
            assert_eq!(number("round_trips"), if place.is_empty() { 5 } else { 6 });
        } else {
            assert!(
                total < 4_100 && (after, work_after, number("round_trips")) == (total, work, 4),
                "{report}"
            );
        }
    }
    served.client("register", "bob", "secret", &["--suite", "compact"]).fails(2, "another realm");
    served
        .client("login", "alice", "secret", &["--realm", "caf\u{e9}"])
        .fails(2, "only the `hybrid` and `compact`");
}

#[test]
fn an_account_moves_to_the_new_suites_and_back() {
    let (mut served, _folder) = Served::quick(&["--realm", "r"]);
    let mut password = "secret";
    for (from, to, new) in
        [("rfc9807", "hybrid", "two"), ("hybrid", "compact", "two"), ("compact", "xwing", "three")]
    {
        let options = ["--suite", from, "--new-suite", to, "--realm", "r"];
        let run = served.client("passwd", "alice", format!("{password}\n{new}"), &options);
        assert_eq!(run.json()["suite"], to.replace("xwing", "default"));
        assert_eq!(run.stderr.contains("the password is unchanged"), new == password);
        password = new;
    }
    served.client("login", "alice", password, &[]).json();
    // The client refuses these before it connects.
    served.address = "192.0.2.1:7000".into();
    for old in ["rfc9807", "isogeny"] {
        served
            .client("passwd", "alice", "a\nb", &["--suite", old, "--new-suite", "hybrid"])
            .fails(2, "needs TLS");
    }
}

#[test]
fn a_better_suite_is_pointed_out_unless_one_was_chosen() {
    let (served, _folder) = Served::quick(&[]);
    let register = |user: &str, options: &[&str], environment: &[(&str, &str)]| {
        let mut command = Command::new(VELU);
        command.args(["register", user, "--server", &served.address, "--password-stdin", "--json"]);
        let run = Run::of(command.args(options).envs(environment.iter().copied()), "secret");
        (run.json()["suite"].as_str().unwrap().to_owned(), run.stderr.contains("--suite hybrid"))
    };
    assert_eq!(register("a", &[], &[]), ("default".into(), true));
    assert_eq!(
        register("b", &["--suite", "xwing"], &[("VELU_SUITE", "compact")]),
        ("default".into(), false)
    );
    assert_eq!(register("c", &[], &[("VELU_SUITE", "compact")]), ("compact".into(), false));
    assert_eq!(register("d", &[], &[("VELU_SUITE", "")]), ("default".into(), true));
    Run::of(Command::new(VELU).arg("demo").env("VELU_SUITE", "fast"), "").fails(2, "VELU_SUITE is");
    for (options, suite) in [(&[][..], "default"), (&["--suite", "hybrid"], "hybrid")] {
        let run = velu(&[&["demo", "--json"], options].concat(), "");
        assert!(run.json()["suite"] == suite && run.json()["bytes_after_password"].is_u64());
        assert_eq!(run.stderr.contains("A better one exists"), options.is_empty());
    }
}

#[test]
fn a_device_uses_its_prepared_ots_once() {
    let Some(board) = boards().first() else { return };
    let ((served, _folder), mut device) = (Served::quick(&[]), Device::open(board.name).unwrap());
    served.client("register", "bob", "secret", &["--suite", "hybrid"]).json();
    let bob = Account { name: "bob", prepared: true, ..alice(Suite::Hybrid, "secret") };
    let server: &mut dyn Transport = &mut served.connect();
    device.relay(&velu_device::Command::Prepare, server).unwrap();
    device.relay(&velu_device::Command::Login(bob), server).unwrap();
    let again = device.relay(&velu_device::Command::Login(bob), server);
    assert_says(again.err().unwrap(), "the prepared OTs are used");
}

#[test]
fn a_device_prepares_before_the_password_and_again_if_that_comes_late() {
    let Some(board) = boards().first() else { return };
    let (served, _folder) = Served::quick(&["--prepared-timeout", "5"]);
    served.client("register", "bob", "secret", &["--suite", "hybrid"]).json();
    let mut command = Command::new(VELU);
    command.args([
        "login",
        "bob",
        "--server",
        &served.address,
        "--suite",
        "hybrid",
        "--password-stdin",
    ]);
    let mut login = command
        .args(["--device", board.name])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !served.event()["error"].to_string().contains("expired") {}
    login.stdin.take().unwrap().write_all(b"secret\n").unwrap();
    assert!(login.wait().unwrap().success());
}

#[test]
#[ignore = "takes half a minute"]
fn hybrid_over_opus_on_a_cortex_m33() {
    let Some(board) = boards().first() else { return };
    let (served, _folder) = Served::quick(&[]);
    served.client("register", "bob", "secret", &["--suite", "hybrid"]).json();
    let options = ["--suite", "hybrid", "--oprf", "opus", "--device", board.name];
    let report = served.client("login", "bob", "secret", &options).json();
    assert!(report["bytes_after_password"].as_u64().unwrap() < 17_000, "{report}");
}
