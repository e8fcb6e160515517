//! `velu group` between processes, with a device, and with a party that fails.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use velu::group::Place;
use velu::link::{self, Transport};
use velu_core::group::Member;

use crate::support::{Run, VELU, boards, seeded, velu};

const ROSTER: [&str; 4] = ["alice", "bob", "carol", "dave"];

struct Party {
    child: Child,
    stdout: BufReader<ChildStdout>,
    address: Option<String>,
}

impl Party {
    fn start(position: usize, next: Option<&str>, options: &[&str]) -> Self {
        let mut command = Command::new(VELU);
        command.args(["group", ROSTER[position], "--roster", &ROSTER.join(",")]).args(options);
        command.args(next.into_iter().flat_map(|next| ["--next", next]));
        command.args(["--listen", "127.0.0.1:0"].into_iter().filter(|_| position > 0));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let address = (position > 0).then(|| {
            let line = (&mut stdout).lines().next().unwrap().unwrap();
            serde_json::from_str::<Value>(&line).unwrap()["address"].as_str().unwrap().to_owned()
        });
        Self { child, stdout, address }
    }

    fn finish(mut self) -> Run {
        let mut stdout = String::new();
        self.stdout.read_to_string(&mut stdout).unwrap();
        let output = self.child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }
}

#[test]
fn processes_and_a_device_agree() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["first", "last"].map(|name| folder.path().join(name));
    let [first, last] = files.each_ref().map(|path| vec!["--out", path.to_str().unwrap()]);
    let device = boards().first().map_or(vec![], |board| vec!["--device", board.name]);
    let events: Vec<_> = run_all([first, device, vec![], last]).iter().map(Run::json).collect();
    assert_eq!(events[2]["instructions"].is_u64(), !boards().is_empty());

    let [first, last] = files.map(|path| std::fs::read(path).unwrap());
    assert_eq!(first, last);
    let expected = velu_core::internal::hash::kmac::<32>(&first, "velu dh fingerprint", &[]);
    events
        .iter()
        .for_each(|event| assert_eq!(event["fingerprint"], hex::encode(expected.expose())));
}

/// Runs the parties, each with its options.
fn run_all(options: [Vec<&str>; 4]) -> Vec<Run> {
    let mut parties: Vec<Party> = Vec::new();
    for (position, options) in options.iter().enumerate().rev() {
        let next = parties.last().and_then(|party| party.address.as_deref());
        parties.push(Party::start(position, next, options));
    }
    parties.into_iter().map(Party::finish).collect()
}

#[test]
fn the_larger_sizes_agree() {
    for (scheme, board) in [("csidh-1024", boards().first()), ("csidh-2048", None)] {
        let mut options = [(); 4].map(|()| vec!["--scheme", scheme]);
        options[0].extend(board.into_iter().flat_map(|board| ["--device", board.name]));
        let prints: Vec<_> =
            run_all(options).iter().map(|run| run.json()["fingerprint"].take()).collect();
        assert!(prints[0].is_string() && prints.iter().all(|print| *print == prints[0]));
    }
}

#[test]
fn everyone_hears_of_a_party_with_another_size() {
    for (first, others) in
        [("csidh", "csidh-1024"), ("csidh-2048", "csidh"), ("csidh-1024", "csidh-2048")]
    {
        let runs = run_all([first, others, others, others].map(|scheme| vec!["--scheme", scheme]));
        runs.into_iter().for_each(|run| run.fails(2, "size of CSIDH"));
    }
}

/// An honest member's transport, with something done to each message that it sends.
struct Meddler<'a, F>(&'a mut dyn Transport, F);

impl<F: FnMut(&mut Vec<u8>)> Transport for Meddler<'_, F> {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        let mut message = message.to_vec();
        self.1(&mut message);
        self.0.send(&message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.0.receive()
    }
}

/// Plays one party here and the others in processes, all of which must fail and name `cause`.
fn fails_with(
    position: usize,
    options: &[&str],
    cause: &str,
    play: impl FnOnce(Place) -> Box<dyn Send>,
) {
    let (mut others, mut next, mut place) = (Vec::new(), None::<String>, None);
    for at in (0..ROSTER.len()).rev() {
        if at == position {
            let listener = (at > 0).then(|| TcpListener::bind("127.0.0.1:0").unwrap());
            let own = listener.as_ref().map(|listener| listener.local_addr().unwrap().to_string());
            let timeout = Duration::from_secs(120);
            place = Place::new(&ROSTER, ROSTER[at], listener, next.as_deref(), timeout).ok();
            next = own;
        } else {
            others.push(Party::start(at, next.as_deref(), options));
            next = others.last().unwrap().address.clone();
        }
    }
    let _kept = play(place.unwrap());
    others.into_iter().for_each(|party| party.finish().fails(2, cause));
}

#[test]
fn everyone_hears_of_a_bad_curve() {
    // Bob's last curve of the upflow, and the one of Dave's that only Alice needs.
    for (position, slot, cause) in [
        (1, [2, 0, 1, 0], "carol failed on a message from bob: the curve is ordinary"),
        (3, [0, 0, 3, 0], "carol failed on a message from dave: the curve is ordinary"),
    ] {
        let spoil = |message: &mut Vec<u8>| {
            if message[1..5] == slot {
                message[5..].copy_from_slice(&crate::support::encode(&1u8.into()));
            }
        };
        fails_with(position, &[], cause, |place| {
            let cx = &mut seeded(1);
            let outcome = velu::internal::relay(place, |position, line| {
                link::run(&mut Member::new(position, cx), &mut Meddler(line, spoil), cx)
            });
            Box::new(outcome.unwrap_err())
        });
    }
}

/// Alice has sent all that she has to send when she goes, and the others must still notice.
#[test]
fn everyone_hears_of_a_party_that_drops_out() {
    for (position, frames, cause) in [(0, 2, "alice dropped out"), (2, 0, "carol dropped out")] {
        fails_with(position, &[], cause, |place| {
            // A panic closes the connections without a word, as a crash does.
            let crash = std::thread::spawn(move || {
                velu::internal::relay(place, |position, line| -> velu::Result<()> {
                    let (cx, outbox) = (&mut seeded(1), &mut velu_core::Outbox::new());
                    let mut member = Member::new(position, cx);
                    for _ in 0..frames {
                        velu_core::Party::next(&mut member, outbox, cx)?;
                        line.send(outbox.message())?;
                    }
                    std::panic::resume_unwind(Box::new(()))
                })
            });
            crash.join().unwrap_err()
        });
    }
}

#[test]
fn a_silent_party_is_waited_for_only_until_the_timeout() {
    fails_with(1, &["--timeout", "2"], "within the timeout of 2 s", |place| Box::new(place));
}

#[test]
fn mistakes_are_named() {
    for (arguments, cause) in [
        ("a --roster a", "2 to 1024 different names"),
        ("c --roster a,b", "not on the roster"),
        ("a --roster a,b", "needs the next's address"),
        ("b --roster a,b", "must listen"),
        ("a --roster a,b --listen 127.0.0.1:0", "nobody to listen for"),
        ("a --roster a,b --next 127.0.0.1", "as HOST:PORT"),
        ("b --roster a,b --listen 127.0.0.1:0 --out .", "exists"),
    ] {
        velu(&format!("group {arguments}").split(' ').collect::<Vec<_>>(), "").fails(2, cause);
    }
}
