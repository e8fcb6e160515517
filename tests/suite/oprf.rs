//! The PRF, and every way of evaluating it.

use serde_json::{Value, json};
use velu_core::prf::{Input, Key, Length};

use crate::support::{below, boards, eval, expect_results, seeded};

const SEED: &str = "0707070707070707070707070707070707070707070707070707070707070707";

fn random_bits(n: usize) -> String {
    let mut cx = seeded(n as u64);
    (0..n).map(|_| ['0', '1'][below(2, &mut cx)]).collect()
}

/// The PRF by its definition, from the keys' exponents.
fn by_definition(bits: &str) -> Value {
    let keys = eval(&[], &[json!({ "op": "prf-key", "seed": SEED, "n": bits.len() })]).remove(0);
    let keys: Vec<Vec<i32>> = serde_json::from_value(keys["result"].clone()).unwrap();
    assert_eq!(keys.len(), bits.len() + 1);
    let selected =
        || keys.iter().zip("1".chars().chain(bits.chars())).filter(|(_, bit)| *bit == '1');
    let sum: Vec<i32> = (0..74).map(|i| selected().map(|(key, _)| key[i]).sum()).collect();
    eval(&[], &[json!({ "op": "csidh-act", "curve": "00".repeat(64), "exponents": sum })]).remove(0)
        ["result"]
        .take()
}

fn check(options: &[&str], bits: &str, evaluators: &[&str]) {
    let expected = by_definition(bits);
    expect_results(
        options,
        evaluators.iter().map(|via| {
            (json!({ "op": "prf", "seed": SEED, "bits": bits, "via": via }), expected.clone())
        }),
    );
}

#[test]
fn every_evaluator_gives_the_prf() {
    for bits in ["0000", "1111", "100101110010"] {
        check(&[], bits, &["plain", "ot", "opus-1", "opus-2", "opus-4"]);
    }
}

#[test]
fn at_each_full_length() {
    for n in [128, 256, 512] {
        check(&[], &random_bits(n), &["plain", "ot"]);
    }
}

#[test]
#[ignore = "takes some minutes"]
fn opus_at_each_full_length() {
    for (n, opus) in [(128, "opus-1"), (256, "opus-2"), (512, "opus-4")] {
        check(&[], &random_bits(n), &[opus]);
    }
}

#[test]
fn on_each_board() {
    for (board, opus) in boards().iter().zip(["opus-4", "opus-2", "opus-1"]) {
        check(&["--device", board.name], "1101", &["plain", "ot", opus]);
    }
    // A device's memory does not grow with the input.
    boards()
        .iter()
        .take(1)
        .for_each(|board| check(&["--device", board.name], &random_bits(512), &["ot"]));
}

#[test]
fn an_update_gives_the_value_at_the_new_input() {
    let mut cx = seeded(1);
    for length in [Length::BITS_128, Length::BITS_256, Length::BITS_512] {
        let key = Key::new(cx.secret(), length);
        let mut bits: Vec<_> = random_bits(length.bits()).chars().map(|bit| bit == '1').collect();
        let mut value = key.evaluate_vartime(&Input::from_bits(&bits).unwrap(), &mut cx).unwrap();
        for changes in [1, 5] {
            (0..changes).for_each(|_| bits[below(length.bits(), &mut cx)] ^= true);
            let (input, before) = (Input::from_bits(&bits).unwrap(), value.output());
            value = key.update_vartime(&value, &input, &mut cx).unwrap();
            assert_eq!(
                value.output().expose(),
                key.evaluate_vartime(&input, &mut cx).unwrap().output().expose()
            );
            assert_ne!(value.output().expose(), before.expose());
        }
        let short = Input::from_bits(&[true; 4]).unwrap();
        assert_eq!(
            key.update_vartime(&value, &short, &mut cx).err(),
            Some(velu_core::Error::InputLength)
        );
    }
}

#[test]
fn the_two_examples_agree() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    // A whole `cargo test` builds the examples; one that names a single test does not.
    let examples = std::path::Path::new(crate::support::VELU).with_file_name("examples");
    let mut server =
        Command::new(examples.join("oprf_server")).stdout(Stdio::piped()).spawn().unwrap();
    let lines: Vec<_> =
        BufReader::new(server.stdout.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    let client = crate::support::Run::of(
        Command::new(examples.join("oprf_client")).args([&lines[0], "example"]),
        "",
    );
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(client.stdout.trim(), lines[1]);
}
