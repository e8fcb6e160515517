//! CSIDH against its published vectors and its definition, through `velu eval`.

use serde_json::{Value, json};

use crate::support::{assert_says, bad_curves, boards, eval, expect_results, vectors};

fn base() -> String {
    "00".repeat(64)
}

fn csidh(options: &[&str], valid: usize) {
    let file = vectors("csidh-512.json");
    let (cases, ordinary) =
        (file["valid"].as_array().unwrap(), file["ordinary_curves"].as_array().unwrap());
    assert_eq!((cases.len(), ordinary.len()), (100, 64));
    let act = |case: &Value, curve: Value, result: &str| {
        (
            json!({ "op": "csidh-act", "curve": curve, "exponents": case["exponents"] }),
            case[result].clone(),
        )
    };
    let acts = cases[..valid].iter().flat_map(|case| {
        [act(case, base().into(), "public"), act(case, case["peer"].clone(), "shared")]
    });
    let rejections = ordinary
        .iter()
        .map(|curve| (json!({ "op": "csidh-validate", "curve": curve }), false.into()));
    expect_results(options, acts.chain(rejections));
}

#[test]
#[ignore = "needs the published files"]
fn published_csidh_in_assembly() {
    csidh(&[], 100);
}

#[test]
#[ignore = "needs the published files"]
fn published_csidh_on_the_portable_twin() {
    csidh(&["--backend", "portable"], 10);
}

#[test]
#[ignore = "needs the published files"]
fn published_csidh_on_each_board() {
    boards().iter().for_each(|board| csidh(&["--device", board.name], 2));
}

/// The vectors reach only the action for any element. This ties the one for keys to it.
#[test]
fn a_key_acts_as_its_exponents_do_everywhere() {
    let seeds: Vec<_> = (0..12u8).map(|i| hex::encode([i; 32])).collect();
    let keys = eval(
        &[],
        &seeds.iter().map(|seed| json!({ "op": "csidh-key", "seed": seed })).collect::<Vec<_>>(),
    );
    let acts: Vec<_> = keys
        .iter()
        .map(|key| json!({ "op": "csidh-act", "curve": base(), "exponents": key["result"] }))
        .collect();
    let cases: Vec<_> = (seeds.iter().zip(eval(&[], &acts)))
        .map(|(seed, curve)| {
            (json!({ "op": "csidh-dh", "curve": base(), "seed": seed }), curve["result"].clone())
        })
        .collect();
    expect_results(&[], cases.clone());
    boards()
        .iter()
        .for_each(|board| expect_results(&["--device", board.name], cases[..2].to_vec()));
}

#[test]
fn elements_are_powers_of_the_first_ideal() {
    let order = "254652442229484275177030186010639202161620514305486423592570860975597611726191";
    let power = |exponent: i32| json!({ "op": "csidh-act", "curve": base(), "exponents": ([vec![exponent], vec![0; 73]].concat()) });
    let element =
        |element: Value| json!({ "op": "csidh-act", "curve": base(), "element": element });
    let exponents = [1, -7, i32::MAX, i32::MIN];
    let answers = eval(&[], &exponents.map(power));
    let cases = exponents
        .into_iter()
        .zip(answers)
        .map(|(exponent, answer)| (element(exponent.to_string().into()), answer["result"].clone()));
    let trivial = [json!(order), json!(format!("{order}000000000000000000000000")), json!(0)];
    expect_results(&[], cases.chain(trivial.map(|value| (element(value), base().into()))));
}

#[test]
fn bad_curves_are_named() {
    for options in
        [vec![]].into_iter().chain(boards().first().map(|board| vec!["--device", board.name]))
    {
        for (curve, cause) in bad_curves() {
            let curve = hex::encode(curve);
            let queries = [
                json!({ "op": "csidh-validate", "curve": curve }),
                json!({ "op": "csidh-dh", "curve": curve, "seed": "00".repeat(32) }),
            ];
            let answers = eval(&options, &queries);
            assert_eq!(answers[0]["result"], false);
            assert_says(&answers[1]["error"], cause);
        }
    }
}
