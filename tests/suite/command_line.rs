//! `velu demo`, `velu eval`'s input, and what the commands say when something is missing.

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::TcpListener;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Run, VELU, assert_says, boards, velu};

#[test]
fn the_demo_logs_in_from_the_cortex_m33() {
    if !boards().is_empty() {
        let report = velu(&["demo", "--json"], "").json();
        assert!(
            report["device"] == "qemu-m33"
                && report["oprf"] == "ot"
                && report["instructions"].is_u64()
        );
        assert_eq!(report["session"], report["server_session"]);
    }
}

#[test]
fn without_an_image_or_qemu_the_demo_says_so_and_a_named_device_is_an_error() {
    let empty = tempfile::tempdir().unwrap();
    let cases =
        [("VELU_FIRMWARE", "scripts/firmware"), ("PATH", "apt-get install qemu-system-arm")];
    for (variable, advice) in cases.into_iter().take(1 + boards().len()) {
        let run = |arguments: &[&str]| {
            Run::of(Command::new(VELU).args(arguments).env(variable, empty.path()), "")
        };
        let demo = run(&["demo", "--json"]);
        assert!(demo.json()["device"].is_null() && demo.json().get("instructions").is_none());
        assert_says(&demo.stderr, "in this process");
        assert_says(&demo.stderr, advice);
        run(&["demo", "--device", "qemu-m33"]).fails(2, advice);
        run(&["demo", "--device", "qemu-rv32"]).fails(2, &advice.replace("-arm", "-misc"));
    }
}

#[test]
fn missing_servers_and_ports_get_advice() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let login = |options: &[&str]| {
        velu(&[&["login", "alice", "--password-stdin", "--server"], options].concat(), "secret")
    };

    let data = tempfile::tempdir().unwrap();
    velu(&["serve", "--listen", &address, "--data", data.path().to_str().unwrap()], "")
        .fails(2, "cannot listen");
    let dying = thread::spawn(move || drop(listener.accept()));
    login(&[&address]).fails(2, "the server closed the link");
    dying.join().unwrap();

    // Nothing can listen on port 0.
    login(&["127.0.0.1:0"]).fails(2, "`listening` line");
    login(&["127.0.0.1"]).fails(2, "HOST:PORT");
    login(&["127.0.0.1:0", "--device", data.path().join("ttyACM0").to_str().unwrap()])
        .fails(2, "or name an emulated board");
    login(&["127.0.0.1:0", "--suite", "sidh"]).fails(2, "default, isogeny, rfc9807");
    login(&["127.0.0.1:0", "--oprf", "opus-3"]).fails(2, "opus-4");
}

#[test]
fn eval_answers_each_bad_line_and_goes_on() {
    let (curve, seed) = ("00".repeat(64), "00".repeat(32));
    let cases = [
        ("not json".to_owned(), "not a JSON object"),
        ("[1]".into(), "not a JSON object"),
        ("{}".into(), "`op` is missing"),
        (r#"{"op":"dance"}"#.into(), "no `op`"),
        (r#"{"op":"csidh-validate","curve":"00"}"#.into(), "64 bytes in hex"),
        (r#"{"op":"csidh-key","seed":7}"#.into(), "wrong type"),
        (format!(r#"{{"op":"csidh-act","curve":"{curve}"}}"#), "either"),
        (format!(r#"{{"op":"csidh-act","curve":"{curve}","exponents":[1]}}"#), "74 integers"),
        (format!(r#"{{"op":"csidh-act","curve":"{curve}","exponents":[2147483648]}}"#), "range"),
        (format!(r#"{{"op":"csidh-act","curve":"{curve}","element":"1_0"}}"#), "decimal"),
        (format!(r#"{{"op":"prf-key","seed":"{seed}","n":516}}"#), "from 4 to 512"),
        (format!(r#"{{"op":"prf","seed":"{seed}","bits":"0120","via":"plain"}}"#), "0 or 1"),
        (format!(r#"{{"op":"prf","seed":"{seed}","bits":"010","via":"plain"}}"#), "multiple of 4"),
        (format!(r#"{{"op":"prf","seed":"{seed}","bits":"0100","via":"opus-3"}}"#), "no `via`"),
        ("x".repeat(200_000), "longer than"),
    ];
    let lines: String = cases.iter().map(|(line, _)| format!("{line}\r\n\n")).collect();
    let run = velu(
        &["eval"],
        [
            lines.as_bytes(),
            b"\xff\n",
            format!(r#"{{"op":"csidh-validate","curve":"{curve}"}}"#).as_bytes(),
        ]
        .concat(),
    );
    let answers: Vec<Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((run.status, answers.len()), (0, cases.len() + 2));
    cases
        .iter()
        .zip(&answers)
        .for_each(|((_, phrase), answer)| assert_says(&answer["error"], phrase));
    assert_eq!(answers[cases.len() + 1]["result"], true);
}

/// What follows a process's name in its status: its state, and then its parent.
fn status(process: &str) -> Option<String> {
    Some(fs::read_to_string(format!("/proc/{process}/stat")).ok()?.rsplit_once(") ")?.1.to_owned())
}

/// `velu eval` once it has answered a line, the rest of its answers, and its QEMU.
fn eval_in_qemu(board: &str) -> (Child, Lines<BufReader<ChildStdout>>, Pid) {
    let mut command = Command::new(VELU);
    command.args(["eval", "--device", board]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut velu = command.spawn().unwrap();
    writeln!(velu.stdin.as_ref().unwrap(), "{{}}").unwrap();
    let mut answers = BufReader::new(velu.stdout.take().unwrap()).lines();
    answers.next().unwrap().unwrap();

    let mut processes = fs::read_dir("/proc")
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let is_child = |process: &String| {
        status(process)
            .is_some_and(|status| status.split(' ').nth(1) == Some(&velu.id().to_string()))
    };
    let qemu = processes.find(is_child).expect("QEMU is running");
    (velu, answers, Pid::from_raw(qemu.parse().unwrap()).unwrap())
}

fn ends(process: Pid) -> bool {
    (0..600).any(|_| {
        thread::sleep(Duration::from_millis(50));
        status(&process.as_raw_nonzero().to_string()).is_none_or(|status| status.starts_with('Z'))
    })
}

#[test]
fn qemu_never_outlives_velu() {
    for (board, signal) in boards().iter().zip([Signal::INT, Signal::TERM, Signal::KILL]) {
        let (mut velu, _, qemu) = eval_in_qemu(board.name);
        // Stopped, it cannot notice that its link has closed; only the kernel can end it.
        kill_process(qemu, Signal::STOP).unwrap();
        kill_process(Pid::from_child(&velu), signal).unwrap();
        velu.wait().unwrap();
        assert!(ends(qemu), "QEMU survived {signal:?}");
    }
}

#[test]
fn a_killed_qemu_is_reported_with_its_signal() {
    let Some(board) = boards().first() else { return };
    let query = json!({ "op": "csidh-key", "seed": "00".repeat(32) });
    for (signal, phrase) in
        [(Signal::KILL, "killed by signal: 9 (SIGKILL)"), (Signal::USR2, "(SIGUSR2)")]
    {
        let (mut velu, answers, qemu) = eval_in_qemu(board.name);
        kill_process(qemu, signal).unwrap();
        assert!(ends(qemu));
        writeln!(velu.stdin.take().unwrap(), "{query}\n{query}").unwrap();
        let answers: Vec<_> = answers.map(Result::unwrap).collect();
        assert!(velu.wait().unwrap().success() && answers.len() == 2);
        answers.iter().for_each(|answer| assert_says(answer, phrase));
    }
}
