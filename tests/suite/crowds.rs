//! No address shuts another out, and an honest crowd is not taken for a guesser.

use std::sync::Barrier;
use std::thread;

use velu::link::{self, Loopback, Transport};
use velu::server::{Service, Settings};
use velu::store::Store;
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Outbox, Party, Refusal, Step};

use crate::support::*;

/// Runs a login up to the server's first answer.
fn begin<T: Transport>(
    mut server: T,
    credentials: &Credentials,
    evaluator: Evaluator,
) -> velu::Result<(Login, T)> {
    let (cx, outbox) = (&mut seeded(1), &mut Outbox::new());
    let mut login = Login::new(credentials, evaluator, cx)?;
    while let Step::Send = login.next(outbox, cx)? {
        server.send(outbox.message())?;
    }
    login.receive(&server.receive()?, cx)?;
    Ok((login, server))
}

/// Tries until the server has seen earlier connections go.
fn patiently<T>(mut attempt: impl FnMut() -> velu::Result<T>) -> T {
    let mut result = None;
    eventually(|| result.insert(attempt()).is_ok());
    result.unwrap().unwrap()
}

#[test]
fn a_newcomer_takes_a_connection_from_the_address_that_holds_most() {
    let (served, _folder) = Served::enrolled(&["--max-connections", "20", "--open-registration"]);
    let ticket = served.ticket();
    let session = |last| {
        let mut link = Link::from(last, &served.address);
        let resumption = &mut Resumption::new(&ticket, Once::new(FollowUp::End, &mut []));
        link::run(resumption, &mut link, &mut velu::context().unwrap()).map(|_| link)
    };
    let (mut modest, mut greedy) = (session(3).unwrap(), Vec::new());
    eventually(|| {
        greedy.extend(session(2));
        greedy.len() == 19
    });
    assert_refused(session(2), Refusal::Busy);

    quick_register(&mut served.connect(), "bob").unwrap();
    assert_eq!(greedy[0].receive().unwrap(), velu_net::refusal(&Refusal::Busy.into()));
    let is_eviction = |event: &serde_json::Value| event["error"].to_string().contains("evicted");
    let eviction = std::iter::repeat_with(|| served.event()).find(is_eviction).unwrap();
    assert_says(&eviction["peer"], "127.0.0.2:");
    // The oldest connection of all is still served, if only with a complaint.
    modest.send(&[0xee]).unwrap();
    assert_says(modest.receive().unwrap_err(), "rejected");
}

#[test]
fn an_idle_session_is_evicted_before_an_older_login() {
    let options = ["--max-connections", "2", "--open-registration", "--metrics", "127.0.0.1:0"];
    let (served, _folder) = Served::enrolled(&options);
    let ticket = served.ticket();
    quick_register(&mut served.connect(), "bob").unwrap();
    let (mut session, credentials) = (None, quick("bob", "secret"));
    let (mut login, mut server) =
        patiently(|| begin(Link::from(2, &served.address), &credentials, Evaluator::Ot));
    patiently(|| resume(session.insert(Link::from(2, &served.address)), &ticket));
    eventually(|| served.metrics().contains("velu_running_exchanges 1\n"));
    let _newcomer = Link::from(3, &served.address);
    assert_eq!(session.unwrap().receive().unwrap(), velu_net::refusal(&Refusal::Busy.into()));
    link::run(&mut login, &mut server, &mut seeded(2)).unwrap();
}

#[test]
fn one_address_cannot_flood_the_log() {
    let (served, _folder) = Served::quick(&["--metrics", "127.0.0.1:0"]);
    eventually(|| {
        (0..500).for_each(|_| drop(http_get(&served.address, "/")));
        !served.metrics().contains("velu_log_dropped_lines_total 0")
    });
    for _ in 0..10 {
        (0..20).for_each(|_| drop(http_get(&served.address, "/")));
        begin(served.connect(), &quick("guesser", "guess"), Evaluator::Ot).unwrap();
    }
    (0..10).for_each(|_| assert_eq!(served.event_of("login")["user"], "guesser"));
    Link::from(2, &served.address).send(&[0xee]).unwrap();
    while !served.event()["peer"].to_string().contains("127.0.0.2:") {}
}

#[test]
fn a_newcomer_takes_an_opus_place_in_the_same_way() {
    let (served, _folder) = Served::quick(&["--max-opus", "3"]);
    let credentials = Credentials::new("bob", b"guess").unwrap();
    let from =
        |last| begin(Link::from(last, &served.address), &credentials, Evaluator::Opus(Window::One));
    let mut held = [2; 3].map(|last| from(last).unwrap());
    assert_refused(from(2), Refusal::Busy);
    let _newcomer = from(3).unwrap();
    assert_eq!(held[0].1.receive().unwrap(), velu_net::refusal(&Refusal::Busy.into()));
    assert_refused(from(3), Refusal::Busy);
}

#[test]
fn work_that_leads_to_nothing_is_budgeted_but_resumptions_go_on() {
    let (served, _folder) = Served::enrolled(&["--address-work", "1"]);
    let ticket = served.ticket();
    let (cx, outbox) = (&mut seeded(1), &mut Outbox::new());
    let isogeny = Credentials::for_suite(Suite::Isogeny, "bob", b"guess").unwrap();
    Login::new(&isogeny, Evaluator::Ot, cx).unwrap().next(outbox, cx).unwrap();
    // These get no answer, so they are no guesses.
    for _ in 0..150 {
        let mut link = Link::from(2, &served.address);
        link.send(outbox.message()).and_then(|()| link.send(&[0xee])).ok();
        link.receive().ok();
    }
    let mut link = Link::from(2, &served.address);
    assert_refused(get_ticket(&mut link, &compact("alice", "secret")), Refusal::Throttled);
    assert!(link.0.retry_after().is_some_and(|wait| wait.as_secs() <= 300));
    while !served.event()["error"].to_string().contains("has led to nothing") {}
    resume(&mut Link::from(2, &served.address), &ticket).unwrap();
    // Logins that succeed cost nothing.
    for _ in 0..150 {
        get_ticket(&mut Link::from(3, &served.address), &compact("alice", "secret")).unwrap();
    }
}

