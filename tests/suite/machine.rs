//! A server on a machine that fails it: its log's reader, clock, files, threads and certificate.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};
use serde_json::Value;
use velu::link::{Connection, Trust};
use velu_core::Refusal;
use velu_sql::Database;

use crate::support::*;

fn signal(served: &Served, signal: Signal) {
    kill_process(Pid::from_child(&served.child), signal).unwrap();
}

/// Fills the pipe of a server whose log is not read, and checks what it says once it is.
pub fn outlasts_its_log(command: &mut Command, still_works: impl Fn(&Value)) {
    for is_read in [true, false] {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let listening = events.next().unwrap();
        for _ in 0..3000 {
            let reply = reply_to(listening["address"].as_str().unwrap(), b"GET / HTTP/1.1\r\n\r\n");
            assert!(reply.starts_with("HTTP/1.1 400") && reply.ends_with("not HTTP.\n"), "{reply}");
        }
        still_works(&listening);
        if is_read {
            let mut written = 0;
            let mut logged = events.by_ref().inspect(|event| {
                written += u64::from(event["error"].to_string().contains("an HTTP request"));
            });
            let gap = logged.find(|event| event["event"] == "dropped").unwrap();
            assert!(
                (3000..3005).contains(&(written + gap["lines"].as_u64().unwrap())),
                "{written} {gap}"
            );
        }
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_log_that_nobody_reads_costs_only_lines() {
    let (_, folder) = Served::quick(&[]);
    let mut command = Command::new(VELU);
    command.args(["serve", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--data"]);
    outlasts_its_log(command.arg(folder.path()), |listening| {
        let server = &mut Connection::open(listening["address"].as_str().unwrap()).unwrap();
        quick_login(server, "alice", "secret").unwrap();
        let page = http_get(listening["metrics"].as_str().unwrap(), "/metrics");
        assert!(
            page.contains("\nvelu_log_dropped_lines_total ") && !page.contains("lines_total 0")
        );
    });
}

#[test]
fn a_clock_that_is_set_back_locks_nobody_out_and_frees_no_guesser() {
    let Some(mut faketime) = program("faketime") else { return };
    // It would start the server as a child, which the test could not stop.
    let library = Run::of(faketime.args(["-m", "now", "printenv", "LD_PRELOAD"]), "");
    let options = ["--account-guesses", "2", "--open-registration"];
    let (folder, offset) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let start = || {
        let mut command = Command::new(VELU);
        command.env("LD_PRELOAD", library.text()).env("FAKETIME_TIMESTAMP_FILE", offset.path());
        command.env("FAKETIME_NO_CACHE", "1").env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        Served::start_by(command, folder.path(), &options)
    };
    let check = |served: &Served, hours: u64| {
        assert!(served.opens("alice"));
        let time = served.event_of("login")["time"].as_str().unwrap().to_owned();
        let behind = humantime::parse_rfc3339(&time).unwrap().elapsed().unwrap();
        assert_eq!(behind.as_secs() / 3600, hours);
        let mut link = Link::from(1, &served.address);
        assert_refused(quick_login(&mut link, "guesser", "guess"), Refusal::Throttled);
        assert!(link.0.retry_after().unwrap().as_secs() <= 1802);
    };
    fs::write(&offset, "+0\n").unwrap();
    let served = start();
    quick_register(&mut served.connect(), "alice").unwrap();
    assert!(served.opens("alice") && !served.opens("guesser") && !served.opens("guesser"));
    (0..4).for_each(|_| drop(served.event()));
    fs::write(&offset, "-2h\n").unwrap();
    check(&served, 2);
    drop(served);
    fs::write(&offset, "-5h\n").unwrap();
    check(&start(), 5);
}

#[test]
fn a_locked_count_of_guesses_is_logged_kept_in_memory_and_unlocked_there() {
    let (served, folder) = Served::quick(&["--account-guesses", "2", "--metrics", "127.0.0.1:0"]);
    let guesses = Database::sqlite(&folder.path().join("guesses.sqlite"), false).unwrap();
    let spend = || {
        (0..2).for_each(|_| drop(quick_login(&mut served.connect(), "alice", "wrong")));
        assert_refused(quick_login(&mut served.connect(), "alice", "secret"), Refusal::Throttled);
    };
    let lock = guesses.begin().unwrap();
    assert!(served.opens("alice"));
    assert_says(&served.event_of("guesses")["error"], "is locked; guesses are counted in memory");
    assert_says(served.metrics(), "velu_guesses_in_memory 1");
    spend();
    // The command cannot vouch for the file, but the server forgets what it has in memory.
    admin(folder.path(), &["user", "unlock", "alice"])
        .fails(2, "guesses.sqlite: database is locked");
    assert!(served.opens("alice"));

    spend();
    drop(lock);
    assert_eq!(served.event_of("guesses")["ok"], true);
    assert_says(served.metrics(), "velu_guesses_in_memory 0");
    assert_refused(quick_login(&mut served.connect(), "alice", "secret"), Refusal::Throttled);
    assert_eq!(admin(folder.path(), &["user", "unlock", "alice"]).text(), "Unlocked.");
    assert!(served.opens("alice"));
}

#[test]
fn a_lock_on_the_count_of_guesses_neither_frees_a_guesser_nor_charges_a_login() {
    let (served, folder) = Served::quick(&["--account-guesses", "2"]);
    let guesses = Database::sqlite(&folder.path().join("guesses.sqlite"), false).unwrap();
    assert!(!served.opens("guesser"));
    quick_login(&mut served.connect(), "alice", "wrong").unwrap_err();
    // This one is counted before the lock, and succeeds during it.
    let mut lock = None;
    let take_lock = || lock = Some(guesses.begin().unwrap());
    quick_login(&mut Thinking(served.connect(), take_lock, false), "alice", "secret").unwrap();
    assert!(quick_login(&mut served.connect(), "guesser", "guess").unwrap_err().is_denied());
    assert_refused(quick_login(&mut served.connect(), "guesser", "guess"), Refusal::Throttled);
    drop(lock);
    while served.event_of("guesses")["ok"] != true {}
    assert!(served.opens("alice"));
}

#[test]
fn a_server_starts_although_its_log_is_on_a_full_disk() {
    let ((_, folder), port) = (Served::quick(&[]), free_port());
    let (mut command, address) = (Command::new(VELU), format!("127.0.0.1:{port}"));
    command.args(["serve", "--listen", &address, "--data"]).arg(folder.path());
    let _server = Daemon::start(command.stdout(File::create("/dev/full").unwrap()), port);
    quick_login(&mut Connection::open(&address).unwrap(), "alice", "secret").unwrap();
}

#[test]
fn opus_works_while_there_are_no_more_threads_and_afterwards() {
    // Root has no limit on threads, and another user may not reach the build's folder.
    let folder = tempfile::tempdir().unwrap();
    let [copy, data] = ["velu", "data"].map(|name| folder.path().join(name));
    Run::of(Command::new("cp").arg(VELU).arg(&copy), "").text();
    hand_over(folder.path());
    let served =
        Served::start_by(unprivileged(Command::new(copy)), &data, &["--open-registration"]);
    served.client("register", "alice", "secret", &["--suite", "hybrid"]).json();
    for threads in [1, getrlimit(Resource::Nproc).current.unwrap_or(1 << 20)] {
        let options = [format!("--pid={}", served.child.id()), format!("--nproc={threads}:")];
        Run::of(unprivileged(Command::new("prlimit")).args(options), "").text();
        served.log_in(&["--suite", "hybrid", "--oprf", "opus"]);
    }
}

#[test]
fn the_threads_of_opus_give_way_to_others() {
    let (served, _folder) = Served::quick(&[]);
    let own = rustix::process::getpriority_process(None).unwrap();
    let nice = |task: fs::DirEntry| {
        let id = task.file_name().to_str()?.parse().ok().and_then(Pid::from_raw);
        rustix::process::getpriority_process(id).ok()
    };
    let tasks = || fs::read_dir(format!("/proc/{}/task", served.child.id())).unwrap().flatten();
    eventually(|| tasks().filter_map(nice).any(|nice| nice == (own + 5).min(19)));
}

#[test]
fn without_file_descriptors_a_client_hears_busy() {
    let (_, folder) = Served::quick(&[]);
    let (mut limited, notes) = (Command::new("bash"), folder.path().join("notes"));
    limited
        .args(["-c", r#"ulimit -n 64 && exec "$0" "$@""#, VELU])
        .stderr(File::create(&notes).unwrap());
    let served = Served::start_by(limited, folder.path(), &[]);
    assert_says(fs::read_to_string(notes).unwrap(), "room for 32 connections, not 4096");
    // The second limit is one that the server could not plan for.
    for files in [64, 30] {
        let limit = Rlimit { current: Some(files), maximum: Some(64) };
        prlimit(Some(Pid::from_child(&served.child)), Resource::Nofile, limit).unwrap();
        // An earlier connection may give its descriptor back late, and the login then gets that one.
        let mut held = Vec::new();
        let mut logins = (0..5).map(|_| {
            held.extend((0..100).map(|_| TcpStream::connect(&served.address).unwrap()));
            served.client("login", "alice", "secret", &QUICK)
        });
        logins.find(|login| login.status != 0).expect("a refusal").fails(2, "busy");
        drop(held);
        eventually(|| quick_login(&mut served.connect(), "alice", "secret").is_ok());
    }
}

#[test]
fn renewed_tls_files_are_taken_and_broken_ones_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let [live, first, second] =
        ["live", "first", "second"].map(|name| certificate(folder.path(), name));
    let install =
        |files: &[String; 2]| (0..2).for_each(|i| fs::rename(copied(&files[i]), &live[i]).unwrap());
    install(&first);
    let (served, _data) = Served::quick(&["--tls-cert", &live[0], "--tls-key", &live[1]]);
    let serves = |files: &[String; 2]| {
        let trust = Trust::from_pem(files[0].as_ref()).unwrap();
        Connection::open_tls(&served.address.replace("127.0.0.1", "localhost"), &trust).is_ok()
    };
    signal(&served, Signal::HUP);
    let event = served.event_of("tls");
    assert!(event["ok"] == true && event["expires"].is_string() && serves(&first), "{event}");

    install(&[second[0].clone(), first[1].clone()]);
    assert_says(&served.event_of("tls")["error"], "the old certificate stays in use");
    assert!(serves(&first));
    install(&second);
    assert_eq!(served.event_of("tls")["ok"], true);
    assert!(serves(&second) && !serves(&first));

    let (without_tls, _data) = Served::quick(&[]);
    signal(&without_tls, Signal::HUP);
    assert!(without_tls.opens("alice"));
}

fn copied(path: &str) -> String {
    fs::copy(path, format!("{path}.new")).map(|_| format!("{path}.new")).unwrap()
}

#[test]
fn a_certificate_that_has_ended_or_soon_will_is_warned_of() {
    // It lasts 30 days.
    for (made, warning) in
        [("-40d", "certificate expired at"), ("-25d", "certificate expires at"), ("+0", "")]
    {
        let Some(mut faketime) = program("faketime") else { return };
        let folder = tempfile::tempdir().unwrap();
        faketime.args(["-f", made, "openssl"]);
        let [certificate, key] = certificate_by(faketime, folder.path(), "server");
        let (mut command, notes) = (Command::new(VELU), folder.path().join("notes"));
        command.stderr(File::create(&notes).unwrap());
        Served::start_by(command, folder.path(), &["--tls-cert", &certificate, "--tls-key", &key]);
        let notes = fs::read_to_string(notes).unwrap();
        assert!(notes.contains(warning) && notes.is_empty() == warning.is_empty(), "{notes}");
    }
}

#[test]
fn other_protocols_are_named() {
    let (served, _folder) = Served::quick(&[]);
    for (opening, name) in [
        ("GET /health HTTP/1.1\r\n", "an HTTP request"),
        ("PRI * HTTP/2.0\r\n\r\n", "an HTTP request"),
        ("SSH-2.0-OpenSSH_9.2\r\n", "an SSH greeting"),
        ("hello\n", "not a Velu frame"),
    ] {
        assert!(!reply_to(&served.address, opening.as_bytes()).is_empty());
        assert_says(&served.event()["error"], name);
    }
}

#[test]
fn health_follows_the_store_and_the_drain() {
    let (served, folder) = Served::quick(&["--metrics", "127.0.0.1:0", "--drain-timeout", "600"]);
    let address = served.listening["metrics"].as_str().unwrap();
    let becomes = |phrase: &str| eventually(|| http_get(address, "/health").contains(phrase));
    let healthy = http_get(address, "/health");
    assert!(healthy.starts_with("HTTP/1.1 200") && healthy.ends_with("\r\n\r\nok\n"), "{healthy}");
    assert!(reply_to(address, b"HEAD /health HTTP/1.0\r\n\r\n").ends_with("close\r\n\r\n"));

    let accounts = Database::sqlite(&folder.path().join("accounts.sqlite"), true).unwrap();
    accounts.query("INSERT INTO velu_seeds VALUES (1, x'00')", &[]).unwrap();
    becomes("503 Service Unavailable");
    accounts.query("DELETE FROM velu_seeds WHERE id = 1", &[]).unwrap();
    becomes("200 OK");

    let stop = || {
        signal(&served, Signal::TERM);
        becomes("The server is stopping.");
    };
    quick_login(&mut Thinking(served.connect(), stop, false), "alice", "secret").unwrap();
}
