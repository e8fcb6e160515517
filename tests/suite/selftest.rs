//! `velu selftest`.

use serde_json::Value;

use crate::support::{Bridge, Flaw, Run, assert_says, boards, velu};

fn selftest(device: &str, options: &[&str]) -> Run {
    let quick = ["selftest", "--device", device, "--suite", "compact", "--timing", "key"];
    velu(&[&quick, options].concat(), "")
}

fn names<'a>(report: &'a Value, outcome: &str) -> Vec<&'a str> {
    let steps = report["steps"].as_array().unwrap().iter();
    steps.filter(|step| step["outcome"] == outcome).map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn an_emulated_board_passes_and_is_said_to_have_no_model() {
    let Some(board) = boards().first() else { return };
    let run = selftest(board.name, &[]);
    let words = run.text().split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "board qemu-m33",
        "not cycles model none for this board",
        "passed action of an element as highctidh gives",
        "passed login in compact",
        "skipped login in isogeny it was not asked for",
        "passed timing of key",
        "10 passed, 0 failed, 8 skipped.",
    ] {
        assert_says(&words, phrase);
    }
    assert_says(run.stderr, "selftest: login in compact");
}

#[test]
fn a_wrong_answer_fails_it_and_the_other_steps_still_run() {
    let Some(board) = boards().first() else { return };
    let bridge = Bridge::plug_in(board, Flaw::WrongAnswer);
    let run = selftest(&bridge.port, &["--json"]);
    run.fails(2, "these failed: X25519");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&report["format"], &report["ok"]), (&1.into(), &false.into()));
    assert_eq!((names(&report, "failed"), names(&report, "passed").len()), (vec!["X25519"], 9));
    assert_says(&report["steps"][1]["detail"], "and RFC 7748 gives");
}

#[test]
fn without_a_board_there_is_still_a_report_and_it_has_no_path() {
    let folder = tempfile::tempdir().unwrap();
    let run = selftest(folder.path().join("ada lovelace").to_str().unwrap(), &["--json"]);
    run.fails(2, "ada lovelace");
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((names(&report, "failed"), names(&report, "passed")), (vec!["connection"], vec![]));
    let folder = folder.path().to_str().unwrap();
    assert!(!run.stdout.contains("lovelace") && !run.stdout.contains(folder), "{run:?}");
}
