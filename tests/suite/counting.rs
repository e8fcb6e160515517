//! What costs a guess or an OPRF answer in the `hybrid` and `compact` suites, and what a server offers.

use std::thread;

use velu::link::{self, Loopback, Transport};
use velu::opaque::{Accounts, Attempt, Outcome, PasswordChange, Record};
use velu::server::{Service, Settings};
use velu::store::Store;
use velu_core::channel::Channel;
use velu_core::opaque::{Credentials, LoggedIn, Login, Preparation, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Party, Refusal};

use crate::support::*;

const SUITES: [Suite; 2] = [Suite::Hybrid, Suite::Compact];

/// A link that carries so many messages, in both directions together.
struct Cut<T>(T, usize);

impl<T> Cut<T> {
    fn pass(&mut self) -> velu::Result<&mut T> {
        self.1 = self.1.checked_sub(1).ok_or(velu::Error::Io("the link is cut".into()))?;
        Ok(&mut self.0)
    }
}

impl<T: Transport> Transport for Cut<T> {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.pass()?.send(message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.pass()?.receive()
    }
}

fn run<P: Party>(
    party: impl FnOnce(&mut velu_core::Context) -> P,
    server: &mut dyn Transport,
) -> velu::Result<P::Output> {
    let cx = &mut velu::context()?;
    link::run(&mut party(cx), server, cx)
}

fn log_in(
    suite: Suite,
    user: &str,
    password: &str,
    server: &mut dyn Transport,
) -> velu::Result<LoggedIn> {
    let credentials = Credentials::for_suite(suite, user, password.as_bytes())?;
    run(|cx| Login::new(&credentials, Evaluator::Ot, cx).unwrap(), server)
}

fn register(
    suite: Suite,
    user: &str,
    invitation: [u8; 16],
    server: &mut dyn Transport,
) -> velu::Result<()> {
    let credentials = Credentials::for_suite(suite, user, b"secret")?;
    run(
        |cx| {
            Registration::new(&credentials, Evaluator::Ot, cx).unwrap().invited(&invitation.into())
        },
        server,
    )
    .map(drop)
}

fn service(guesses: u32, answers_per_guess: Option<u32>) -> Service {
    let mut settings = Settings::open();
    settings.account_guesses = guesses;
    settings.answers_per_guess = answers_per_guess.unwrap_or(settings.answers_per_guess);
    Service::new(Store::in_memory().unwrap(), settings).unwrap()
}

fn connect(service: &Service) -> impl Transport + use<> {
    Loopback::new(service.exchange([127, 0, 0, 1].into(), false).unwrap(), velu::context().unwrap())
}

/// Cuts logins with the right password, and then finds the whole budget still there, and no more.
fn survives_cuts<T: Transport>(
    suite: Suite,
    budget: usize,
    cuts: impl Iterator<Item = usize>,
    connect: impl Fn() -> T,
) {
    register(suite, "bob", [0; 16], &mut connect()).unwrap();
    for messages in cuts {
        let cut = log_in(suite, "bob", "secret", &mut Cut(connect(), messages));
        assert_says(cut.unwrap_err(), "the link is cut");
    }
    for _ in 1..budget {
        assert!(log_in(suite, "bob", "wrong", &mut connect()).unwrap_err().is_denied());
    }
    let whole = if suite == Suite::Hybrid { 112 } else { 8 };
    log_in(suite, "bob", "secret", &mut Cut(connect(), whole)).unwrap();
    assert!(log_in(suite, "bob", "wrong", &mut connect()).unwrap_err().is_denied());
    assert_says(log_in(suite, "bob", "secret", &mut connect()).unwrap_err(), "too many");
}

#[test]
fn a_link_that_drops_costs_no_guess() {
    // Three times the budget at each message.
    let (served, _folder) = Served::quick(&["--account-guesses", "2"]);
    survives_cuts(Suite::Compact, 2, (1..8).flat_map(|cut| [cut; 6]), || served.connect());
    // Each of hybrid's 112 messages once, which is over thirty times this budget.
    let service = service(3, None);
    survives_cuts(Suite::Hybrid, 3, 1..112, || connect(&service));
}

