//! The server under guessing, crowds and signals, and what it tells its operator.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use velu::link::{self, Connection, Loopback, Transport};
use velu::server::{Service, Settings};
use velu::store::Store;
use velu_core::opaque::{Credentials, Login};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Outbox, Party, Step};

use crate::support::*;

/// Runs a login until its client first waits, and then takes the server's answer if asked to.
fn begin(
    served: &Served,
    credentials: &Credentials,
    evaluator: Evaluator,
    answered: bool,
) -> velu::Result<(Login, Connection)> {
    let (cx, outbox, mut server) = (&mut seeded(1), &mut Outbox::new(), served.connect());
    let mut login = Login::new(credentials, evaluator, cx)?;
    while let Step::Send = login.next(outbox, cx)? {
        server.send(outbox.message())?;
        if !answered {
            return Ok((login, server));
        }
    }
    login.receive(&server.receive()?, cx)?;
    Ok((login, server))
}

#[test]
fn an_attempt_is_a_guess_once_it_is_answered() {
    let (served, folder) = Served::quick(&["--account-guesses", "2"]);
    let finish = |attempt: velu::Result<_>| {
        let outcome = attempt.map(drop);
        while served.event()["ok"] == true {}
        outcome
    };
    for user in ["alice", "nobody"] {
        let slow = Credentials::new(user, b"guess").unwrap();
        for _ in 0..3 {
            finish(begin(&served, &slow, Evaluator::Ot, false)).unwrap();
            assert!(served.opens("alice") || user != "alice");
        }
        finish(begin(&served, &slow, Evaluator::Ot, true)).unwrap();
        finish(begin(&served, &quick(user, "guess"), Evaluator::Ot, true)).unwrap();
        served.client("login", user, "secret", &QUICK).fails(2, "too many failed attempts");
        assert_says(&served.event()["error"], "too many");
        // Another process on the same store sees the count, and an operator can clear it.
        let second = Served::start(folder.path(), &["--account-guesses", "2"]);
        second.client("login", user, "secret", &QUICK).fails(2, "too many");
        admin(folder.path(), &["user", "unlock", user]).text();
        assert_eq!(second.opens(user), user == "alice");
    }
}

#[test]
fn an_address_has_a_budget_across_names() {
    let mut settings = Settings::open();
    settings.address_guesses = 3;
    let service = Service::new(Store::in_memory().unwrap(), settings).unwrap();
    let from = |last: u8| {
        Loopback::new(service.exchange([192, 0, 2, last].into(), true).unwrap(), seeded(1))
    };
    quick_register(&mut from(1), "alice").unwrap();
    for user in ["a", "b", "c"] {
        assert!(quick_login(&mut from(1), user, "guess").unwrap_err().is_denied());
    }
    assert_says(quick_login(&mut from(1), "alice", "secret").unwrap_err(), "too many");
    quick_login(&mut from(2), "alice", "secret").unwrap();
    service.store().unlock_address([192, 0, 2, 1].into()).unwrap();
    quick_login(&mut from(1), "alice", "secret").unwrap();
}

#[test]
fn a_crowd_gets_no_more_guesses_but_all_of_its_logins() {
    let (served, _folder) = Served::quick(&["--account-guesses", "4"]);
    let crowd = |password: &str| {
        let connections = [(); 12].map(|()| served.connect());
        thread::scope(|scope| {
            let clients = connections
                .map(|mut server| scope.spawn(move || quick_login(&mut server, "alice", password)));
            clients.map(|client| client.join().unwrap())
        })
    };
    assert!(crowd("secret").iter().all(Result::is_ok));
    assert_eq!(
        crowd("wrong").iter().filter(|result| result.as_ref().unwrap_err().is_denied()).count(),
        4
    );
}

