//! Settings from a TOML file.

use std::fs;
use std::process::Command;

use velu_core::Refusal;

use crate::support::*;

const SETTINGS: &str = r#"# A comment
listen = "127.0.0.1:0"
data = "the data"
open-registration = true
realm = "-file"
suites = ["rfc9807", "compact"]
account_guesses = 1
ticket-lifetime = "12h"
trusted-proxy = []
"#;

#[test]
fn a_file_gives_what_flags_and_the_environment_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = &format!("{}/velud.toml", folder.path().display());
    let serve = |flags: &[&str]| {
        Served::spawn(Command::new(VELU).args(["serve", "--config", path]).args(flags))
    };
    // As Notepad saves it.
    fs::write(path, format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"))).unwrap();
    let served = serve(&[]);
    assert!(served.listening["realm"] == "-file" && folder.path().join("the data/seed").exists());
    quick_register(&mut served.connect(), "alice").unwrap();
    served.client("register", "bob", "secret", &[]).fails(2, "turned off");
    assert!(!served.opens("nobody"));
    served.event_of("login");
    assert_refused(quick_login(&mut served.connect(), "nobody", "guess"), Refusal::Throttled);

    let served = serve(&["--realm", "flag", "--suites", "default"]);
    assert_eq!(served.listening["realm"], "flag");
    assert_refused(quick_login(&mut served.connect(), "alice", "secret"), Refusal::SuiteOff);

    assert_eq!(velu(&["user", "list", "--config", path], "").text(), "alice");
    assert_eq!(velu(&["user", "unlock", "--config", path, "--", "-name"], "").text(), "Unlocked.");
    fs::write(path, format!("{SETTINGS}seed-file = 'missing'")).unwrap();
    let mut list = Command::new(VELU);
    Run::of(list.args(["user", "list", "--config", path]), "").fails(2, "missing is missing");
    Run::of(list.env("VELU_SEED_FILE", folder.path().join("the data/seed")), "").text();
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    for (line, phrase) in [
        ("max-conections = 5", "there is no setting \"max-conections\""),
        ("config = 'other.toml'", "there is no setting"),
        ("max-connections = 0", "max-connections: invalid value '0'"),
        ("max-connections = -1", "max-connections: invalid value '-1'"),
        ("max-connections = 1.5", "max-connections: write a string in quotes, or a whole number"),
        ("metrics = ['a', 'b']", "metrics: write a string"),
        ("oprfs = []", "oprfs: the list is empty"),
        ("oprfs = ['ot', 'fast']", "oprfs: invalid value 'fast' [possible values: ot,"),
        ("[limits]", "the file has no sections"),
        ("realm = 'again'", "this is not TOML: duplicate key"),
        ("database = \"postgres://velu:hunter2@db", "this is not TOML"),
    ] {
        fs::write(path, format!("{SETTINGS}{line}\n")).unwrap();
        for command in [&["serve"][..], &["user", "list"]] {
            let run = velu(&[command, &["--config", path]].concat(), "");
            run.fails(2, &format!("{path}, line 10: {phrase}"));
            assert!(!run.stderr.contains("hunter2"));
        }
    }
    fs::write(path, "open-registration = 'yes'").unwrap();
    velu(&["serve", "--config", path], "").fails(2, "write true or false");
    let missing = velu(&["user", "list", "--json", "--config", "missing.toml"], "");
    assert!(missing.status == 2 && missing.stdout.contains(r#""error":"cannot read missing.toml"#));
}