/// As whoever had read the upload could, to compare the OPRF's values with it offline.
#[test]
fn a_right_password_without_its_confirmation_still_spends_an_answer() {
    let service = service(2, Some(2));
    register(Suite::Compact, "bob", [0; 16], &mut connect(&service)).unwrap();
    let cut =
        || log_in(Suite::Compact, "bob", "secret", &mut Cut(connect(&service), 6)).unwrap_err();
    (0..4).for_each(|_| assert_says(cut(), "cut"));
    assert_says(cut(), "too many");
}

#[test]
fn a_throttled_address_prepares_no_ots() {
    let (served, _folder) = Served::quick(&["--address-guesses", "1"]);
    run(Preparation::new, &mut served.connect()).unwrap();
    assert!(!served.opens("bob"));
    served.event();
    assert_says(run(Preparation::new, &mut served.connect()).unwrap_err(), "too many");
}

#[test]
fn a_refused_evaluator_costs_a_registration_no_guess() {
    let (served, _folder) = Served::quick(&["--oprfs", "opus", "--account-guesses", "1"]);
    for _ in 0..2 {
        assert_says(
            register(Suite::Default, "bob", [0; 16], &mut served.connect()).unwrap_err(),
            "turned off",
        );
    }
}

#[test]
fn a_verifier_crosses_no_link_under_a_key_that_may_fall() {
    let service = service(20, None);
    for (old, is_refused) in
        [(Suite::Rfc9807, true), (Suite::Default, false), (Suite::Compact, false)]
    {
        let user = old.name();
        register(old, user, [0; 16], &mut connect(&service)).unwrap();
        for authenticated in [false, true].into_iter().take(1 + usize::from(is_refused)) {
            let (cx, peer) = (&mut seeded(1), [192, 0, 2, 1].into());
            let exchange = || service.exchange(peer, authenticated).unwrap();
            let login = Login::new(
                &Credentials::for_suite(old, user, b"secret").unwrap(),
                Evaluator::Ot,
                cx,
            );
            let ending = run_both(login.unwrap(), exchange(), &mut |_| {}, cx);
            let Some(Ok(Outcome::LoggedIn(session))) = ending.server else { panic!() };
            let change = PasswordChange::new(exchange(), &session, Channel::server(session.key()));
            let new = Credentials::for_suite(Suite::Compact, user, b"new").unwrap();
            let (mut channel, mut new) = (
                Channel::client(session.key()),
                Registration::new(&new, Evaluator::Ot, cx).unwrap(),
            );
            let error =
                run_both(channel.tunnel(&mut new), change, &mut |_| {}, cx).server.unwrap().err();
            assert_eq!(
                error,
                (is_refused && !authenticated)
                    .then_some(velu_core::Error::Refused(Refusal::NeedsTls))
            );
        }
    }
}

#[test]
fn parallel_guesses_never_exceed_the_budget() {
    for suite in SUITES {
        let (first, folder) = Served::quick(&["--account-guesses", "4"]);
        let second = Served::start(folder.path(), &["--account-guesses", "4"]);
        register(suite, "bob", [0; 16], &mut first.connect()).unwrap();
        // Every client is admitted and answered before any sends its guess.
        let crowd = |password: &str, size: usize| {
            let barrier = std::sync::Barrier::new(size);
            thread::scope(|scope| {
                let clients = [&first, &second].into_iter().cycle().take(size).map(|served| {
                    let (transport, barrier) = (served.connect(), &barrier);
                    scope.spawn(move || {
                        let meddler = &mut |message: &mut Vec<u8>| {
                            if Kind::of(message) == Some(Kind::OquakeResponse) {
                                barrier.wait();
                            }
                        };
                        log_in(
                            suite,
                            "bob",
                            password,
                            &mut Meddled { transport, meddler, trace: Vec::new() },
                        )
                    })
                });
                clients
                    .collect::<Vec<_>>()
                    .into_iter()
                    .map(|client| client.join().unwrap())
                    .collect::<Vec<_>>()
            })
        };
        assert!(crowd("secret", 4).iter().all(Result::is_ok));
        let errors: Vec<_> = crowd("wrong", 16).into_iter().map(Result::unwrap_err).collect();
        assert_eq!(errors.iter().filter(|error| error.is_denied()).count(), 4);
        assert_eq!(
            errors.iter().filter(|error| error.to_string().contains("too many")).count(),
            12
        );
    }
}

