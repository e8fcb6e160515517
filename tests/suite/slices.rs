//! Work in slices gives what work at one go does. `scripts/slices` counts their instructions.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use velu::link::{Loopback, Transport};
use velu_core::group::{Member, Position};
use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Kind;
use velu_core::{Context, CurveFault, Error, Outbox, Party, Step};

use crate::support::{World, seeded};

/// An action calls the hook about 2,000 times, and a reduction 1,024.
const MOST_HOOKS: usize = 64;

struct Ran<T> {
    result: Result<T, Error>,
    sent: Vec<Vec<u8>>,
    /// The most calls of the hook in one call of the party.
    most_hooks: usize,
    /// Whether it was `receive` that failed.
    refused_at_once: bool,
    /// The slices since the last message arrived.
    last_slices: usize,
}

/// Runs a party, with at most `slices` calls of `work` before each of `next`.
fn run<P: Party>(
    start: impl FnOnce(&mut Context) -> P,
    server: &mut dyn Transport,
    slices: usize,
    meddle: fn(&mut Vec<u8>),
) -> Ran<P::Output> {
    let hooks = AtomicUsize::new(0);
    let mut hook = || _ = hooks.fetch_add(1, Relaxed);
    let (cx, outbox) = (&mut seeded(7).with_hook(&mut hook), &mut Outbox::new());
    cx.set_sliced(slices > 0);
    let (mut party, mut sent, mut most_hooks, mut refused_at_once) = (start(cx), vec![], 0, false);
    let mut last_slices = 0;
    let mut lap = || most_hooks = most_hooks.max(hooks.swap(0, Relaxed));
    let mut drive = || loop {
        for _ in 0..slices {
            if !party.work(cx).inspect(|_| lap())? {
                break;
            }
            last_slices += 1;
        }
        match party.next(outbox, cx).inspect(|_| lap())? {
            Step::Send => {
                server.send(outbox.message()).unwrap();
                sent.push(outbox.message().to_vec());
            }
            Step::Receive => {
                let mut message = server.receive().unwrap();
                meddle(&mut message);
                last_slices = 0;
                party.receive(&message, cx).inspect_err(|_| refused_at_once = true)?;
                lap();
            }
            Step::Done(output) => return Ok(output),
        }
    };
    let result = drive();
    if result.is_err() {
        assert_eq!(party.work(cx), Ok(false));
        assert_eq!(party.next(outbox, cx).err(), Some(Error::OutOfTurn));
    }
    Ran { result, sent, most_hooks, refused_at_once, last_slices }
}

fn log_in(
    world: &World,
    evaluator: Evaluator,
    slices: usize,
    meddle: fn(&mut Vec<u8>),
) -> Ran<Vec<u8>> {
    let credentials = Credentials::for_suite(world.suite, "alice", b"secret").unwrap();
    let server = &mut Loopback::new(world.exchange(), seeded(8));
    let Ran { result, sent, most_hooks, refused_at_once, last_slices } =
        run(|cx| Login::new(&credentials, evaluator, cx).unwrap(), server, slices, meddle);
    let result = result.map(|logged_in| logged_in.export_key.expose().to_vec());
    Ran { result, sent, most_hooks, refused_at_once, last_slices }
}

/// Not at all, a little and then the rest at one go, and wholly.
const SLICES: [usize; 3] = [0, 40, usize::MAX];

fn check(suite: Suite, evaluator: Evaluator) {
    let world = World::of(suite, &mut |_| {});
    let logins = SLICES.map(|slices| log_in(&world, evaluator, slices, |_| {}));
    for login in &logins {
        assert!(login.result.as_ref() == Ok(&world.alice) && login.sent == logins[0].sent);
    }
    assert_eq!(logins[0].most_hooks > 1000, suite.prf_length().is_some());
    assert!(logins[2].most_hooks <= MOST_HOOKS);

    let credentials = Credentials::for_suite(suite, "bob", b"secret").unwrap();
    let registrations = SLICES.map(|slices| {
        world.records.lock().unwrap().remove("bob");
        let server = &mut Loopback::new(world.exchange(), seeded(8));
        run(|cx| Registration::new(&credentials, evaluator, cx).unwrap(), server, slices, |_| {})
    });
    assert!(
        registrations.iter().all(|ran| ran.result.is_ok() && ran.sent == registrations[0].sent)
    );
    assert!(registrations[2].most_hooks <= MOST_HOOKS);
}

#[test]
fn in_the_default_suite() {
    check(Suite::Default, Evaluator::Ot);
}

#[test]
fn in_the_hybrid_suite() {
    check(Suite::Hybrid, Evaluator::Ot);
}

#[test]
fn in_the_suites_without_isogenies() {
    [Suite::Compact, Suite::Rfc9807].into_iter().for_each(|suite| check(suite, Evaluator::Ot));
}

#[test]
fn over_opus() {
    check(Suite::Hybrid, Evaluator::Opus(Window::Two));
}

#[test]
fn in_the_isogeny_suite() {
    check(Suite::Isogeny, Evaluator::Ot);
}

/// The spoiled curve is the message's last, and each validation takes three slices.
fn refuses_a_bad_curve(suite: Suite, curves: usize, meddle: fn(&mut Vec<u8>)) {
    let world = World::of(suite, &mut |_| {});
    for slices in [0, 1, usize::MAX] {
        let ran = log_in(&world, Evaluator::Ot, slices, meddle);
        assert_eq!(ran.result, Err(Error::Curve(CurveFault::Ordinary)));
        assert_eq!(ran.refused_at_once, slices == 0);
        assert!(ran.last_slices >= slices.min(3 * curves));
    }
}

#[test]
fn a_bad_curve_is_refused_at_once_unless_the_context_is_sliced() {
    refuses_a_bad_curve(Suite::Hybrid, 1, |message| {
        if Kind::of(message) == Some(Kind::FinalCurve) {
            message[1] ^= 1;
        }
    });
    refuses_a_bad_curve(Suite::Isogeny, 33, |message| {
        if Kind::of(message) == Some(Kind::Response) {
            message[1 + 32 * 64] ^= 1;
        }
    });
}

/// A member that may have spoken first.
struct Neighbour(VecDeque<Vec<u8>>, Loopback<Member>);

impl Transport for Neighbour {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.1.send(message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.0.pop_front().map_or_else(|| self.1.receive(), Ok)
    }
}

#[test]
fn in_a_group() {
    let roster = ["a", "b"];
    let member = |name, cx: &mut Context| Member::new(Position::new(&roster, name).unwrap(), cx);
    for [own, other] in [roster, ["b", "a"]] {
        let runs = SLICES.map(|slices| {
            let (mut neighbour, cx) = (member(other, &mut seeded(8)), &mut seeded(9));
            let (mut first_words, outbox) = (VecDeque::new(), &mut Outbox::new());
            while let Step::Send = neighbour.next(outbox, cx).unwrap() {
                first_words.push_back(outbox.message().to_vec());
            }
            let neighbour = &mut Neighbour(first_words, Loopback::new(neighbour, seeded(10)));
            run(|cx| member(own, cx), neighbour, slices, |_| {})
        });
        let fingerprints = runs.each_ref().map(|ran| ran.result.as_ref().unwrap().fingerprint());
        assert!(fingerprints.iter().all(|fingerprint| *fingerprint == fingerprints[0]));
        assert!(runs[0].most_hooks > 1000 && runs[2].most_hooks <= MOST_HOOKS);
    }
}