#[test]
fn slow_devices_behind_one_address_all_log_in() {
    const DEVICES: usize = 330;
    let (served, _folder) = Served::quick(&[]);
    let names: Vec<_> = (0..DEVICES).map(|device| format!("device-{device}")).collect();
    names.iter().for_each(|name| drop(quick_register(&mut served.connect(), name).unwrap()));
    // None finishes until all have had the answer that counts as a guess.
    let all_answered = Barrier::new(DEVICES);
    let address = &served.address;
    let device = |name: &String| {
        let begun = begin(Link::from(1, address), &quick(name, "secret"), Evaluator::Ot);
        all_answered.wait();
        begun.and_then(|(mut login, mut server)| link::run(&mut login, &mut server, &mut seeded(2)))
    };
    let device = &device;
    thread::scope(|scope| {
        let devices: Vec<_> = names.iter().map(|name| scope.spawn(move || device(name))).collect();
        devices.into_iter().for_each(|device| drop(device.join().unwrap().unwrap()));
    });
}

#[test]
fn attempts_in_progress_make_a_name_busy_and_dropped_ones_are_guesses() {
    let (served, _folder) = Served::quick(&["--account-guesses", "2", "--address-guesses", "3"]);
    let attempt = |user| begin(served.connect(), &quick(user, "guess"), Evaluator::Ot);
    let held = ["alice", "alice", "b", "c", "d"].map(|user| attempt(user).unwrap());
    assert_refused(attempt("alice"), Refusal::Busy);
    drop(held);
    // The address has had five, so it must wait for three to recover.
    eventually(|| {
        let mut link = Link::from(1, &served.address);
        quick_login(&mut link, "e", "guess").unwrap_err();
        link.0.retry_after().is_some_and(|wait| wait.as_secs() > 2 * 1200)
    });
    assert_refused(
        quick_login(&mut Link::from(2, &served.address), "alice", "secret"),
        Refusal::Throttled,
    );
}

#[test]
fn failures_in_a_row_lock_a_name_until_an_operator_unlocks_it() {
    let options = ["--max-failures", "3", "--open-registration", "--oprfs", "ot"];
    let (served, folder) = Served::enrolled(&options);
    let ticket = served.ticket();
    quick_register(&mut served.connect(), "bob").unwrap();
    let accounts = [("alice", Suite::Compact), ("bob", Suite::Rfc9807), ("nobody", Suite::Compact)];
    let log_in = |served: &Served, (user, suite), password: &str| {
        let (cx, credentials) =
            (&mut seeded(1), Credentials::for_suite(suite, user, password.as_bytes())?);
        link::run(&mut Login::new(&credentials, Evaluator::Ot, cx)?, &mut served.connect(), cx)
    };
    let fail = |account, times| {
        (0..times)
            .for_each(|_| assert!(log_in(&served, account, "wrong").unwrap_err().is_denied()));
    };
    for account in [accounts[0], accounts[1], accounts[0], accounts[1]] {
        fail(account, 2);
        log_in(&served, account, "secret").unwrap();
    }
    for account in accounts {
        fail(account, 2);
        // A request that is turned down must not end the run.
        let credentials = Credentials::new(account.0, b"guess").unwrap();
        let opus = begin(served.connect(), &credentials, Evaluator::Opus(Window::One));
        assert_refused(opus, Refusal::EvaluatorOff);
        fail(account, 1);
    }
    drop(served);

    std::fs::remove_file(folder.path().join("guesses.sqlite")).unwrap();
    let served = Served::start(folder.path(), &options);
    accounts
        .iter()
        .for_each(|&account| assert_refused(log_in(&served, account, "secret"), Refusal::Locked));
    served.client("login", "bob", "secret", &QUICK).fails(2, "ask its operator to unlock it");
    assert!(served.resumes(&ticket));
    admin(folder.path(), &["user", "unlock", "bob"]).text();
    assert!(served.opens("bob"));
    assert_refused(log_in(&served, accounts[0], "secret"), Refusal::Locked);
    // A new account owes nothing for the guesses before it.
    quick_register(&mut served.connect(), "nobody").unwrap();
    assert!(served.opens("nobody"));
}

#[test]
fn guesses_at_once_get_no_further_than_the_limit_on_failures() {
    let mut settings = Settings::open();
    settings.max_failures = Some(4);
    let service = Service::new(Store::in_memory().unwrap(), settings).unwrap();
    let connect =
        || Loopback::new(service.exchange([192, 0, 2, 1].into(), true).unwrap(), seeded(1));
    let cx = &mut seeded(2);
    let registration = Registration::new(&compact("alice", "secret"), Evaluator::Ot, cx);
    link::run(&mut registration.unwrap(), &mut connect(), cx).unwrap();
    let log_in = |password| {
        let cx = &mut velu::context()?;
        link::run(
            &mut Login::new(&compact("alice", password), Evaluator::Ot, cx)?,
            &mut connect(),
            cx,
        )
    };
    let crowd = |password| {
        thread::scope(|scope| {
            [(); 12]
                .map(|()| scope.spawn(move || log_in(password)))
                .map(|client| client.join().unwrap())
        })
    };
    assert!(crowd("secret").iter().all(Result::is_ok));
    let denied =
        crowd("wrong").into_iter().filter(|result| result.as_ref().unwrap_err().is_denied());
    assert_eq!(denied.count(), 4);
}
