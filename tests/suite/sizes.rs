//! CSIDH-1024 and CSIDH-2048: highctidh's vectors, the PRF, OPUS, and what is stored or sent.

use std::fs;

use serde_json::{Value, json};
use velu_core::large::{Csidh1024, Csidh2048, Size, opus, prf};
use velu_core::oprf::Window;
use velu_core::prf::{Input, Length};
use velu_core::wire::Kind;
use velu_core::{CurveFault, Error};

use crate::support::*;

const PRIMES: [usize; 2] = [1024, 2048];

fn base(prime: usize) -> Value {
    "00".repeat(prime / 8).into()
}

fn published(options: &[&str], prime: usize, count: usize) {
    let file = vectors(&format!("ctidh-{prime}.json"));
    let cases = file["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 4);
    let acts = cases[..count].iter().flat_map(|case| {
        [(base(prime), "public"), (case["peer"].clone(), "shared")].map(|(curve, result)| {
            let query = json!({ "op": "csidh-act", "prime": prime, "curve": curve, "exponents": case["exponents"] });
            (query, case[result].clone())
        })
    });
    expect_results(options, acts);
}

#[test]
#[ignore = "needs the published files"]
fn published_ctidh_in_assembly_and_on_the_portable_twin() {
    for prime in PRIMES {
        published(&[], prime, 4);
        published(&["--backend", "portable"], prime, 1);
    }
}

#[test]
#[ignore = "needs the published files"]
fn published_ctidh_on_a_board() {
    boards().iter().take(1).for_each(|board| published(&["--device", board.name], 1024, 1));
}

#[test]
fn seeds_give_the_keys_that_they_always_gave() {
    let path = repository().join("tests/fixtures/large-1/derivations.jsonl");
    let case = |line: &str| {
        let query: Value = serde_json::from_str(line).unwrap();
        (query.clone(), query["result"].clone())
    };
    let cases: Vec<_> = fs::read_to_string(path).unwrap().lines().map(case).collect();
    expect_results(&[], cases.clone());
    let keys = || cases.iter().filter(|(query, _)| query["op"] == "csidh-key").cloned();
    boards().iter().for_each(|board| expect_results(&["--device", board.name], keys()));
}

fn prf_query(prime: usize, via: &str) -> Value {
    json!({ "op": "prf", "prime": prime, "seed": "07".repeat(32), "bits": "1011", "via": via })
}

/// The value is worked out from the definition: k0, then the key of each bit that is set.
#[test]
fn the_prf_and_opus_follow_the_definition() {
    for prime in PRIMES {
        let query = json!({ "op": "prf-key", "prime": prime, "seed": "07".repeat(32), "n": 4 });
        let keys: Vec<Vec<i64>> =
            serde_json::from_value(eval(&[], &[query]).remove(0)["result"].take()).unwrap();
        let sum: Vec<i64> =
            (0..keys[0].len()).map(|i| [0, 1, 3, 4].map(|key| keys[key][i]).iter().sum()).collect();
        let act =
            json!({ "op": "csidh-act", "prime": prime, "curve": base(prime), "exponents": sum });
        let value = eval(&[], &[act]).remove(0)["result"].take();
        assert!(value.is_string());
        let ways = ["plain", "opus-1", "opus-2", "opus-4"];
        expect_results(&[], ways.map(|via| (prf_query(prime, via), value.clone())));
        if let Some(board) = boards().first().filter(|_| prime == 1024) {
            expect_results(&["--device", board.name], [(prf_query(prime, "opus-4"), value)]);
        }
    }
}

fn key<S: Size>() -> prf::Key<S> {
    prf::Key::new([7; 32].into(), Length::new(4).unwrap())
}

fn input() -> Input {
    Input::from_bits(&[true, false, true, true]).unwrap()
}

fn evaluate<C: Size, S: Size>(window: Window, meddler: Meddler) -> Ending<prf::Value<C>, ()> {
    let cx = &mut seeded(1);
    run_both(
        opus::Client::<C>::new(input(), window, cx),
        opus::Server::new(key::<S>()),
        meddler,
        cx,
    )
}

#[test]
fn opus_sends_what_it_always_sent() {
    fn check<S: Size>() {
        let mut lines = String::new();
        let mut record = |message: &mut Vec<u8>| lines += &(hex::encode(message) + "\n");
        evaluate::<S, S>(Window::Four, &mut record).client.unwrap();
        let name = format!("tests/fixtures/large-1/opus-{}.txt", 8 * S::CURVE_BYTES);
        assert_eq!(lines, fs::read_to_string(repository().join(name)).unwrap());
    }
    check::<Csidh1024>();
    check::<Csidh2048>();
}

#[test]
fn opus_refuses_another_size_and_bad_curves() {
    let ending = evaluate::<Csidh1024, Csidh2048>(Window::One, &mut |_| {});
    assert_says(ending.server.unwrap().unwrap_err(), "size of CSIDH");

    let spoil = |kind: Kind| {
        evaluate::<Csidh1024, Csidh1024>(Window::Two, &mut |message| {
            if message[0] == kind as u8 {
                let start = 1 + (message.len() - 1) % 128;
                for curve in message[start..].chunks_mut(128) {
                    curve.copy_from_slice(&encode_at(1024, &1u8.into()));
                }
            }
        })
    };
    assert_eq!(spoil(Kind::OpusCurve).server, Some(Err(Error::Curve(CurveFault::Ordinary))));
    assert_says(spoil(Kind::FinalCurve).client.unwrap_err(), "ordinary");

    // A spoiled table must not show which entry the client took.
    let (spoiled, honest) = (spoil(Kind::OpusTable), spoil(Kind::Refusal));
    assert_eq!(spoiled.trace, honest.trace);
    let expected = key::<Csidh1024>().evaluate(&input(), &mut seeded(2)).unwrap().output();
    assert_eq!(honest.client.unwrap().output().expose(), expected.expose());
    assert_ne!(spoiled.client.unwrap().output().expose(), expected.expose());
}

#[test]
fn bad_curves_are_named() {
    for prime in PRIMES {
        let query = |op, curve: &[u8]| json!({ "op": op, "prime": prime, "curve": hex::encode(curve), "seed": "00".repeat(32) });
        for (curve, cause) in bad_curves_at(prime) {
            let answers = eval(&[], &["csidh-validate", "csidh-dh"].map(|op| query(op, &curve)));
            assert_eq!(answers[0]["result"], false);
            assert_says(&answers[1]["error"], cause);
        }
        let answers = eval(&[], &[query("csidh-dh", &[0; 64])]);
        assert_says(&answers[0]["error"], "CSIDH-512");
    }
}

#[test]
fn bad_queries_are_named() {
    let cases = [
        (json!({ "op": "csidh-key", "prime": 4096, "seed": "00".repeat(32) }), "`prime`"),
        (json!({ "op": "csidh-validate", "curve": base(2048) }), "CSIDH-2048"),
        (
            json!({ "op": "csidh-act", "prime": 1024, "curve": base(1024), "element": 1 }),
            "class group",
        ),
        (
            json!({ "op": "csidh-act", "prime": 1024, "curve": base(1024), "exponents": [1] }),
            "130 integers",
        ),
        (prf_query(2048, "ot"), "NR-OT needs the class group"),
        (json!({ "op": "x25519", "prime": 1024 }), "CSIDH-1024 has no `op`"),
    ];
    let (queries, causes): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (answer, cause) in eval(&[], &queries).iter().zip(causes) {
        assert_says(&answer["error"], cause);
    }
}
