//! `velu register` and `login`.

use crate::support::{QUICK, Served, assert_says, boards, quick_register};

#[test]
fn a_wrong_password_exits_1_and_says_no_more() {
    let (served, _folder) = Served::with_alice();
    for options in
        [vec![]].into_iter().chain(boards().first().map(|board| vec!["--device", board.name]))
    {
        for (user, password) in [("alice", "Secret"), ("nobody", "secret")] {
            let run = served.client("login", user, password, &options);
            assert_eq!((run.status, &*run.stderr), (1, "error: wrong user name or password\n"));
            let event = served.event();
            assert!(
                event["event"] == "login"
                    && event["user"] == user
                    && event["ok"] == false
                    && event.get("session").is_none()
            );
        }
    }
    let (first, second) = (served.log_in(&[]), served.log_in(&[]));
    assert_ne!(first["session"], second["session"]);
    assert!(
        first["bytes_sent"].as_u64().unwrap() + first["bytes_received"].as_u64().unwrap() < 450_000
    );
    assert!(first["round_trips"] == 2 && first.get("instructions").is_none());
}

#[test]
fn each_board_logs_in_and_registers() {
    let (served, _folder) = Served::with_alice();
    for board in boards() {
        let report = served.log_in(&["--device", board.name]);
        assert!(
            report["instructions"].as_u64().unwrap() > 100_000_000
                && report.get("cycles").is_none()
        );
        assert!((10_000..65_536).contains(&report["stack_bytes"].as_u64().unwrap()));

        served.client("register", board.name, "from a board", &["--device", board.name]).json();
        served.client("login", board.name, "from a board", &[]).json();
        assert!(served.event()["event"] == "register" && served.event()["user"] == board.name);
    }
}

#[test]
fn the_cortex_m33_logs_in_over_opus_to_an_account_made_over_ot() {
    let (served, _folder) = Served::with_alice();
    for board in boards().iter().take(1) {
        let report = served.log_in(&["--device", board.name, "--oprf", "opus"]);
        assert!(report["oprf"] == "opus-4" && report["round_trips"] == 34);
    }
}

#[test]
fn an_account_made_over_opus_opens_over_ot() {
    let folder = tempfile::tempdir().unwrap();
    let served = Served::start(folder.path(), &["--open-registration"]);
    served.client("register", "alice", "secret", &["--oprf", "opus-1"]).json();
    served.log_in(&["--oprf", "ot"]);
}

#[test]
fn registration_never_overwrites_and_can_be_closed() {
    let (served, folder) = Served::with_alice();
    served.client("register", "alice", "another", &[]).fails(2, "that name is taken");
    // Dropping kills it, as a crash would.
    drop(served);
    let served = Served::start(&folder.path().join("data"), &[]);
    served.client("register", "bob", "secret", &[]).fails(2, "registration is closed");
    served.log_in(&[]);
}

#[test]
fn names_and_passwords_as_people_type_them() {
    let (served, _folder) = Served::with_alice();
    served.client("register", "zo\u{eb}", "cr\u{e8}me br\u{fb}l\u{e9}e \n", &[]).json();
    for password in [
        "cre\u{300}me bru\u{302}le\u{301}e \r\n",
        "\u{feff}cr\u{e8}me br\u{fb}l\u{e9}e ",
        "cr\u{e8}me br\u{fb}l\u{e9}e \nsecond line",
    ] {
        assert_eq!(served.client("login", "zoe\u{308}", password, &[]).json()["user"], "zo\u{eb}");
    }
    for board in boards().iter().rev().take(1) {
        let decomposed = "cre\u{300}me bru\u{302}le\u{301}e \r\n";
        served.client("login", "zoe\u{308}", decomposed, &["--device", board.name]).json();
    }
    // Firmware that does not normalise is told so, and cannot make a second account of that look.
    assert_says(quick_register(&mut served.connect(), "zoe\u{308}").unwrap_err(), "normal form C");
    served.client("login", "zo\u{eb}", "cr\u{e8}me br\u{fb}l\u{e9}e", &[]).fails(1, "wrong");

    let (awkward, longest) = ("\"}'); DROP TABLE accounts; --", "x".repeat(255));
    for (user, password) in [(awkward, "x".to_owned()), (&longest, "y".repeat(1024))] {
        served.client("register", user, &password, &[]).json();
        served.client("login", user, &password, &[]).json();
        while served.event()["user"] != user {}
    }
    for password in [&b""[..], b"\n", &[b'y'; 1025], &[b'y'; 100_000]] {
        served.client("register", "bob", password, &[]).fails(2, "1 to 1024 bytes");
    }
    for password in [&b"caf\xe9"[..], b"p\0w\0"] {
        served.client("register", "bob", password, &[]).fails(2, "not UTF-8");
    }
    for user in ["", "a\nb", &"x".repeat(256)] {
        served.client("register", user, "secret", &[]).fails(2, "1 to 255 bytes");
    }
}

#[test]
fn an_account_opens_only_under_its_argon2id_preset() {
    let (served, _folder) = Served::quick(&[]);
    let with = |preset: &'static str| [&QUICK[..], &["--argon2", preset]].concat();
    served.client("register", "bob", "secret", &with("standard")).json();
    served.client("login", "bob", "secret", &with("standard")).json();
    served.client("login", "bob", "secret", &with("device")).fails(1, "wrong");
    let on_a_device = ["--argon2", "strong", "--device", "qemu-m33"];
    served.client("login", "bob", "secret", &on_a_device).fails(2, "only for the Argon2id preset");

    served.client("register", "carol", "secret", &with("small")).json();
    served.client("login", "carol", "secret", &with("device")).fails(1, "wrong");
    for board in boards().iter().take(1) {
        let options = [&with("small")[..], &["--device", board.name]].concat();
        served.client("login", "carol", "secret", &options).json();
    }
}
