use super::*;
use crate::csidh::{Exponents, PRIME_COUNT};
use crate::opaque::suites::default::handshake::Response;
use crate::opaque::{Credentials, Login};
use crate::oprf::{Client, Evaluator};
use crate::ot::Offer;
use crate::ot::ml_kem::Sender as MlKemSender;
use crate::prf::{Input, Length};
use crate::wire::{Compose, Kind};
use crate::{Party, xwing};

const TRANSFERS: usize = 4;

fn seeded(seed: u8) -> Context<'static> {
    Context::from_seed(&[seed; 32].into())
}

/// The paper's keys and blinds with m = 1, short enough for a client to read back exactly.
fn short(cx: &mut Context) -> Exponents<i8> {
    cx.nonce().map(|byte: u8| (byte % 3) as i8 - 1)
}

/// Section 3.2 of the paper: a blinded coefficient stays within m of the key's, so the extremes
/// that it reaches give the key's away.
fn attack(observed: &[Element]) -> Vec<f64> {
    let mut vectors: Vec<_> = observed.iter().map(Element::shortest_exponents_vartime).collect();
    // The longest few are those that the reduction did not read back.
    vectors.sort_by_key(|vector| vector.iter().map(|&e| i32::from(e).pow(2)).sum::<i32>());
    vectors.truncate(vectors.len() * 3 / 4);
    let midrange = |i: usize| {
        let column = || vectors.iter().map(|vector| f64::from(vector[i]));
        (column().fold(f64::MIN, f64::max) + column().fold(f64::MAX, f64::min)) / 2.0
    };
    (0..PRIME_COUNT).map(midrange).collect()
}

fn correlation(guess: &[f64], key: &[f64]) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(guess, key) / (dot(guess, guess) * dot(key, key)).sqrt()
}

/// Runs the attack on what a client that always chooses 1 gets from each transfer, and on their
/// sum. Returns each guess with the key that it is after.
fn attack_each_blind_and_their_sum(
    mut offer: impl FnMut(Vec<Element>, &mut Context) -> BlindedKeys,
) -> Vec<(Vec<f64>, Vec<f64>)> {
    let cx = &mut seeded(1);
    // k0 is set so that the sum of the keys that the client selects is short too.
    let targets: Vec<_> = (0..=TRANSFERS).map(|_| short(cx)).collect();
    let mut keys = vec![Element::ZERO; 1 + 2 * TRANSFERS];
    keys[0] = Element::from_exponents(&targets[TRANSFERS]);
    for (transfer, target) in targets[..TRANSFERS].iter().enumerate() {
        keys[1 + 2 * transfer] = Element::from_exponents(target);
        keys[0] -= &Element::from_exponents(target);
    }

    let mut observed = vec![Vec::new(); TRANSFERS + 1];
    for _ in 0..80 {
        let (offer, mut sum) = (offer(keys.clone(), cx), Element::ZERO);
        for (transfer, observed) in observed[..TRANSFERS].iter_mut().enumerate() {
            let mut message = [0; Element::BYTES];
            offer.message(transfer, 1, &mut message);
            observed.push(Element::from_bytes(&message));
            sum += &Element::from_bytes(&message);
        }
        observed[TRANSFERS].push(sum);
    }
    observed
        .iter()
        .zip(targets)
        .map(|(observed, key)| (attack(observed), key.map(f64::from).to_vec()))
        .collect()
}

#[test]
fn short_blinds_give_the_keys_away() {
    let results = attack_each_blind_and_their_sum(|keys, cx| {
        let t = Element::from_exponents(&short(cx));
        BlindedKeys::new(keys, TRANSFERS, &t, || Element::from_exponents(&short(cx)))
    });
    // The last blind is a sum of the others, and too long to read back.
    for (guess, key) in results[..TRANSFERS - 1].iter().chain(results.last()) {
        assert_eq!(guess, key);
    }
}

