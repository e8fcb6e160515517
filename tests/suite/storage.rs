//! The data folder: its seeds, crashes, full disks, and backups.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use velu::link::Connection;
use velu::store::Store;
use velu_core::opaque::Suite;
use velu_core::opaque::rfc9807::{ClientLogin, Group};
use velu_core::wire::Kind;

use crate::support::*;

#[test]
fn the_server_refuses_a_folder_that_would_lock_users_out() {
    let (served, folder) = Served::with_alice();
    drop(served);
    let data = folder.path().join("data");
    let (seed, database) = (data.join("seed"), data.join("accounts.sqlite"));
    for (path, mode) in [(&data, 0o700), (&seed, 0o600), (&database, 0o600)] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, mode);
    }
    let (good_seed, good_database) =
        (fs::read_to_string(&seed).unwrap(), fs::read(&database).unwrap());
    let refuses = |phrase: &str| {
        let before = fs::read(&database).unwrap();
        refuses_to_serve(&data, &[], phrase);
        assert_eq!(fs::read(&database).unwrap(), before);
    };

    fs::remove_file(&seed).unwrap();
    refuses("seed is missing");
    assert!(!seed.exists());
    for (text, phrase) in [
        (format!("velu-seed-1 {}", "00".repeat(32)), "does not hold the accounts' seed"),
        (good_seed[..40].to_owned(), "damaged"),
    ] {
        fs::write(&seed, text).unwrap();
        refuses(phrase);
    }
    fs::write(&seed, format!("\u{feff}{}", good_seed.replace('\n', "\r\n"))).unwrap();

    // The header holds the schema's version at byte 63, and the application's id before byte 72.
    for (offset, phrase) in
        [(63, "later version"), (71, "not a Velu database"), (0, "not a database")]
    {
        let mut changed = good_database.clone();
        changed[offset] += 1;
        fs::write(&database, changed).unwrap();
        refuses(phrase);
    }
    fs::write(&database, "").unwrap();
    refuses_to_serve(&data, &[], "has lost its contents");
    fs::write(&database, good_database).unwrap();
    Served::start(&data, &[]).log_in(&[]);
}

#[test]
fn a_seed_can_be_supplied_and_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (data, file) = (folder.path().join("data"), folder.path().join("elsewhere"));
    let options = ["--seed-file", file.to_str().unwrap(), "--open-registration"];
    refuses_to_serve(&data, &options, "`seed new` makes one");
    velu(&["seed", "new", options[1]], "").text();
    let seed = fs::read_to_string(&file).unwrap();
    velu(&["seed", "new", options[1]], "").fails(2, "exists");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    // A command that forgets the option must not give a running server another seed.
    let served = Served::start(&data, &options);
    admin(&data, &["user", "invite", "bob"]).fails(2, "seed is missing");
    quick_register(&mut served.connect(), "alice").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    admin(&data, &["seed", "rotate", "--stage", options[0], options[1]]).text();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    refuses_to_serve(&data, &[], "seed is missing");
    fs::write(&file, seed.replace("velu-seed-1 ", "\n ").to_uppercase()).unwrap();
    assert!(Served::start(&data, &options).opens("alice") && !data.join("seed").exists());
}

#[test]
fn servers_that_start_at_once_make_one_seed() {
    let folder = tempfile::tempdir().unwrap();
    let open = || *Store::open(folder.path()).unwrap().setup().unwrap().seeds().next().unwrap();
    let seeds = thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(open)).map(|opening| opening.join().unwrap())
    });
    assert_eq!(seeds, [open(); 6]);
}

/// The OPRF's answer to one fixed request under this name.
fn oprf_answer(served: &Served, user: &str) -> Vec<u8> {
    use velu::link::Transport;
    let login = ClientLogin::new(Group::Ristretto255, b"probe", &mut seeded(1)).unwrap();
    let (head, mut server) =
        ([Kind::Login as u8, Suite::Rfc9807 as u8, user.len() as u8], served.connect());
    server.send(&[&head, user.as_bytes(), login.ke1()].concat()).unwrap();
    server.receive().unwrap()[..33].to_vec()
}

#[test]
fn rotation_keeps_old_accounts_and_the_answers_for_unknown_names() {
    let (served, folder) = Served::quick(&[]);
    let (data, seed) = (folder.path(), folder.path().join("seed"));
    served.client("register", "old", "secret", &[]).json();
    let (answers, first_only) =
        (["nobody", "alice"].map(|user| oprf_answer(&served, user)), fs::read(&seed).unwrap());
    let seeds_in_use = || {
        let list = admin(data, &["user", "list", "--json"]).json();
        let seeds: Vec<_> =
            list["users"].as_array().unwrap().iter().map(|user| user["seed"].clone()).collect();
        seeds
            .iter()
            .map(|seed| seeds.iter().position(|first| first == seed).unwrap())
            .collect::<Vec<_>>()
    };

    admin(data, &["seed", "rotate", "--stage"]).text();
    quick_register(&mut served.connect(), "bob").unwrap();
    admin(data, &["seed", "rotate"]).text();
    quick_register(&mut served.connect(), "carol").unwrap();
    assert_eq!(
        (seeds_in_use(), fs::read_to_string(&seed).unwrap().lines().count()),
        (vec![0, 0, 2, 0], 2)
    );

    for served in [served, Served::start(data, &[])] {
        assert_eq!(["nobody", "alice"].map(|user| oprf_answer(&served, user)), answers);
        assert!(["alice", "bob", "carol"].iter().all(|user| served.opens(user)));
    }
    let served = Served::start(data, &[]);
    served.client("passwd", "old", "secret\nsecret\n", &[]).json();
    served.client("login", "old", "secret", &[]).json();
    assert_eq!(seeds_in_use(), [0, 0, 2, 2]);

    fs::write(&seed, first_only).unwrap();
    refuses_to_serve(data, &[], "does not hold the accounts' seed");
}

