//! The `compact` suite's server on a device: the example lock in QEMU, with `velu` as the phone.

use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use velu::opaque::Record;
use velu_core::opaque::compact::{self, RECORD_BYTES, Storage};
use velu_core::opaque::{Credentials, Invitation, Login, Realm, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Error, Refusal};
use velu_lab::find_image;

use crate::support::*;

/// Boots the lock for one command of the phone's, and cuts its power as soon as that has ended.
fn phone(folder: &Path, command: &str, password: &str, options: &[&str]) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args([
        "-machine",
        "mps2-an505",
        "-nodefaults",
        "-display",
        "none",
        "-semihosting",
        "-kernel",
    ]);
    qemu.arg(find_image("lock").unwrap()).current_dir(folder).stderr(Stdio::null());
    let lock = thread::spawn(move || {
        let link = listener.accept().unwrap().0;
        qemu.stdin(OwnedFd::from(link.try_clone().unwrap())).stdout(OwnedFd::from(link)).spawn()
    });
    let account =
        [command, "owner", "--server", &address, "--realm", "lock", "--password-stdin", "--json"];
    let run = velu(&[&account, &["--suite", "compact"][..], options].concat(), password);
    let mut lock = lock.join().unwrap().unwrap();
    lock.kill().and_then(|()| lock.wait()).unwrap();
    run
}

#[test]
fn the_lock_counts_guesses_across_resets() {
    if boards().is_empty() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let pair = || {
        fs::write(folder.join("button"), "").unwrap();
        phone(folder, "register", "secret", &[]).json();
    };
    let open = |password: &str| phone(folder, "login", password, &["--send", "open"]);
    open("secret").fails(1, "wrong user name or password");
    pair();
    phone(folder, "register", "mine now", &[]).fails(2, "registration is closed");
    (0..4).for_each(|_| open("wrong").fails(1, "wrong user name or password"));
    assert_eq!(open("secret").json()["reply"], "the door is open");
    assert_eq!(phone(folder, "login", "secret", &[]).json()["round_trips"], 4);

    // A lock that cannot store its count does not answer.
    fs::create_dir(folder.join("lock.flash.new")).unwrap();
    open("secret").fails(2, "could not serve");
    fs::remove_dir(folder.join("lock.flash.new")).unwrap();

    (0..5).for_each(|_| open("wrong").fails(1, "wrong user name or password"));
    open("secret").fails(2, "too many failed attempts");
    pair();
    assert_eq!(open("secret").json()["reply"], "the door is open");
}

/// One record, and the calls that were made.
#[derive(Default)]
struct Memory {
    record: Option<[u8; RECORD_BYTES]>,
    calls: Vec<&'static str>,
    is_spent: bool,
}

impl Storage for Memory {
    fn find(&mut self, _: &str) -> Result<Option<&[u8; RECORD_BYTES]>, Refusal> {
        Ok(self.record.as_ref())
    }

    fn admit_registration(&mut self, _: &str, _: Option<&Invitation>) -> Result<(), Refusal> {
        Ok(())
    }

    fn store(&mut self, _: &str, record: &[u8; RECORD_BYTES]) -> Result<(), Refusal> {
        self.record = Some(*record);
        Ok(())
    }

    fn charge_answer(&mut self, _: &str) -> Result<(), Refusal> {
        self.calls.push("answer");
        Ok(())
    }

    fn charge_guess(&mut self, _: &str) -> Result<(), Refusal> {
        self.calls.push("guess");
        if self.is_spent { Err(Refusal::Throttled) } else { Ok(()) }
    }

    fn refund_guess(&mut self, _: &str) {
        self.calls.push("right");
    }

    fn refund_answer(&mut self, _: &str) {
        self.calls.push("confirmed");
    }
}

#[test]
fn a_device_and_a_host_open_each_other_s_records() {
    let (world, seed, cx) =
        (World::of(Suite::Compact, &mut |_| {}), World::SEED.into(), &mut seeded(1));
    let credentials = |user, password: &str| {
        Credentials::for_suite(Suite::Compact, user, password.as_bytes()).unwrap()
    };
    let mut memory = Memory::default();
    let registration = Registration::new(&credentials("bob", "secret"), Evaluator::Ot, cx).unwrap();
    run_both(
        registration,
        compact::Server::new(&seed, Realm::default(), &mut memory),
        &mut |_| {},
        cx,
    )
    .client
    .unwrap();
    let record = Record::from_bytes(&memory.record.unwrap()).unwrap();
    world.records.lock().unwrap().insert("bob".into(), record);
    world.login("bob", "secret", Evaluator::Ot, &mut |_| {}).client.unwrap();

    memory.record = world.records.lock().unwrap()["alice"].to_bytes()[..].try_into().ok();
    let mut log_in = |user, password, is_spent, meddler: Meddler| {
        memory.is_spent = is_spent;
        let login = Login::new(&credentials(user, password), Evaluator::Ot, cx).unwrap();
        let ending = run_both(
            login,
            compact::Server::new(&seed, Realm::default(), &mut memory),
            meddler,
            cx,
        );
        let client =
            ending.client.map(|logged_in| assert_eq!(logged_in.export_key.expose(), world.alice));
        (
            client.map_err(|error| error.to_string()),
            ending.server.unwrap().map(drop),
            std::mem::take(&mut memory.calls).join(" "),
        )
    };
    assert_eq!(
        log_in("alice", "secret", false, &mut |_| {}),
        (Ok(()), Ok(()), "answer guess right confirmed".into())
    );
    for (user, password, is_spent, error) in [
        ("alice", "wrong", false, Error::Denied),
        ("bob", "secret", false, Error::Record),
        ("alice", "secret", true, Error::Refused(Refusal::Throttled)),
    ] {
        let told = Error::from_refusal(error.refusal_code()).to_string();
        assert_eq!(
            log_in(user, password, is_spent, &mut |_| {}),
            (Err(told), Err(error), "answer guess".into())
        );
    }
    let low_order = &mut |message: &mut Vec<u8>| {
        if Kind::of(message) == Some(Kind::Share) {
            message[1..].fill(0);
        }
    };
    let (_, server, calls) = log_in("alice", "secret", false, low_order);
    assert_eq!((server, &*calls), (Err(Error::SmallOrder), "answer"));
}