#[test]
fn our_blinds_give_nothing_away() {
    let start = Start {
        evaluator: Evaluator::Ot,
        length: Length::new(2 * TRANSFERS).unwrap(),
        session: [0; 32],
    };
    let ours = |keys, cx: &mut Context| {
        let mut server = Transfers::<MlKemSender>::new(keys, &start, Arc::new(()), cx).unwrap();
        let input = Input::hash(start.length, b"");
        let (mut client, mut outbox) =
            (Client::new(input, Evaluator::Ot, cx).unwrap(), Outbox::new());
        while let Step::Send = client.next(&mut outbox, cx).unwrap() {
            if Kind::of(outbox.message()) == Some(Kind::OtRequest) {
                server = server.receive(outbox.message(), cx).unwrap();
            }
        }
        assert!(server.final_curve.is_some());
        server.offer
    };
    for (guess, key) in attack_each_blind_and_their_sum(ours) {
        // Chance alone gives 0 ± 0.12.
        assert!(correlation(&guess, &key).abs() < 0.4);
    }
}

/// Logs in to a server whose transfers add up to `element` whatever the client chooses. Returns
/// the length of each message that the client sent, how often its hook ran, and its error.
fn login_to_false_server(element: Element) -> (Vec<usize>, usize, Error) {
    let (server_cx, mut outbox, mut calls) = (&mut seeded(2), Outbox::new(), 0);
    let mut count = || calls += 1;
    let mut cx = seeded(3).with_hook(&mut count);
    let mut client =
        Login::new(&Credentials::new("alice", b"secret").unwrap(), Evaluator::Ot, &mut cx).unwrap();
    let mut lengths = Vec::new();
    let mut flight = |client: &mut Login, cx: &mut Context| {
        let mut outbox = Outbox::new();
        let next = || {
            matches!(client.next(&mut outbox, cx), Ok(Step::Send))
                .then(|| outbox.message().to_vec())
        };
        std::iter::from_fn(next).inspect(|message| lengths.push(message.len())).collect::<Vec<_>>()
    };

    let requests = flight(&mut client, &mut cx);
    let keys = [vec![element], vec![Element::ZERO; 128]].concat();
    let start = Start::read(&requests[1]).unwrap();
    let mut server = Transfers::<MlKemSender>::new(keys, &start, Arc::new(()), server_cx).unwrap();
    // It never takes a t, and has E0 for its final curve.
    (server.awaited, server.final_curve) = (0, Some(Curve::BASE));
    for request in &requests[2..] {
        server = server.receive(request, server_cx).unwrap();
    }
    let mut deliver = |message: &[u8]| {
        client.receive(message, &mut cx)?;
        flight(&mut client, &mut cx);
        Ok(())
    };
    while let Step::Send = server.next(&mut outbox, server_cx).unwrap() {
        deliver(outbox.message()).unwrap();
    }
    deliver(outbox.start(Kind::FinalCurve).put(Curve::BASE.as_bytes()).message()).unwrap();
    let (server_key, ciphertext) =
        (&xwing::SecretKey(server_cx.secret()).public_key(), &server_cx.nonce());
    Response {
        server_key,
        masking_nonce: &[0; 32],
        masked_envelope: &[0; 64],
        to_ephemeral: ciphertext,
        to_client: ciphertext,
    }
    .write(&mut outbox);
    deliver(outbox.message()).unwrap();
    let error = deliver(outbox.start(Kind::ServerProof).put(&[0; 32]).message()).unwrap_err();
    drop(cx);
    (lengths, calls, error)
}

#[test]
fn a_false_servers_element_changes_neither_the_work_nor_the_failure() {
    let (lengths, calls, error) = login_to_false_server(Element::random(&mut seeded(4)));
    assert_eq!((lengths.len(), error), (67, Error::Denied));
    let only = |index: usize, exponent: i32| {
        std::array::from_fn(|i| if i == index { exponent } else { 0 })
    };
    for exponents in [only(0, 0), only(0, 1), only(73, -1), only(73, 100), [-12; PRIME_COUNT]] {
        let chosen = login_to_false_server(Element::from_exponents(&exponents));
        assert_eq!((&chosen.0, chosen.2), (&lengths, error));
        // Only the number of rounds may differ, and that is luck. A skipped reduction or action
        // would take away a third or more.
        assert!(chosen.1.abs_diff(calls) < calls / 5, "{} against {calls}", chosen.1);
    }
}
