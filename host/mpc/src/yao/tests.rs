use std::collections::HashSet;
use std::fmt::Write;

use velu_core::{Context, Error};

use super::*;
use crate::kind::Kind;
use crate::{local, seeded};

fn run(circuit: &Circuit, inputs: [&[Number]; 2], base: BaseOt) -> Result<Vec<Vec<Number>>, Error> {
    let cx = &mut seeded(1);
    let parties = (evaluator(circuit, inputs[1], base, cx), garbler(circuit, inputs[0], base, cx));
    Ok(local::run(parties.0, parties.1, cx)?.0)
}

fn below(bound: usize, cx: &mut Context) -> usize {
    usize::from_le_bytes(cx.nonce()) % bound
}

/// A circuit with every type of gate, and for each instance the value of every wire.
fn random_circuit(
    widths: [usize; 2],
    instances: usize,
    cx: &mut Context,
) -> (String, Vec<Vec<bool>>) {
    const GATES: usize = 300;
    let input = |cx: &mut Context| (0..widths[0] + widths[1]).map(|_| below(2, cx) == 1).collect();
    let (mut values, mut gates): (Vec<Vec<bool>>, _) =
        ((0..instances).map(|_| input(cx)).collect(), String::new());
    for _ in 0..GATES {
        let out = values[0].len();
        let ([a, b, c, d], kind) = ([(); 4].map(|()| below(out, cx)), below(9, cx));
        match kind {
            0 => writeln!(gates, "2 1 {a} {b} {out} AND"),
            1 => writeln!(gates, "2 1 {a} {b} {out} OR"),
            2 => writeln!(gates, "1 1 {a} {out} INV"),
            3 => writeln!(gates, "1 1 {a} {out} EQW"),
            4 => writeln!(gates, "1 1 {} {out} EQ", a % 2),
            5 => writeln!(gates, "4 2 {a} {b} {c} {d} {out} {} MAND", out + 1),
            _ => writeln!(gates, "2 1 {a} {b} {out} XOR"),
        }
        .unwrap();
        for v in &mut values {
            v.extend(match kind {
                0 => vec![v[a] & v[b]],
                1 => vec![v[a] | v[b]],
                2 => vec![!v[a]],
                3 => vec![v[a]],
                4 => vec![a % 2 == 1],
                5 => vec![v[a] & v[c], v[b] & v[d]],
                _ => vec![v[a] ^ v[b]],
            });
        }
    }
    (
        format!("{GATES} {}\n2 {} {}\n2 99 1\n\n{gates}", values[0].len(), widths[0], widths[1]),
        values,
    )
}

fn check_random_circuit(widths: [usize; 2], instances: usize, base: BaseOt) {
    let (text, values) = random_circuit(widths, instances, &mut seeded(instances as u8));
    let inputs = |start: usize, width: usize| -> Vec<_> {
        values.iter().map(|v| Number::from_bits(v[start..][..width].iter().copied())).collect()
    };
    let inputs = [inputs(0, widths[0]), inputs(widths[0], widths[1])];
    let outputs = run(&text.parse().unwrap(), [&inputs[0], &inputs[1]], base).unwrap();
    assert_eq!(outputs.len(), instances);
    for (outputs, values) in outputs.iter().zip(&values) {
        let bits: Vec<_> = outputs.iter().flat_map(Number::bits).collect();
        assert_eq!((outputs.len(), &bits[..]), (2, &values[values.len() - 100..]));
    }
}

#[test]
fn random_circuits_give_what_their_gates_say() {
    for (widths, instances) in [([1, 1], 8), ([9, 0], 2), ([0, 5], 3), ([200, 1500], 7)] {
        check_random_circuit(widths, instances, BaseOt::MlKem);
    }
}

#[test]
#[cfg(feature = "seal")]
fn it_runs_over_bfv_on_seal() {
    check_random_circuit([8, 8], 2, BaseOt::Bfv);
}

const AND: &str = "1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND\n";

#[test]
fn every_spelling_is_the_same_circuit() {
    let digest = |text: &str| text.parse::<Circuit>().unwrap().digest;
    let older = "1 3\n1 1   1\n\n2 1 0 1 2 AND";
    let untidy = "\u{feff}\n 1\t3 \r\n\r\n2 1 1 \r\n1 1\r\n 2  1 0 1 2 and \r\n\r\n";
    for text in [older, untidy, &AND.replace('\n', "\r"), &AND.replace("AND", "MAND")] {
        assert_eq!(digest(text), digest(AND), "{text:?}");
    }
    assert_ne!(digest(&AND.replace("AND", "XOR")), digest(AND));
}

