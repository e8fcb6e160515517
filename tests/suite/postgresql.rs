//! Servers that share a real PostgreSQL.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

fn copy_seed(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    fs::copy(from.join("seed"), to.join("seed")).unwrap();
}

#[test]
fn servers_share_accounts_guesses_and_seeds() {
    let Some(cluster) = Cluster::start() else { return };
    let (url, folder) = (cluster.url(), tempfile::tempdir().unwrap());
    let [a, b, backup] = ["a", "b", "backup"].map(|name| folder.path().join(name));
    let options = ["--database", &url, "--open-registration", "--account-guesses", "4"];
    let operate = |arguments: &[&str]| admin(&a, &[arguments, &options[..2]].concat());

    // A second server must not make a seed of its own, even while there is no account.
    let first = Served::start(&a, &options);
    refuses_to_serve(&b, &options, "seed is missing");
    copy_seed(&a, &b);
    let mut trusting = Command::new(VELU);
    trusting.env("SSL_CERT_FILE", &cluster.certificate);
    let over_tls = format!("{url}?sslmode=require");
    refuses_to_serve(&b, &["--database", &over_tls], "TLS handshake");
    let second =
        Served::start_by(trusting, &b, &[&["--database", &over_tls], &options[2..]].concat());

    first.client("register", "alice", "secret", &[]).json();
    second.log_in(&[]);
    assert!(!a.join("accounts.sqlite").exists());
    let awkward = "'); DROP TABLE velu_accounts; -- $1 \u{1f511}";
    let addresses = [&first.address, &second.address].repeat(3);
    let racers = std::thread::scope(|scope| {
        let race = |address| {
            move || {
                quick_register(&mut velu::link::Connection::open(address).unwrap(), awkward).is_ok()
            }
        };
        let racers: Vec<_> = addresses.iter().map(|address| scope.spawn(race(address))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).filter(|&won| won).count()
    });
    // Each loser that was answered has made a guess.
    operate(&["user", "unlock", awkward]).text();
    assert!(racers == 1 && first.opens(awkward));

    let invitation = operate(&["user", "invite", "bob"]);
    second
        .client(
            "register",
            "bob",
            "old",
            &[&QUICK[..], &["--invitation", invitation.text()]].concat(),
        )
        .json();
    first.client("passwd", "bob", "old\nsecret", &QUICK).json();
    for server in [&first, &second, &first] {
        assert!(quick_login(&mut server.connect(), "bob", "old").unwrap_err().is_denied());
    }
    assert_says(quick_login(&mut second.connect(), "bob", "secret").unwrap_err(), "too many");
    operate(&["user", "unlock", "bob"]).text();
    assert!(second.opens("bob"));

    // A server that lacks the new seed fails for every name alike, and recovers once it has it.
    operate(&["seed", "rotate"]).text();
    quick_register(&mut first.connect(), "carol").unwrap();
    for user in ["carol", "nobody"] {
        assert_says(
            quick_login(&mut second.connect(), user, "secret").unwrap_err(),
            "could not serve",
        );
    }
    copy_seed(&a, &b);
    assert!(second.opens("carol"));

    cluster.control("stop").text();
    assert_says(
        quick_login(&mut first.connect(), "carol", "secret").unwrap_err(),
        "could not serve",
    );
    let down = operate(&["user", "list"]);
    down.fails(2, "cannot use the PostgreSQL database");
    assert!(!down.stderr.contains("hunter2"));
    cluster.control("start").text();
    assert!(first.opens("carol") && second.opens("carol"));
    drop((first, second));

    // Through SQLite and back.
    let names = operate(&["user", "list"]);
    operate(&["backup", backup.to_str().unwrap()]).text();
    cluster.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    operate(&["restore", backup.to_str().unwrap()]).text();
    assert_eq!(operate(&["user", "list"]).text(), names.text());
    assert!(Served::start(&b, &options).opens("carol"));
    operate(&["user", "remove", "carol"]).text();

    cluster.sql("UPDATE velu_schema SET version = 4 WHERE part = 'accounts'");
    refuses_to_serve(&a, &options, "later version");
    assert_eq!(
        cluster.sql("SELECT max(version), (SELECT count(*) FROM velu_accounts) FROM velu_schema"),
        "4|3"
    );

    // A migration that fails half way leaves nothing.
    cluster.sql("DROP TABLE velu_schema, velu_seeds, velu_accounts");
    refuses_to_serve(&a, &options, "left untouched");
    assert_eq!(
        cluster
            .sql("SELECT count(*) FROM pg_tables WHERE tablename IN ('velu_schema', 'velu_seeds')"),
        "0"
    );
}

#[test]
fn the_released_schema_migrates_and_servers_share_tickets_and_enrolments() {
    let Some(cluster) = Cluster::start() else { return };
    let (url, folder) = (cluster.url(), tempfile::tempdir().unwrap());
    let (data, options) = (folder.path(), ["--database", &url]);
    let operate = |arguments: &[&str]| admin(data, &[arguments, &options].concat());
    let fixtures = repository().join("tests/fixtures");
    copy_seed(&fixtures.join("data-1"), data);
    cluster.sql(&fs::read_to_string(fixtures.join("postgresql-1.sql")).unwrap());

    let [first, second] = [(); 2].map(|()| Served::start(data, &options));
    assert_eq!(cluster.sql("SELECT version FROM velu_schema WHERE part = 'accounts'"), "3");
    let file = &format!("{}/ticket", data.display());
    first.log_in(&["--save-ticket", file]);
    let invitation = fs::read_to_string(fixtures.join("data-1/invitation-of-bob")).unwrap();
    second
        .client("register", "bob", "secret", &[&QUICK[..], &["--invitation", &invitation]].concat())
        .json();

    let list = data.join("names");
    let invite_all = |names: String| {
        fs::write(&list, names).unwrap();
        operate(&[
            "user",
            "invite",
            "--from",
            list.to_str().unwrap(),
            "--suite",
            "compact",
            "--json",
        ])
    };
    let invited = invite_all((0..10_000).map(|number| format!("n{number}\n")).collect()).json();
    invite_all("n0\nalice".into()).fails(2, "is taken");
    for number in 0..3 {
        let code = invited["invitations"][number]["invitation"].as_str().unwrap();
        crate::enrolment::race([&first, &second], &format!("n{number}"), code);
    }

    let tickets =
        [(); 17].map(|()| get_ticket(&mut first.connect(), &quick("bob", "secret")).unwrap());
    cluster.control("restart").text();
    let second = Served::start(data, &options);
    assert_eq!(second.resume(file, &[]).json()["user"], "alice");
    assert!(!second.resumes(&tickets[0]) && second.resumes(&tickets[1]));
    assert_eq!(operate(&["user", "tickets"]).text().lines().count(), 1 + 3 + 16);
    operate(&["user", "revoke", "bob", "--ticket", &hex::encode(tickets[1].id())]).text();
    assert!(!second.resumes(&tickets[1]) && second.resumes(&tickets[2]));
    second.client("passwd", "bob", "secret\nnew", &QUICK).json();
    assert!(!second.resumes(&tickets[2]));
    assert_eq!(operate(&["user", "tickets", "bob"]).text(), "");
}
