//! Tickets as devices and operators use them, and how they end.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use std::{fs, thread};

use velu_core::opaque::Ticket;
use velu_core::{Refusal, TicketFault};

use crate::support::*;

#[test]
fn a_ticket_resumes_from_a_host_and_from_every_board() {
    let (served, folder) = Served::enrolled(&[]);
    let file = &format!("{}/ticket", folder.path().display());
    let devices = boards().iter().map(|board| vec!["--device", board.name]);
    for device in [vec![]].into_iter().chain(devices) {
        let login = served.log_in(&[&COMPACT[..], &["--save-ticket", file], &device].concat());
        let (saved, mode) =
            (fs::read(file).unwrap(), fs::metadata(file).unwrap().permissions().mode());
        assert_eq!((saved.len(), mode & 0o777), (Ticket::BYTES, 0o600));

        let mut sessions = vec![login["session"].clone()];
        for device in [&[][..], &device] {
            let (report, event) = (served.resume(file, device).json(), served.event());
            assert_eq!(
                [&event["event"], &event["user"], &report["user"]],
                ["resume", "alice", "alice"]
            );
            assert_eq!(
                (&event["session"], &event["ticket"]),
                (&report["session"], &hex::encode(&saved[4..20]).into())
            );
            assert!(!sessions.contains(&report["session"]));
            sessions.push(report["session"].clone());
        }
        let fields = |report: serde_json::Value| {
            report.as_object().unwrap().keys().cloned().collect::<Vec<_>>()
        };
        assert_eq!(fields(served.resume(file, &device).json()), fields(login));
        assert_eq!(fs::read(file).unwrap(), saved);
    }
}

#[test]
fn every_suite_and_the_longest_name_get_tickets() {
    let (served, folder) = Served::quick(&[]);
    let file = &format!("{}/ticket", folder.path().display());
    for (suite, user) in
        [("rfc9807", "\u{20ac}".repeat(85)), ("default", "bob".into()), ("hybrid", "carol".into())]
    {
        served.client("register", &user, "secret", &["--suite", suite]).json();
        served.client("login", &user, "secret", &["--suite", suite, "--save-ticket", file]).json();
        let report = served.resume(file, &[]).json();
        assert_eq!([&report["user"], &report["suite"]], [&user, suite]);
    }
}

#[test]
fn a_ticket_outlives_a_crash_and_a_rotation_at_any_server_but_is_in_no_backup() {
    let (first, folder) = Served::enrolled(&[]);
    let (data, ticket) = (folder.path(), first.ticket());
    let second = Served::start(data, &[]);
    drop(first);
    admin(data, &["seed", "rotate"]).text();
    let later = second.ticket();
    assert!(second.resumes(&ticket) && second.resumes(&later));
    let restarted = Served::start(data, &[]);
    assert!(restarted.resumes(&ticket) && restarted.resumes(&later));

    assert!(!Served::start(data, &["--realm", "other"]).resumes(&ticket));
    assert_refused(
        resume(&mut Served::start(data, &["--suites", "hybrid"]).connect(), &ticket),
        Refusal::SuiteOff,
    );
    let off = Served::start(data, &["--ticket-lifetime", "0s"]);
    assert!(!off.resumes(&ticket));
    assert_refused(
        get_ticket(&mut off.connect(), &compact("alice", "secret")),
        Refusal::TicketsOff,
    );
    assert_eq!(off.event_of("ticket")["user"], "alice");

    let (backup, code) = (data.join("backup"), invite(data, "bob", &[]));
    admin(data, &["backup", backup.to_str().unwrap()]).text();
    let restored = Served::start(&backup, &[]);
    assert!(!restored.resumes(&ticket) && restored.resumes(&restored.ticket()));
    enrol(&mut restored.connect(), "bob", "secret", &code).unwrap();
}

