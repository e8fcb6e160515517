//! `velu yao`, on the circuits that Bristol and COSIC publish.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use rustix::net::{self, AddressFamily, SocketType};
use serde_json::json;

use crate::support::*;

/// The garbler's exit status, and the evaluator's run.
fn compute(circuits: [&Path; 2], garbler: &[&str], evaluator: &[&str]) -> (i32, Run) {
    let mut garble = Command::new(VELU);
    garble.args(["yao", "garble", "--listen", "127.0.0.1:0"]).arg(circuits[0]).args(garbler);
    let mut served = Served::spawn(&mut garble);
    let mut evaluate = Command::new(VELU);
    evaluate
        .args(["yao", "evaluate", "--connect", &served.address])
        .arg(circuits[1])
        .args(evaluator);
    let run = Run::of(&mut evaluate, "");
    (served.status(), run)
}

#[test]
#[ignore = "needs the published files"]
fn published_circuits_give_the_right_sums_and_products() {
    let (cx, folder) = (&mut seeded(1), tempfile::tempdir().unwrap());
    let random = (0..68).map(|_| [(); 2].map(|()| u64::from_le_bytes(cx.nonce())));
    let pairs: Vec<_> = random.chain([[0, 0], [u64::MAX, u64::MAX], [u64::MAX, 1]]).collect();
    let [ours, theirs] = [0, 1].map(|party| {
        let path = folder.path().join(party.to_string());
        fs::write(
            &path,
            pairs.iter().map(|pair| format!("{:x}\r\n", pair[party])).collect::<String>(),
        )
        .unwrap();
        path.to_str().unwrap().to_owned()
    });
    let operations: [fn(u64, u64) -> u64; 2] = [u64::wrapping_add, u64::wrapping_mul];
    for (name, operation) in ["adder64.txt", "mult64.txt"].into_iter().zip(operations) {
        let circuit = public_data("circuits", name);
        let (status, run) = compute([&circuit; 2], &["--inputs", &ours], &["--inputs", &theirs]);
        let expected: String =
            pairs.iter().map(|&[a, b]| format!("{:016x}\n", operation(a, b))).collect();
        assert_eq!((status, run.status, run.stdout), (0, 0, expected), "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs the published files"]
fn published_aes_gives_the_example_in_fips_197_in_fewer_bytes_than_the_paper() {
    let circuit = public_data("circuits", "aes_128.txt");
    let received = |instances: usize| {
        let key = ["--input", "000102030405060708090a0b0c0d0e0f"].repeat(instances);
        let plain = ["--input", "00112233445566778899aabbccddeeff"].repeat(instances);
        let report = compute([&circuit; 2], &key, &[&plain[..], &["--json"]].concat()).1.json();
        assert_eq!(report["outputs"], json!(vec![["69c4e0d86a7b0430d8cdb78070b4c55a"]; instances]));
        report["bytes_received"].as_f64().unwrap()
    };
    assert!(received(2) - received(1) < 3.9 * f64::from(1 << 20));
}

#[test]
#[ignore = "needs the published files"]
fn published_circuits_with_the_top_bit_first_and_with_three_inputs() {
    let aes = public_data("circuits", "AES-non-expanded.txt");
    let block = ["--msb-first", "--input", "00112233445566778899aabbccddeeff"];
    let key = ["--msb-first", "--input", "000102030405060708090a0b0c0d0e0f"];
    assert_eq!(compute([&aes; 2], &block, &key).1.text(), "69c4e0d86a7b0430d8cdb78070b4c55a");
    compute([&aes; 2], &block, &key[1..]).1.fails(2, "their bits' order");

    let sum = public_data("circuits", "ModAdd512.txt");
    for (count, [ours, theirs]) in
        [("1", ["5", "9,b"]), ("2", ["5, 9", "b"]), ("3", ["5,9,b", "0"])]
    {
        let options = |input| ["--garbler-inputs", count, "--input", input];
        let (_, run) = compute([&sum; 2], &options(ours), &options(theirs));
        assert_eq!(run.text(), format!("{:0128x}", 3));
    }
}

/// A folder with the circuit `and`.
fn with_and() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("and"), "1 3\n1 1 1\n2 1 0 1 2 AND\n").unwrap();
    folder
}

#[test]
fn the_evaluator_waits_for_a_garbler_that_is_still_starting() {
    // A socket that is bound and does not listen refuses connections, and keeps its port from other tests.
    let held = net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    net::sockopt::set_socket_reuseaddr(&held, true).unwrap();
    net::bind(&held, &SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
    let address = SocketAddr::try_from(net::getsockname(&held).unwrap()).unwrap();
    let folder = with_and();
    let party = |line: String| {
        let mut command = Command::new(VELU);
        command.args(line.split(' ')).current_dir(&folder);
        command
    };
    let mut evaluate = party(format!("yao evaluate and --input 1 --connect {address}"));
    let evaluator = thread::spawn(move || Run::of(&mut evaluate, ""));
    thread::sleep(Duration::from_millis(700));
    let _garbler =
        Served::spawn(&mut party(format!("yao garble and --input 1 --listen {address}")));
    assert_eq!(evaluator.join().unwrap().text(), "1");
}

#[test]
fn a_batch_that_memory_cannot_hold_is_refused() {
    let folder = with_and();
    fs::write(folder.path().join("inputs"), "1\n".repeat(4 << 20)).unwrap();
    let Some(mut command) = velu_within(300) else { return };
    command.args("yao garble and --inputs inputs --listen 127.0.0.1:0".split(' '));
    Run::of(command.current_dir(&folder), "").fails(2, "inputs: the batch is too large");

    // This circuit's text is short, and its labels are many.
    fs::write(folder.path().join("and"), "1 1048577\n524288 524288 1\n2 1 0 1 1048576 AND\n")
        .unwrap();
    let mut command = velu_within(150).unwrap();
    command.args("yao garble and --input 1 --listen 127.0.0.1:0".split(' '));
    Run::of(command.current_dir(&folder), "").fails(2, "more memory");
}

#[test]
fn mistakes_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let [and, xor, bad] = ["2 1 0 1 2 AND", "2 1 0 1 2 XOR", "2 1 0 2 2 AND"].map(|gate| {
        let path = folder.path().join(gate);
        fs::write(&path, format!("1 3\n1 1 1\n{gate}\n")).unwrap();
        path
    });
    let (status, run) = compute([&and, &xor], &["--input", "1"], &["--input", "1"]);
    run.fails(2, "different circuits");
    assert_eq!(status, 2);

    let garble = |circuit: &Path, input: &str| {
        velu(
            &[
                "yao",
                "garble",
                circuit.to_str().unwrap(),
                "--input",
                input,
                "--listen",
                "127.0.0.1:0",
            ],
            "",
        )
    };
    garble(&bad, "1").fails(2, "line 3: wire 2 is read before it is set");
    garble(&and, "2").fails(2, "wider than the circuit's input of 1 bits");
    garble(&and, "x").fails(2, "not a number in hex");
    garble(&and, "1,0").fails(2, "holds 1 of the circuit's inputs, and gives 2");
    garble(folder.path(), "1").fails(2, "cannot read");
}