#[test]
fn a_malformed_circuit_names_its_line() {
    let cases = [
        ("1 3", "9000000000 3", "line 1: the limit is"),
        ("1 3", "1 99999999999999999999999", "line 1: the limit is"),
        ("1 3", "30000000 30000000", "line 1: the header has 30000000 gates, but the file has 1"),
        ("1 3", "0 3", "line 5: the file goes on"),
        ("1 3", "1 4", "line 1: no gate sets wire 3"),
        ("1 3", "1 1", "line 1: 1 wires are too few"),
        ("1 3", "1 -3", "line 1: \"-3\" is not a whole number"),
        ("2 1 1", "3 1 1", "line 2: expected the number of inputs"),
        ("2 1 1", "3 1 1 1", "line 5: wire 2 is set twice"),
        ("2 1 1", "2 1 9999999", "line 2: the inputs must have"),
        ("0 1 2", "0 2 2", "line 5: wire 2 is read before it is set"),
        ("0 1 2", "0 1 1", "line 5: wire 1 is set twice"),
        ("0 1 2", "0 7 2", "line 5: wire 7 is beyond"),
        ("0 1 2", "0 2", "line 5: the gate's counts disagree"),
        ("AND", "INV", "line 5: INV cannot have 2 inputs"),
        ("AND", "NAND", "line 5: \"NAND\" is not"),
        (" AND", "", "line 5: expected a gate"),
        ("2 1 0 1 2 AND", "1 1 2 2 EQ", "line 5: EQ sets"),
        (AND, "", "line 1: expected the number of gates"),
    ];
    for (good, bad, message) in cases {
        let error = AND.replacen(good, bad, 1).parse::<Circuit>().err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn values_keep_their_places_in_either_order_and_between_any_owners() {
    // The outputs are copies of the three inputs' wires, cut in two.
    let gates: String = (0..9).map(|wire| format!("1 1 {wire} {} EQW\n", wire + 9)).collect();
    let text = format!("9 18\n3 2 3 4\n2 5 4\n{gates}");
    let values = [("1", 2), ("6", 3), ("b", 4)];
    let values = values.map(|(hex, width)| Number::from_hex_vartime(hex, width).unwrap());
    for (msb_first, expected) in [(false, ["19", "b"]), (true, ["0e", "b"])] {
        for garbler_inputs in 0..=3 {
            let circuit = Circuit::parse(&text, Wiring { msb_first, garbler_inputs }).unwrap();
            let [ours, theirs] = <[_; 2]>::from(values.split_at(garbler_inputs)).map(|values| {
                let bits: Vec<_> = values.iter().flat_map(Number::bits).collect();
                [Number::from_bits(bits.into_iter())]
            });
            let outputs = run(&circuit, [&ours, &theirs], BaseOt::MlKem).unwrap();
            assert_eq!(outputs[0].iter().map(Number::to_hex_vartime).collect::<Vec<_>>(), expected);
        }
    }
    let error = Circuit::parse(&text, Wiring { garbler_inputs: 4, ..Wiring::default() });
    assert!(error.err().unwrap().to_string().contains("4 inputs, of only 3"));
}

#[test]
fn a_damaged_circuit_never_panics() {
    let cx = &mut seeded(2);
    let text = random_circuit([4, 4], 1, cx).0.into_bytes();
    let refused = (0..500).filter(|_| {
        let (mut text, bound) = (text.clone(), [20, text.len()][below(2, cx)]);
        text[below(bound, cx)] = b"0123456789 \nX"[below(13, cx)];
        String::from_utf8(text).unwrap().parse::<Circuit>().is_err()
    });
    assert!((250..500).contains(&refused.count()));
}

#[test]
fn parties_that_disagree_stop_at_once() {
    let (and, xor): (Circuit, Circuit) =
        (AND.parse().unwrap(), AND.replace("AND", "XOR").parse().unwrap());
    let (one, wide) =
        (Number::from_bits([true].into_iter()), Number::from_bits([true; 2].into_iter()));
    let cases = [
        (&xor, vec![one.clone()], BaseOt::MlKem, "different circuits"),
        (&and, vec![one.clone(); 2], BaseOt::MlKem, "different numbers of inputs"),
        (&and, vec![one.clone()], BaseOt::Bfv, "different base OTs"),
        (&and, vec![wide], BaseOt::MlKem, "not as wide"),
    ];
    let (cx, own) = (&mut seeded(3), [one]);
    for (circuit, inputs, base, phrase) in cases {
        let parties =
            (evaluator(circuit, &inputs, base, cx), garbler(&and, &own, BaseOt::MlKem, cx));
        assert!(local::run(parties.0, parties.1, cx).err().unwrap().to_string().contains(phrase));
    }
}

/// With one tweak for both sides, a gate that reads one wire twice would have pads that cancel.
#[test]
fn no_label_or_row_repeats_and_signals_hide_values() {
    let circuit: Circuit = "2 4\n2 1 1\n1 2\n2 1 0 0 2 XOR\n2 1 0 0 3 XOR".parse().unwrap();
    let (cx, zeros) = (&mut seeded(4), vec![Number::from_bits([false].into_iter()); 200]);
    let (mut seen, mut signals) = (HashSet::new(), 0);
    let mut watch = |message: &mut Vec<u8>| {
        if let Some(body) = message.strip_prefix(&[Kind::Garbled as u8]) {
            signals += u32::from(body.len() == 32 && body[0] & 1 == 1);
            seen.extend(body.as_chunks::<16>().0.iter().copied());
        }
    };
    let base = BaseOt::MlKem;
    let parties = (evaluator(&circuit, &zeros, base, cx), garbler(&circuit, &zeros, base, cx));
    crate::lockstep::run_through(parties.0, parties.1, &mut watch, cx).unwrap();
    assert_eq!(seen.len(), 200 * 2 * (1 + 2 * 3));
    assert!((70..130).contains(&signals));
}

#[test]
fn numbers_must_be_hex_and_fit() {
    let read = |text, width| Number::from_hex_vartime(text, width).map(|n| n.to_hex_vartime());
    assert_eq!(read(" 0x1F ", 13).unwrap(), "001f");
    assert_eq!(read("0001f", 5).unwrap(), "1f");
    assert_eq!(read("20", 5), Err(NumberError::TooWide(5)));
    assert_eq!([read("", 8), read("-1", 8)], [Err(NumberError::NotHex), Err(NumberError::NotHex)]);
}