#[test]
fn an_operator_lists_and_revokes_tickets_and_the_oldest_makes_room() {
    let (served, folder) = Served::enrolled(&["--max-tickets", "3"]);
    let user = |arguments: &[&str]| admin(folder.path(), &[&["user"], arguments].concat());
    enrol(&mut served.connect(), "bob", "secret", &invite(folder.path(), "bob", &[])).unwrap();
    let bob = get_ticket(&mut served.connect(), &compact("bob", "secret")).unwrap();
    let tickets = [(); 4].map(|()| served.ticket());
    let (alive, id) =
        (|| tickets.each_ref().map(|it| served.resumes(it)), |it: &Ticket| hex::encode(it.id()));
    assert_eq!(alive(), [false, true, true, true]);

    let listed = user(&["tickets", "--json"]).json();
    let ids: Vec<_> =
        listed["tickets"].as_array().unwrap().iter().map(|entry| entry["id"].clone()).collect();
    assert_eq!(ids, [&tickets[1], &tickets[2], &tickets[3], &bob].map(id));
    let line = user(&["tickets", "bob"]).text().to_owned();
    assert!(line.starts_with(&id(&bob)) && line.ends_with("Z  bob") && line.lines().count() == 1);
    assert!(bob.lifetime().as_secs().abs_diff(30 * 86_400) < 600);

    user(&["revoke", "alice", "--ticket", &id(&bob)]).fails(2, "no such ticket");
    user(&["revoke", "alcie"]).fails(2, "has no account");
    user(&["revoke", "alice", "--ticket", &id(&tickets[2])]).text();
    assert_eq!(alive(), [false, true, false, true]);
    assert_eq!(user(&["revoke", "alice", "--json"]).json()["revoked"], 2);
    assert!(alive() == [false; 4] && served.resumes(&bob));

    // The same name and password again make another account.
    user(&["remove", "bob"]).text();
    enrol(&mut served.connect(), "bob", "secret", &invite(folder.path(), "bob", &[])).unwrap();
    assert!(!served.resumes(&bob));
    assert_eq!(user(&["tickets"]).text(), "");
}

#[test]
fn a_ticket_ends_with_its_lifetime_and_with_its_password() {
    let (served, folder) = Served::enrolled(&[]);
    let file = &format!("{}/ticket", folder.path().display());
    let brief = Served::start(folder.path(), &["--ticket-lifetime", "2s"]).ticket();
    served.log_in(&[&COMPACT[..], &["--save-ticket", file]].concat());
    thread::sleep(Duration::from_secs(2));
    assert!(!served.resumes(&brief));
    served.resume(file, &[]).json();
    assert_eq!(admin(folder.path(), &["user", "tickets"]).text().lines().count(), 1);

    // With the same password, a login could not show that the change was made.
    served
        .client("passwd", "alice", "secret\nsecret", &[&COMPACT[..], &["--settle"]].concat())
        .json();
    served.resume(file, &[]).fails(1, "log in again");
    for board in boards().iter().take(1) {
        served.resume(file, &["--device", board.name]).fails(1, "log in again");
    }
    assert_eq!(admin(folder.path(), &["user", "tickets"]).text(), "");
    refuses_to_serve(folder.path(), &["--ticket-lifetime", "101years"], "at most 100 years");
}

#[test]
fn a_damaged_ticket_is_refused_and_no_other_file_is_replaced() {
    let (served, folder) = Served::enrolled(&[]);
    let (bytes, file) =
        (*served.ticket().to_bytes().expose(), &format!("{}/ticket", folder.path().display()));
    for i in 0..bytes.len() {
        let mut changed = bytes;
        changed[i] ^= 1 << (i % 8);
        assert!(Ticket::from_bytes(&changed).is_err() && Ticket::from_bytes(&bytes[..i]).is_err());
    }
    assert_eq!(Ticket::from_bytes(&[0xff; Ticket::BYTES]).err(), Some(TicketFault::Absent));
    for (contents, phrase) in [
        (&b"Vt\x02"[..], "later version"),
        (&bytes[..100], "damaged"),
        (&bytes.repeat(1000), "damaged"),
        (b"my notes", "not a ticket"),
    ] {
        fs::write(file, contents).unwrap();
        served.resume(file, &[]).fails(2, phrase);
    }
    served.resume("/dev/zero", &[]).fails(2, "not a ticket");
    let save = |file| {
        served.client(
            "login",
            "alice",
            "secret",
            &[&COMPACT[..], &["--save-ticket", file]].concat(),
        )
    };
    for notes in ["my notes", "Vtable notes"] {
        fs::write(file, notes).unwrap();
        save(file).fails(2, "left as it is");
        assert_eq!(fs::read_to_string(file).unwrap(), notes);
    }
    save("/nonexistent/ticket").fails(2, "cannot write");

    // A login that fails keeps the old ticket.
    fs::write(file, bytes).unwrap();
    served
        .client("login", "alice", "wrong", &[&COMPACT[..], &["--save-ticket", file]].concat())
        .fails(1, "wrong");
    served.resume(file, &[]).json();
}

#[test]
fn resuming_is_no_guess() {
    let (served, _folder) = Served::enrolled(&["--account-guesses", "1", "--address-guesses", "1"]);
    let ticket = served.ticket();
    served.client("login", "alice", "wrong", &COMPACT).fails(1, "wrong");
    served.client("login", "alice", "secret", &COMPACT).fails(2, "too many");
    assert!((0..50).all(|_| served.resumes(&ticket)));
}