#[test]
fn an_empty_budget_gives_no_verdict_even_on_the_right_password() {
    let (served, _folder) = Served::quick(&["--account-guesses", "1"]);
    register(Suite::Compact, "bob", [0; 16], &mut served.connect()).unwrap();
    let meddler = &mut |message: &mut Vec<u8>| {
        if Kind::of(message) == Some(Kind::OquakeResponse) {
            assert!(
                log_in(Suite::Compact, "bob", "wrong", &mut served.connect())
                    .unwrap_err()
                    .is_denied()
            );
        }
    };
    let mut link = Meddled { transport: served.connect(), meddler, trace: Vec::new() };
    assert_says(log_in(Suite::Compact, "bob", "secret", &mut link).unwrap_err(), "too many");
    assert!(link.trace.iter().all(|&(kind, _)| kind != Kind::PasswordChallenge as u8));
}

#[test]
fn oprf_answers_have_a_budget_of_their_own() {
    let (service, suite) = (service(2, Some(2)), Suite::Compact);
    register(suite, "alice", [0; 16], &mut connect(&service)).unwrap();
    for user in ["alice", "nobody"] {
        for _ in 0..4 {
            assert_says(
                log_in(suite, user, "guess", &mut Cut(connect(&service), 2)).unwrap_err(),
                "cut",
            );
        }
        assert_says(
            log_in(suite, user, "secret", &mut Cut(connect(&service), 2)).unwrap_err(),
            "too many",
        );
    }
    service.store().unlock("alice").unwrap();
    (0..6).for_each(|_| drop(log_in(suite, "alice", "secret", &mut connect(&service)).unwrap()));
}

#[test]
fn an_abandoned_open_registration_counts_against_its_name() {
    for (suite, budget, answered) in [
        (Suite::Rfc9807, 2, 2),
        (Suite::Default, 2, 2),
        (Suite::Compact, 4, 2),
        (Suite::Hybrid, 4, 102),
    ] {
        let service = service(2, Some(2));
        for _ in 0..budget {
            assert_says(
                register(suite, "bob", [0; 16], &mut Cut(connect(&service), answered)).unwrap_err(),
                // In these two suites, the message that is cut is the upload.
                if matches!(suite, Suite::Rfc9807 | Suite::Compact) { "unknown" } else { "cut" },
            );
        }
        assert_says(
            register(suite, "bob", [0; 16], &mut connect(&service)).unwrap_err(),
            "too many",
        );
        assert_says(
            log_in(suite, "bob", "secret", &mut connect(&service)).unwrap_err(),
            "too many",
        );
        register(suite, "carol", [0; 16], &mut connect(&service)).unwrap();
        // Strangers cannot keep an invitation's holder from registering.
        let invitation =
            service.store().invite("bob", std::time::Duration::from_secs(600)).unwrap();
        register(suite, "bob", *invitation.expose(), &mut connect(&service)).unwrap();
    }
}

/// Accounts as a program wrote them before there were OPRF answers to count.
struct Unaware;

impl Accounts for Unaware {
    fn admit(&mut self, _: &Attempt) -> Result<(), Refusal> {
        panic!("a suite that is off reaches no account")
    }

    fn find(&mut self, _: &str) -> Result<Option<Record>, Refusal> {
        unreachable!()
    }

