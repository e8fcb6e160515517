//! `velud`, and the server on its bounded pool. The workspace's suite tests the rest through `velu`.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use velu_core::channel::Channel;
use velu_core::opaque::{Credentials, Invitation, LoggedIn, Login, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::{Outbox, Party, Refusal};
use velu_net::{Connection, Transport, context, run};
use velu_server::{Error, Location, Server, Settings, Store};

fn credentials(user: &str, password: &str) -> Credentials {
    Credentials::for_suite(Suite::Rfc9807, user, password.as_bytes()).unwrap()
}

fn register(address: &str, user: &str, invitation: &Invitation) -> velu_net::Result<()> {
    let cx = &mut context()?;
    let registration = Registration::new(&credentials(user, "secret"), Evaluator::Ot, cx)?;
    run(&mut registration.invited(invitation), &mut Connection::open(address)?, cx).map(drop)
}

fn log_in(server: &mut Connection, user: &str, password: &str) -> velu_net::Result<LoggedIn> {
    let cx = &mut context()?;
    run(&mut Login::new(&credentials(user, password), Evaluator::Ot, cx)?, server, cx)
}

fn velud(data: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_velud"));
    command.args(arguments).arg("--data").arg(data);
    command.env_remove("VELU_DATABASE").env_remove("VELU_SEED_FILE");
    command
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

/// Kills the server if a test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn velud_serves_invites_and_backs_up() {
    let folder = tempfile::tempdir().unwrap();
    let [data, backup, restored] = ["data", "backup", "restored"].map(|to| folder.path().join(to));
    let mut serve = velud(&data, &["serve", "--listen", "127.0.0.1:0"]);
    let mut server = Running(serve.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut event = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let address = event()["address"].as_str().unwrap().to_owned();

    let closed = register(&address, "alice", &Invitation::zero()).unwrap_err();
    assert!(closed.to_string().contains("registration is closed") && !closed.is_retryable());
    assert_eq!(event()["ok"], false);
    let mut invitation = Invitation::zero();
    let code = stdout(&mut velud(&data, &["user", "invite", "alice"]));
    hex::decode_to_slice(code, invitation.expose_mut()).unwrap();
    register(&address, "alice", &invitation).unwrap();
    assert_eq!(event()["event"], "register");
    let logged_in = log_in(&mut Connection::open(&address).unwrap(), "alice", "secret").unwrap();
    assert_eq!(event()["session"], hex::encode(logged_in.session_key.fingerprint()));

    assert!(stdout(velud(&data, &["backup"]).arg(&backup)).ends_with(": 1."));
    assert!(stdout(velud(&restored, &["restore"]).arg(&backup)).ends_with(": 1."));
    assert_eq!(stdout(&mut velud(&restored, &["user", "list"])), "alice");
    let Output { status, stdout, .. } =
        velud(&data, &["user", "remove", "bob", "--json"]).output().unwrap();
    assert!(status.code() == Some(2) && stdout.starts_with(br#"{"ok":false,"error":"#));

    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    assert_eq!(event()["event"], "stopped");
    assert!(server.0.wait().unwrap().success());
}

#[cfg(not(feature = "postgresql"))]
#[test]
fn velud_without_postgresql_says_how_to_get_it() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    for command in [&["serve", "--listen", "127.0.0.1:0"][..], &["user", "list"]] {
        let output = velud(&data, command).args(["--database", "postgres:///velu"]).output();
        let Output { status, stderr, .. } = output.unwrap();
        assert!(String::from_utf8(stderr).unwrap().contains("--features postgresql"));
        assert!(status.code() == Some(2) && !data.exists());
    }
}

/// A server with one thread in its pool, where alice has an account.
fn serve(mut settings: Settings) -> String {
    (settings.max_threads, settings.max_opus) = (1, 0);
    let server = Server::bind("127.0.0.1:0", Store::in_memory().unwrap(), settings).unwrap();
    let server = server.on_data(|_, _| Err(Refusal::Unavailable));
    let address = server.address().to_string();
    thread::spawn(|| server.run(|_| {}));
    register(&address, "alice", &Invitation::zero()).unwrap();
    address
}

#[test]
fn an_application_or_a_log_that_blocks_holds_up_only_its_own_client() {
    let mut settings = Settings::open();
    (settings.max_threads, settings.max_opus) = (1, 0);
    let server = Server::bind("127.0.0.1:0", Store::in_memory().unwrap(), settings).unwrap();
    let (address, (blocked, is_blocked)) = (server.address().to_string(), mpsc::channel());
    let block = move || -> ! {
        blocked.send(()).unwrap();
        loop {
            thread::park();
        }
    };
    let block_log = block.clone();
    let server = server.on_data(move |_, _| block());
    thread::spawn(|| server.run(move |event| _ = event.result.map_err(|_| block_log())));
    register(&address, "alice", &Invitation::zero()).unwrap();

    let (mut sender, outbox) = (Connection::open(&address).unwrap(), &mut Outbox::new());
    let key = log_in(&mut sender, "alice", "secret").unwrap().session_key;
    Channel::client(&key).seal(b"data", outbox, &mut context().unwrap()).unwrap();
    sender.send(outbox.message()).unwrap();
    is_blocked.recv().unwrap();
    let mut stranger = Connection::open(&address).unwrap();
    stranger.send(b"nonsense").unwrap();
    is_blocked.recv().unwrap();
    log_in(&mut Connection::open(&address).unwrap(), "alice", "secret").unwrap();
}

#[test]
fn logins_that_wait_for_a_budget_leave_the_thread_to_the_one_that_holds_it() {
    let mut settings = Settings::open();
    settings.account_guesses = 1;
    let (address, (started, has_started)) = (serve(settings), mpsc::channel());
    let begin = || {
        let (cx, outbox) = (&mut context().unwrap(), &mut Outbox::new());
        let mut login = Login::new(&credentials("alice", "secret"), Evaluator::Ot, cx).unwrap();
        let mut server = Connection::open(&address).unwrap();
        login.next(outbox, cx).unwrap();
        server.send(outbox.message()).unwrap();
        (login, server)
    };
    let (mut holder, mut server) = begin();
    let (answer, cx) = (server.receive().unwrap(), &mut context().unwrap());
    thread::scope(|scope| {
        let waiters = [(); 3].map(|()| {
            scope.spawn(|| {
                let (mut login, mut server) = begin();
                started.send(()).unwrap();
                run(&mut login, &mut server, &mut context().unwrap())
            })
        });
        assert_eq!(has_started.iter().take(waiters.len()).count(), 3);
        // This queues behind the waiters. Had they slept on the thread, they would now be refused.
        register(&address, "bob", &Invitation::zero()).unwrap();
        holder.receive(&answer, cx).unwrap();
        run(&mut holder, &mut server, cx).unwrap();
        for waiter in waiters {
            waiter.join().unwrap().unwrap();
        }
    });
}

#[test]
fn an_application_may_refuse_data() {
    let mut server = Connection::open(&serve(Settings::open())).unwrap();
    let mut channel = Channel::client(&log_in(&mut server, "alice", "secret").unwrap().session_key);
    let (buffer, cx) = (&mut [0; 64], &mut context().unwrap());
    let error = run(&mut channel.call(b"21.5", buffer), &mut server, cx).unwrap_err();
    assert!(error.is_retryable() && error.to_string().contains("could not serve"), "{error}");
}

#[test]
fn a_store_names_its_failures() {
    let folder = tempfile::tempdir().unwrap();
    let (data, other) = (folder.path().join("data"), Location::new(&folder.path().join("other")));
    assert!(matches!(Store::restore(&data, &other), Err(Error::NoBackup(_))));
    assert!(matches!(Store::in_memory().unwrap().copy_to(&other), Err(Error::InMemory)));
    drop(Store::open(&data).unwrap());
    std::fs::write(data.join("seed"), "\n00\n").unwrap();
    let damaged = Store::open(&data).err().unwrap();
    assert!(matches!(damaged, Error::DamagedSeedFile { line: 2, .. }) && !damaged.is_retryable());
    assert!(Error::from(Refusal::Throttled).is_retryable());
}
