//! After a login: the channel and changing the password. And a login over requests and responses.

use std::time::Duration;

use velu::link::{self, Connection, Handles, Progress};
use velu::opaque::{Outcome, PasswordChange};
use velu::server::{Server, Service, Settings};
use velu::store::Store;
use velu_core::channel::Channel;
use velu_core::opaque::{Login, Registration};
use velu_core::wire::Kind;
use velu_core::{Error, Outbox, Party};

use crate::support::*;

#[test]
fn a_device_sends_a_reading_to_a_service() {
    let server =
        Server::bind("127.0.0.1:0", Store::in_memory().unwrap(), Settings::open()).unwrap();
    let server =
        server.on_data(|session, data| [session.user().as_bytes(), b" sent ", data].concat());
    let (address, control) = (server.address().to_string(), server.control());
    let running = std::thread::spawn(|| server.run(|_| {}));
    let client = |command: &str, options: &[&str]| {
        velu(
            &[&[command, "s7", "--server", &address, "--password-stdin", "--json"], options]
                .concat(),
            "secret",
        )
    };
    client("register", &[]).json();
    assert_eq!(client("login", &["--send", ""]).json()["reply"], "s7 sent ");
    for board in boards().iter().take(1) {
        let report = client("login", &["--send", "21.5", "--device", board.name]).json();
        assert!(
            report["reply"] == "s7 sent 21.5" && report["stack_bytes"].as_u64().unwrap() < 60 << 10
        );
    }
    // In these suites the data travels with the login's last message.
    for (suite, round_trips) in [("hybrid", 5), ("compact", 4)] {
        let run = |command, options: &[&str]| {
            let account = [command, suite, "--server", &address, "--password-stdin", "--json"];
            velu(&[&account, &["--suite", suite][..], options].concat(), "secret").json()
        };
        run("register", &[]);
        let report = run("login", &["--send", "21.5"]);
        assert!(
            report["reply"] == format!("{suite} sent 21.5") && report["round_trips"] == round_trips
        );
        for board in boards().iter().take(1) {
            assert_eq!(
                run("login", &["--send", "21.5", "--device", board.name])["reply"],
                report["reply"]
            );
        }
    }
    client("login", &["--send", &"x".repeat(1025)]).fails(2, "at most 1024 bytes");

    let (mut connection, cx) = (Connection::open(&address).unwrap(), &mut seeded(1));
    quick_register(&mut Connection::open(&address).unwrap(), "s8").unwrap();
    let mut channel =
        Channel::client(&quick_login(&mut connection, "s8", "secret").unwrap().session_key);
    for data in ["1", "2"] {
        let reply =
            link::run(&mut channel.call(data.as_bytes(), &mut [0; 64]), &mut connection, cx)
                .unwrap()
                .to_vec();
        assert_eq!(reply, format!("s8 sent {data}").as_bytes());
    }
    let mut meddled = Meddled {
        transport: connection,
        meddler: &mut |message| message[1] ^= 1,
        trace: Vec::new(),
    };
    assert_says(
        link::run(&mut channel.call(b"3", &mut [0; 64]), &mut meddled, cx).unwrap_err(),
        "altered",
    );
    control.stop();
    assert_eq!(running.join().unwrap(), 0);

    let (served, _folder) = Served::quick(&[]);
    served
        .client("login", "alice", "secret", &[&QUICK[..], &["--send", "1"]].concat())
        .fails(2, "not supported");
}

#[test]
fn passwd_changes_the_password_the_suite_or_nothing() {
    let (served, _folder) = Served::quick(&[]);
    served.client("passwd", "alice", "wrong\nnew\n", &QUICK).fails(1, "wrong");
    served.client("passwd", "alice", "secret\n", &QUICK).fails(2, "second line");
    assert!(served.opens("alice"));

    served
        .client(
            "passwd",
            "alice",
            "secret\r\nnew\r\n",
            &[&QUICK[..], &["--new-suite", "default"]].concat(),
        )
        .json();
    while served.event()["event"] != "passwd" {}
    assert!(!served.opens("alice"));
    served.client("login", "alice", "secret", &[]).fails(1, "wrong");
    let device = boards().first().map_or(vec![], |board| vec!["--device", board.name]);
    let report = served.client("passwd", "alice", "new\nsecret", &device).json();
    assert!(report["stack_bytes"].as_u64().unwrap_or(0) < 60 << 10);
    served.client("login", "alice", "secret", &[]).json();
}