    fn create(&mut self, _: &Attempt, _: &Record) -> Result<(), Refusal> {
        unreachable!()
    }

    fn replace(&mut self, _: &str, _: &Record, _: &Record) -> Result<bool, Refusal> {
        unreachable!()
    }

    fn charge(&mut self, _: &Attempt) -> Result<(), Refusal> {
        unreachable!()
    }

    fn refund(&mut self) {}
}

#[test]
fn accounts_that_have_not_opted_in_serve_neither_suite() {
    let setup = std::sync::Arc::new(velu::opaque::Setup::new([1; 32].into()));
    let connect =
        || Loopback::new(velu::opaque::Exchange::new(setup.clone(), Unaware, ()), seeded(1));
    for suite in SUITES {
        assert_says(
            register(suite, "alice", [0; 16], &mut connect()).unwrap_err(),
            "suite is turned off",
        );
        assert_says(
            log_in(suite, "alice", "secret", &mut connect()).unwrap_err(),
            "suite is turned off",
        );
    }
    assert_says(run(Preparation::new, &mut connect()).unwrap_err(), "suite is turned off");
}

#[test]
fn a_server_turns_off_what_its_lists_do_not_name() {
    let (served, folder) = Served::quick(&["--suites", "rfc9807,hybrid,xwing", "--oprfs", "opus"]);
    for (command, suite) in ["register", "login"]
        .into_iter()
        .flat_map(|command| [(command, "compact"), (command, "isogeny")])
    {
        served
            .client(command, "bob", "secret", &["--suite", suite])
            .fails(2, "that suite is turned off");
    }
    for (command, suite) in ["register", "login"]
        .into_iter()
        .flat_map(|command| [(command, "hybrid"), (command, "default")])
    {
        served
            .client(command, "bob", "secret", &["--suite", suite])
            .fails(2, "evaluator is turned off");
    }
    assert_says(
        run(Preparation::new, &mut served.connect()).unwrap_err(),
        "evaluator is turned off",
    );
    served
        .client("passwd", "alice", "secret\nnew", &["--suite", "rfc9807", "--new-suite", "compact"])
        .fails(2, "turned off");
    assert!(served.opens("alice"));
    served.client("register", "bob", "secret", &["--suite", "hybrid", "--oprf", "opus"]).json();

    let served = Served::start(folder.path(), &["--oprfs", "ot,opus-1"]);
    served.client("login", "bob", "secret", &["--suite", "hybrid"]).json();
    served
        .client("login", "bob", "secret", &["--suite", "hybrid", "--oprf", "opus-2"])
        .fails(2, "turned off");
    for list in [["--suites", ""], ["--suites", "hybrid,fast"], ["--oprfs", "ecnr"]] {
        refuses_to_serve(folder.path(), &list, "possible values");
    }
}

#[test]
fn a_prepared_connection_waits_for_its_user_and_then_expires() {
    let (served, _folder) = Served::quick(&["--idle-timeout", "2", "--prepared-timeout", "12"]);
    register(Suite::Hybrid, "bob", [0; 16], &mut served.connect()).unwrap();
    let credentials = Credentials::for_suite(Suite::Hybrid, "bob", b"secret").unwrap();
    let [typing, away, leaving] = [(); 3].map(|()| {
        let mut server = served.connect();
        (run(Preparation::new, &mut server).unwrap(), server)
    });
    drop(leaving);
    let finish = |(prepared, mut server)| {
        run(
            |cx| Login::prepared(&credentials, prepared, cx).unwrap(),
            &mut server as &mut link::Connection,
        )
    };
    thread::sleep(std::time::Duration::from_millis(2200));
    finish(typing).unwrap();
    let events = [(); 3].map(|()| served.event());
    assert!(
        events[1]["ok"] == true && events[2]["error"].to_string().contains("expired"),
        "{events:?}"
    );
    assert_says(finish(away).unwrap_err(), "expired");
}
