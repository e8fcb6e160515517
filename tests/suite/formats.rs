//! What users have stored must open in every later version. Never regenerate these fixtures.

use std::fs;

use crate::support::{Served, expect_results, repository};

fn copy_of(fixture: &str) -> tempfile::TempDir {
    let (from, folder) =
        (repository().join("tests/fixtures").join(fixture), tempfile::tempdir().unwrap());
    for name in ["seed", "accounts.sqlite"] {
        fs::copy(from.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

#[test]
fn a_data_folder_of_format_1_opens() {
    let folder = copy_of("data-1");
    let served = Served::start(folder.path(), &[]);
    let ticket = &format!("{}/ticket", folder.path().display());
    served.log_in(&["--save-ticket", ticket]);
    served.resume(ticket, &[]).json();
    // These were made after a rotation.
    for suite in ["default", "rfc9807", "rfc9807-curve25519"] {
        served.client("login", suite, "secret", &["--suite", suite, "--argon2", "standard"]).json();
    }
    served.client("login", "isogeny", "secret", &["--suite", "isogeny"]).json();
    let invitation =
        fs::read_to_string(repository().join("tests/fixtures/data-1/invitation-of-bob")).unwrap();
    served.client("register", "bob", "secret", &["--invitation", &invitation]).json();
}

/// The accounts are named after their suites, in the realm `example`. One was made after a rotation.
#[test]
fn sealed_records_of_format_1_open() {
    let folder = copy_of("data-sealed-1");
    let served = Served::start(folder.path(), &["--realm", "example"]);
    for suite in ["hybrid", "compact"] {
        served.client("login", suite, "secret", &["--suite", suite, "--realm", "example"]).json();
    }
}

/// Alice's ticket is from before a rotation, and bob's invitation from after it. Both last until 2126.
#[test]
fn a_ticket_and_an_enrolment_s_code_of_format_1_open() {
    let (folder, fixture) = (copy_of("data-2"), repository().join("tests/fixtures/data-2"));
    let served = Served::start(folder.path(), &["--realm", "example"]);
    let ticket = fixture.join("ticket-of-alice");
    assert_eq!(served.resume(ticket.to_str().unwrap(), &[]).json()["user"], "alice");
    let code = fs::read_to_string(fixture.join("invitation-of-bob")).unwrap();
    served
        .client("register", "bob", "secret", &["--invitation", &code, "--realm", "example"])
        .json();
}

/// Both have failed twice, and bob has been unlocked since.
#[test]
fn runs_of_failures_of_format_1_are_read() {
    let folder = copy_of("data-3");
    let served = Served::start(folder.path(), &["--max-failures", "2"]);
    served.client("login", "alice", "secret", &["--suite", "compact"]).fails(2, "is locked");
    served.client("login", "bob", "secret", &["--suite", "compact"]).json();
}

#[test]
fn seeds_give_the_keys_that_they_always_gave() {
    let lines =
        fs::read_to_string(repository().join("tests/fixtures/derivations-1.jsonl")).unwrap();
    let case = |line: &str| {
        let query: serde_json::Value = serde_json::from_str(line).unwrap();
        (query.clone(), query["result"].clone())
    };
    expect_results(&[], lines.lines().map(case));
}