#[test]
fn a_session_changes_only_its_own_password_and_only_if_nobody_else_has() {
    let (served, folder) = Served::quick(&[]);
    quick_register(&mut served.connect(), "bob").unwrap();
    let session = |user: &str| {
        let mut server = served.connect();
        (Channel::client(&quick_login(&mut server, user, "secret").unwrap().session_key), server)
    };
    let change = |(mut channel, transport): (Channel, Connection),
                  user: &str,
                  password: &str,
                  meddler: Meddler| {
        let cx = &mut seeded(1);
        let mut registration =
            Registration::new(&quick(user, password), Default::default(), cx).unwrap();
        link::run(
            &mut channel.tunnel(&mut registration),
            &mut Meddled { transport, meddler, trace: Vec::new() },
            cx,
        )
    };
    assert!(change(session("alice"), "bob", "mine", &mut |_| {}).unwrap_err().is_denied());
    let mut count = 0..;
    let spoil_upload = &mut |message: &mut Vec<u8>| message[9] ^= u8::from(count.next() == Some(2));
    // The server's refusal of it is not sealed, so the client cannot rely on that.
    assert_says(change(session("alice"), "alice", "half", spoil_upload).unwrap_err(), "unknown");
    assert!((0..2).any(|_| served.event_of("passwd")["error"].to_string().contains("altered")));
    assert!(served.opens("alice") && served.opens("bob"));

    let [first, second, removed] = ["alice", "alice", "bob"].map(session);
    change(first, "alice", "first", &mut |message| {
        assert_eq!(Kind::of(message), Some(Kind::Sealed))
    })
    .unwrap();
    assert!(change(second, "alice", "second", &mut |_| {}).unwrap_err().is_denied());
    quick_login(&mut served.connect(), "alice", "first").unwrap();
    admin(folder.path(), &["user", "remove", "bob"]).text();
    assert!(change(removed, "bob", "secret", &mut |_| {}).is_err() && !served.opens("bob"));
}

#[test]
fn a_handle_serves_one_step() {
    let service = Service::new(Store::in_memory().unwrap(), Settings::open()).unwrap();
    let exchange = || service.exchange([127, 0, 0, 1].into(), false).unwrap();
    quick_register(&mut link::Loopback::new(exchange(), seeded(1)), "alice").unwrap();

    let (cx, outbox) = (&mut seeded(2), &mut Outbox::new());
    let mut login = Login::new(&quick("alice", "secret"), Default::default(), cx).unwrap();
    login.next(outbox, cx).unwrap();
    let request = [outbox.message().to_vec()];
    let [handles, hasty] = [600, 0].map(|seconds| Handles::new(1, Duration::from_secs(seconds)));
    let (replies, Progress::Waiting(handle)) = handles.start(exchange(), &request, cx) else {
        panic!()
    };
    assert!(matches!(
        handles.start(exchange(), &request, cx).1,
        Progress::Failed(_, Error::Refused(_))
    ));
    login.receive(&replies[0], cx).and_then(|()| login.next(outbox, cx)).unwrap();

    let proof = [outbox.message()];
    let (replies, Progress::Done(_, Outcome::LoggedIn(session))) =
        handles.step(&handle, &proof, cx)
    else {
        panic!()
    };
    let logged_in = link::run(&mut login, &mut Playback(replies.into_iter()), cx).unwrap();
    assert_eq!((session.user(), session.key().expose()), ("alice", logged_in.session_key.expose()));

    let change = || PasswordChange::new(exchange(), &session, Channel::server(session.key()));
    assert!(
        quick_register(&mut link::Loopback::new(change(), seeded(3)), "alice").is_err(),
        "unsealed"
    );
    let mut registration =
        Registration::new(&quick("alice", "new"), Default::default(), cx).unwrap();
    let (mut channel, mut server) =
        (Channel::client(&logged_in.session_key), link::Loopback::new(change(), seeded(3)));
    link::run(&mut channel.tunnel(&mut registration), &mut server, cx).unwrap();
    quick_login(&mut link::Loopback::new(exchange(), seeded(4)), "alice", "new").unwrap();

    let (_, Progress::Waiting(expired)) = hasty.start(exchange(), &request, cx) else { panic!() };
    for (handles, handle) in [(handles, handle), (hasty, expired)] {
        let (replies, progress) = handles.step(&handle, &proof, cx);
        assert!(
            matches!(progress, Progress::Failed(None, Error::OutOfTurn))
                && replies[0][0] == Kind::Refusal as u8
        );
    }
}
