use curve25519_dalek::{RistrettoPoint, Scalar};
use velu_core::Error;
use velu_core::internal::hash::Xof;
use velu_core::prf::Length;

use super::*;
use crate::kind::Kind;
use crate::local::{self, Tally};
use crate::seeded;

fn inputs(length: Length, count: u8) -> Vec<Input> {
    (0..count).map(|i| Input::hash(length, &[i])).collect()
}

/// Checks each value against the PRF of `velu-core`.
fn evaluate(
    method: Method,
    bits: usize,
    count: u8,
    meddler: &mut dyn FnMut(&mut Vec<u8>),
) -> Result<Tally, Error> {
    let (cx, length) = (&mut seeded(count), Length::new(bits).unwrap());
    let (key, inputs) = (Key::new(cx.secret(), length), inputs(length, count));
    let parties = (client(method, &inputs, cx), server(method, &key, 3, cx));
    let (values, seen, tally) = crate::lockstep::run_through(parties.0, parties.1, meddler, cx)?;
    assert_eq!([values.len(), seen], [inputs.len(); 2]);
    for (value, input) in values.iter().zip(&inputs) {
        assert_eq!(value.output().expose(), key.evaluate_vartime(input, cx)?.output().expose());
    }
    Ok(tally)
}

#[test]
fn nr_ot_gives_the_plain_prf_in_under_16_kib_an_input() {
    let [none, one, three] =
        [0, 1, 3].map(|count| evaluate(Method::Ot, 128, count, &mut |_| {}).unwrap().bytes);
    assert!(none < 100 && (three - one) / 2 < 16 << 10);
    assert!(
        evaluate(Method::Ot, 128, 4, &mut |_| {}).unwrap_err().to_string().contains("more items")
    );
}

#[test]
#[cfg(feature = "seal")]
fn nr_ot_on_seal_gives_the_plain_prf_at_every_length() {
    for bits in [128, 256, 512] {
        evaluate(Method::OtBfv, bits, 1, &mut |_| {}).unwrap();
    }
}

#[test]
fn opus_gives_the_plain_prf_in_the_round_trips_of_one_input() {
    let [one, three] = [1, 3].map(|count| evaluate(Method::Opus, 4, count, &mut |_| {}).unwrap());
    assert_eq!([one.round_trips, three.round_trips], [4; 2]);
}

#[test]
fn opus_refuses_a_wrong_label_or_round() {
    for (byte, phrase) in [(1, "label of another item"), (6, "out of order")] {
        let mut meddler = |message: &mut Vec<u8>| {
            if message[0] == Kind::Labelled as u8 {
                message[byte] ^= 2;
            }
        };
        assert!(
            evaluate(Method::Opus, 4, 1, &mut meddler).unwrap_err().to_string().contains(phrase)
        );
    }
}

#[test]
fn a_final_curve_is_validated() {
    let mut meddler = |message: &mut Vec<u8>| {
        if message[0] == Kind::Finals as u8 {
            message[1] ^= 1;
        }
    };
    assert!(matches!(evaluate(Method::Ot, 4, 1, &mut meddler), Err(Error::Curve(_))));
}

#[test]
fn the_key_holder_gets_the_same_for_many_as_for_one() {
    let (cx, inputs) = (&mut seeded(1), inputs(Length::BITS_128, 3));
    let key = Key::new(cx.secret(), Length::BITS_128);
    for (value, input) in evaluate_each_vartime(&key, &inputs, cx).unwrap().iter().zip(&inputs) {
        assert_eq!(
            value.output().expose(),
            key.evaluate_vartime(input, cx).unwrap().output().expose()
        );
    }
}

#[test]
fn ecnr_gives_its_definition_obliviously_and_by_tables() {
    let (cx, seed) = (&mut seeded(2), [5; 32]);
    // More than one group.
    let xs: Vec<u128> = (0..130).map(|_| u128::from_le_bytes(cx.nonce())).collect();
    let input = |x: &u128| {
        Input::from_bits(&(0..128).map(|i| x >> i & 1 == 1).collect::<Vec<_>>()).unwrap()
    };
    let (key, inputs) = (ecnr::Key::new(&seed.into()), xs.iter().map(input).collect::<Vec<_>>());
    let (oblivious, ..) =
        local::run(ecnr::client(&inputs, cx), ecnr::server(&key, 130, cx), cx).unwrap();
    let by_tables = key.evaluate_each(&inputs, cx).unwrap();
    for (i, x) in xs.iter().enumerate() {
        let mut stream = Xof::new("velu ecnr key 1").and(&seed).stream();
        let parts =
            (0..=128).map(|j| (j, Scalar::from_bytes_mod_order_wide(stream.take().expose())));
        let product: Scalar =
            parts.filter(|(j, _)| *j == 0 || x >> (j - 1) & 1 == 1).map(|(_, k)| k).product();
        let point = RistrettoPoint::mul_base(&product).compress();
        let expected =
            Xof::new("velu ecnr output").and(&x.to_le_bytes()).and(point.as_bytes()).finish();
        assert_eq!([oblivious[i].expose(), by_tables[i].expose()], [expected.expose(); 2]);
    }
}

#[test]
fn an_update_gives_the_plain_prf_of_the_new_input() {
    let cx = &mut seeded(3);
    let key = Key::new(cx.secret(), Length::BITS_128);
    let input = |set: usize| {
        Input::from_bits(&(0..128).map(|i| i % 3 == 0 || i == set).collect::<Vec<_>>()).unwrap()
    };
    let (old, new) = (key.evaluate_vartime(&input(1), cx).unwrap(), input(127));
    let mut update =
        |indices| local::run(update::client(&old, &new, indices, cx), update::server(&key, cx), cx);
    let (value, named, tally) = update(4).unwrap();
    assert!(
        named.len() == 4 && named.contains(&1) && named.contains(&127) && tally.round_trips == 6
    );
    assert!(update(1).unwrap_err().to_string().contains("bits that differ"));
    assert_eq!(value.output().expose(), key.evaluate_vartime(&new, cx).unwrap().output().expose());
}