#[test]
fn each_limit_has_its_own_refusal() {
    let (served, _folder) = Served::quick(&["--max-opus", "1"]);
    let (slow, opus) = (Credentials::new("bob", b"guess").unwrap(), Evaluator::Opus(Window::One));
    let isogeny =
        Credentials::for_suite(velu_core::opaque::Suite::Isogeny, "bob", b"guess").unwrap();
    let _unanswered = begin(&served, &isogeny, opus, false).unwrap();
    let held = begin(&served, &slow, opus, true).unwrap();
    assert_says(begin(&served, &slow, opus, true).err().unwrap(), "busy");
    served.client("login", "bob", "guess", &["--suite", "isogeny"]).fails(2, "busy");
    assert!(served.opens("alice"));
    drop(held);
    while !served.event()["error"].to_string().contains("closed") {}
    begin(&served, &slow, opus, true).unwrap();

    let (served, _folder) = Served::quick(&["--max-connections", "3"]);
    let _held = [(); 3].map(|()| begin(&served, &quick("bob", "guess"), Evaluator::Ot, true));
    served.client("login", "alice", "secret", &QUICK).fails(2, "busy");

    let (served, _folder) = Served::quick(&["--idle-timeout", "2"]);
    let (mut silent, mut stalled) = (
        TcpStream::connect(&served.address).unwrap(),
        begin(&served, &slow, opus, false).unwrap().1,
    );
    assert_says(stalled.receive().unwrap_err(), "did not answer within 2 seconds");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn one_machine_holds_only_its_share_of_the_opus_places() {
    let mut settings = Settings::open();
    settings.max_opus = 4;
    let service = Service::new(Store::in_memory().unwrap(), settings).unwrap();
    let (cx, outbox) = (&mut seeded(1), &mut Outbox::new());
    let mut login =
        Login::new(&Credentials::new("bob", b"guess").unwrap(), Evaluator::Opus(Window::One), cx)
            .unwrap();
    let flight =
        [(); 3].map(|()| login.next(outbox, cx).map(|_| outbox.message().to_vec()).unwrap());
    let mut from = |last: u8| {
        let mut exchange = service.exchange([192, 0, 2, last].into(), false).unwrap();
        flight.iter().try_for_each(|message| exchange.receive(message, cx)).ok().map(|()| exchange)
    };
    let held = [1, 1, 2].map(&mut from);
    assert_eq!(held.each_ref().map(Option::is_some), [true, false, true]);
    drop(held);
    assert!(from(1).is_some());
}

#[test]
fn a_thousand_idle_and_slow_connections_do_not_stop_a_login() {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).unwrap();
    let (served, _folder) = Served::with_alice();
    let mut held: Vec<_> =
        (0..1000).map(|_| TcpStream::connect(&served.address).unwrap()).collect();
    held[500..].iter_mut().for_each(|slow| slow.write_all(b"\0\x04Ve").unwrap());
    served.log_in(&[]);
}

#[test]
fn sigterm_finishes_what_is_in_progress() {
    for (finishes, drain) in [(true, "600"), (false, "0")] {
        let (mut served, _folder) = Served::quick(&["--drain-timeout", drain]);
        let _idle = TcpStream::connect(&served.address).unwrap();
        let (mut login, mut server) =
            begin(&served, &quick("alice", "secret"), Evaluator::Ot, true).unwrap();
        kill_process(Pid::from_child(&served.child), Signal::TERM).unwrap();
        while TcpStream::connect(&served.address).is_ok() {
            thread::sleep(std::time::Duration::from_millis(20));
        }
        if finishes {
            link::run(&mut login, &mut server, &mut seeded(2)).unwrap();
            assert_eq!(served.event()["ok"], true);
        }
        let last = served.event();
        assert!(last["event"] == "stopped" && last["unfinished"] == u8::from(!finishes), "{last}");
        assert!(served.child.wait().unwrap().success());
    }
}

#[test]
fn a_name_cannot_forge_a_log_line() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(VELU);
    command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path());
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
    let mut next = || lines.next().unwrap().unwrap();
    let address = serde_json::from_str::<serde_json::Value>(&next()).unwrap()["address"].clone();

    let name = "x\",\"ok\":true}\u{2028}{\"event\":\"login\"\u{202e}\\";
    let denied =
        quick_login(&mut Connection::open(address.as_str().unwrap()).unwrap(), name, "hunter2");
    let line = next();
    child.kill().and_then(|()| child.wait()).unwrap();
    let event: serde_json::Value = serde_json::from_str(&line).unwrap();
    assert!(denied.is_err() && line.is_ascii() && !line.contains("hunter2"), "{line}");
    assert!(event["user"] == name && event["ok"] == false);
}

#[test]
fn metrics_count_outcomes_and_name_nobody() {
    let (served, _folder) = Served::quick(&["--metrics", "127.0.0.1:0"]);
    assert!(served.opens("alice") && !served.opens("bob") && !served.opens("carol"));
    (0..3).for_each(|_| drop(served.event()));
    let get = |path| http_get(served.listening["metrics"].as_str().unwrap(), path);
    let page = get("/metrics");
    assert_says(&page, r#"velu_exchanges_total{event="login",suite="rfc9807",result="ok"} 1"#);
    assert_says(&page, r#"velu_exchanges_total{event="login",suite="rfc9807",result="denied"} 2"#);
    assert_says(&page, "velu_exchange_seconds_count 2");
    assert!(
        page.starts_with("HTTP/1.1 200") && page.ends_with("# EOF\n") && !page.contains("alice")
    );
    assert_says(get("/"), "404");
}