/// Registers names until the server fails, and returns those that it acknowledged.
fn register_until_failure(address: &str, prefix: &str) -> (Vec<String>, velu::Error) {
    let mut acknowledged = Vec::new();
    loop {
        let user = format!("{prefix}-{}", acknowledged.len());
        match Connection::open(address).and_then(|mut server| quick_register(&mut server, &user)) {
            Ok(_) => acknowledged.push(user),
            Err(error) => return (acknowledged, error),
        }
    }
}

#[test]
fn an_acknowledged_registration_survives_kill_9() {
    let (folder, cx) = (tempfile::tempdir().unwrap(), &mut seeded(1));
    let (mut acknowledged, options) =
        (Vec::new(), ["--open-registration", "--address-guesses", "100000"]);
    for round in 0..8 {
        let served = Served::start(folder.path(), &options);
        let clients = ["a", "b", "c"].map(|client| {
            let address = served.address.clone();
            thread::spawn(move || register_until_failure(&address, &format!("{client}{round}")).0)
        });
        served.event();
        thread::sleep(Duration::from_micros(below(60_000, cx) as u64));
        drop(served);
        acknowledged.extend(clients.into_iter().flat_map(|client| client.join().unwrap()));
    }
    let (served, listed) =
        (Served::start(folder.path(), &[]), admin(folder.path(), &["user", "list"]));
    assert!(
        acknowledged.len() >= 8
            && acknowledged.iter().all(|user| listed.text().lines().any(|line| line == user))
    );
    // Those that were stored but not acknowledged are whole too.
    assert!(listed.text().lines().all(|user| served.opens(user)));
}

#[test]
fn a_full_disk_loses_nothing_and_still_limits_guesses() {
    let (served, folder) = Served::quick(&[]);
    drop(served);
    // No file may grow past 40 KiB, the database's journals included.
    let mut limited = Command::new("bash");
    limited.args(["-c", r#"ulimit -f 40 && exec "$0" "$@""#, VELU]);
    let served = Served::start_by(
        limited,
        folder.path(),
        &["--open-registration", "--account-guesses", "3"],
    );
    let (acknowledged, error) = register_until_failure(&served.address, &"x".repeat(200));
    assert_says(error, "could not serve the request");
    let failure =
        std::iter::repeat_with(|| served.event()).find(|event| event["ok"] == false).unwrap();
    assert_says(&failure["error"], "accounts.sqlite");
    assert!(!acknowledged.is_empty() && acknowledged.iter().all(|user| served.opens(user)));
    assert!((0..5).all(|_| served.opens("alice")));
    let throttled =
        |_| !quick_login(&mut served.connect(), "alice", "wrong").unwrap_err().is_denied();
    assert!((0..7).any(throttled));

    drop(served);
    let mut full = Command::new("bash");
    full.args(["-c", r#"ulimit -f 0 && exec "$0" "$@" 2>/dev/null"#, VELU]);
    let served = Served::start_by(full, folder.path(), &["--account-guesses", "1"]);
    assert!((0..3).all(|_| served.opens(&acknowledged[0])));

    drop(served);
    let served = Served::start(folder.path(), &["--open-registration"]);
    assert!(acknowledged.iter().all(|user| served.opens(user)));
    quick_register(&mut served.connect(), failure["user"].as_str().unwrap()).unwrap();
}

#[test]
fn a_backup_of_a_running_server_restores_and_overwrites_nothing() {
    let ((served, original), folder) = (Served::quick(&[]), tempfile::tempdir().unwrap());
    let [backup, restored, other] =
        ["backup", "restored", "other"].map(|name| folder.path().join(name));
    let (data, backup_name) = (original.path(), backup.to_str().unwrap());
    admin(data, &["seed", "rotate"]).text();
    quick_register(&mut served.connect(), "bob").unwrap();
    let invitation = admin(data, &["user", "invite", "carol"]);

    admin(&restored, &["restore", backup_name]).fails(2, "there is no backup");
    admin(&other, &["backup", backup_name]).fails(2, "there is no store");
    assert_says(admin(data, &["backup", backup_name]).text(), ": 2.");
    admin(data, &["backup", backup_name]).fails(2, "has accounts already");
    admin(data, &["restore", backup_name]).fails(2, "has accounts already");
    drop(Served::start(&other, &[]));
    admin(&other, &["restore", backup_name]).fails(2, "holds another seed");

    // What Ctrl-C leaves of a backup: its seed, and tables with nothing in them.
    let unfinished = folder.path().join("unfinished");
    admin(data, &["backup", unfinished.to_str().unwrap()]).text();
    let tables = velu_sql::Database::sqlite(&unfinished.join("accounts.sqlite"), true).unwrap();
    ["velu_seeds", "velu_accounts"]
        .iter()
        .for_each(|table| drop(tables.query(&format!("DELETE FROM {table}"), &[])));
    admin(&restored, &["restore", unfinished.to_str().unwrap()]).fails(2, "never finished");

    drop((served, original));
    admin(&restored, &["restore", backup_name]).text();
    assert_eq!(fs::read_dir(&backup).unwrap().count(), 2, "restoring only reads");
    let served = Served::start(&restored, &[]);
    assert!(served.opens("alice") && served.opens("bob"));
    served
        .client(
            "register",
            "carol",
            "secret",
            &[&QUICK[..], &["--invitation", invitation.text()]].concat(),
        )
        .json();
}
