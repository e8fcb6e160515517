//! Spoiling one branch of one round must not show whether the client took that branch.

use velu::oprf::{Pool, Server};
use velu_core::internal::hash::{Xof, kmac};
use velu_core::internal::opaque::Transcript;
use velu_core::internal::opaque::default::{ClientProof, Response, key_schedule};
use velu_core::internal::opaque::mask_envelope;
use velu_core::internal::opaque::read_request;
use velu_core::internal::xwing;
use velu_core::oprf::{Client, Evaluator, Window};
use velu_core::prf::{Input, Key};
use velu_core::wire::Kind;
use velu_core::{Outbox, Secret};

use crate::support::{World, bad_curves, run_both, seeded};

/// The branch that alice's password takes in a round.
fn alices_choice(round: usize, width: usize) -> usize {
    let x = Xof::new("velu opaque password").and(b"\x05alicesecret").finish::<16>();
    (u128::from_le_bytes(*x.expose()) >> (round * width)) as usize % (1 << width)
}

/// Overwrites part of the message of this kind and number.
fn spoiler(kind: Kind, number: usize, offset: usize, bytes: &[u8]) -> impl Fn(&mut Vec<u8>) {
    move |message| {
        if message.starts_with(&[kind as u8, number as u8, 0]) {
            message[3 + offset..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

/// Someone on the link who has stolen alice's record. They spoil the server's messages, and then
/// write a response of their own that suits what the client has seen.
struct Thief {
    record: Vec<u8>,
    transcript: Transcript,
    ephemeral_key: xwing::PublicKey,
    shared: [Secret<32>; 2],
    /// What the thief cannot know, because it takes the server's secret key to find out.
    envelope_opened: Option<bool>,
}

impl Thief {
    fn new(world: &World) -> Self {
        let record = world.records.lock().unwrap()["alice"].to_bytes()[18..].to_vec();
        Self {
            record,
            transcript: Transcript::default(),
            ephemeral_key: [0; _],
            shared: [Secret::zero(), Secret::zero()],
            envelope_opened: None,
        }
    }

    fn meddle(&mut self, message: &mut Vec<u8>) {
        match Kind::of(message).unwrap() {
            Kind::Login => {
                self.ephemeral_key = *read_request(message, Kind::Login).unwrap().2.last().unwrap()
            }
            Kind::Response => {
                let (client_key, rest) = self.record.split_first_chunk().unwrap();
                let (masking_key, envelope) = rest.split_at(32);
                let [ephemeral, client] = [&self.ephemeral_key, client_key]
                    .map(|key| xwing::encapsulate(key, &mut seeded(3)).unwrap());
                let masked =
                    mask_envelope(envelope, masking_key, &[0; 32], &self.transcript.hash());
                let mut outbox = Outbox::new();
                Response {
                    masking_nonce: &[0; 32],
                    masked_envelope: masked.expose(),
                    to_ephemeral: &ephemeral.0,
                    to_client: &client.0,
                    ..Response::read(message).unwrap()
                }
                .write(&mut outbox);
                (*message, self.shared) = (outbox.message().to_vec(), [ephemeral.1, client.1]);
            }
            Kind::ClientProof => {
                let proof = ClientProof::read(message).unwrap();
                let with_server = xwing::SecretKey(kmac(&World::SEED, "velu server key 1", &[]))
                    .decapsulate(proof.to_server);
                let keys = key_schedule(
                    [&self.shared[0], &self.shared[1], &with_server],
                    &self.transcript,
                    proof.to_server,
                );
                self.envelope_opened = Some(keys.client_mac.expose() == proof.mac);
            }
            _ => {}
        }
        self.transcript.add(message);
    }
}

/// Logs in with the right password over a spoiled link, and checks that the client sees what it
/// sees with a wrong one. With a thief, returns whether its envelope opened.
fn fails_like(
    wrong: &[(u8, usize)],
    world: &World,
    evaluator: Evaluator,
    spoil: impl Fn(&mut Vec<u8>),
    with_thief: bool,
) -> Option<bool> {
    let mut thief = Thief::new(world);
    let ending = world.login("alice", "secret", evaluator, &mut |message| {
        spoil(message);
        if with_thief {
            thief.meddle(message);
        }
    });
    assert!(ending.client.unwrap_err().is_denied());
    assert_eq!(ending.server.unwrap().unwrap_err(), velu_core::Error::Denied);
    assert_eq!(ending.trace, wrong);
    thief.envelope_opened
}

fn wrong_password_trace(world: &World, evaluator: Evaluator) -> Vec<(u8, usize)> {
    let trace = world.login("alice", "wrong", evaluator, &mut |_| {}).trace;
    assert_eq!(
        trace[trace.len() - 2..],
        [(Kind::ClientProof as u8, 1153), (Kind::Refusal as u8, 2)]
    );
    trace
}

#[test]
fn a_spoiled_opus_entry_fails_the_login_at_its_last_step() {
    let (world, evaluator, round) = (World::new(), Evaluator::Opus(Window::Two), 17);
    let (wrong, chosen) = (wrong_password_trace(&world, evaluator), alices_choice(round, 2));
    for (entry, with_thief) in
        [(chosen, false), (chosen ^ 1, false), (chosen, true), (chosen ^ 2, true)]
    {
        let ordinary = bad_curves()[4].0;
        let opened = fails_like(
            &wrong,
            &world,
            evaluator,
            spoiler(Kind::OpusTable, round, 64 * entry, &ordinary),
            with_thief,
        );
        assert_eq!(opened, with_thief.then_some(entry != chosen));
    }
}

/// Every entry, at a length short enough to try them all.
#[test]
fn no_opus_entry_changes_what_the_client_does() {
    let mut cx = seeded(1);
    let input = Input::from_bits(&[false, true, true, false]).unwrap();
    let key = Key::new(cx.secret(), input.length());
    let right = key.evaluate_vartime(&input, &mut cx).unwrap().output();
    let spoilers: Vec<_> = bad_curves().iter().map(|(curve, _)| *curve).chain([[0; 64]]).collect();
    for window in [Window::One, Window::Two, Window::Four] {
        let (width, mut traces) = (window.bits(), Vec::new());
        for (round, entry) in
            (0..4 / width).flat_map(|round| (0..1 << width).map(move |entry| (round, entry)))
        {
            let client = Client::new(input.clone(), Evaluator::Opus(window), &mut cx).unwrap();
            let mut spoil = spoiler(
                Kind::OpusTable,
                round,
                64 * entry,
                &spoilers[(round + entry + width) % spoilers.len()],
            );
            let ending =
                run_both(client, Server::new(key.clone(), Pool::empty()), &mut spoil, &mut cx);
            let chosen = entry == (0b0110 >> (round * width)) % (1 << width);
            assert_eq!(ending.client.unwrap().output().expose() != right.expose(), chosen);
            traces.push(ending.trace);
        }
        assert!(traces.iter().all(|trace| *trace == traces[0]));
    }
}

#[test]
fn a_spoiled_ot_fails_the_login_at_its_last_step() {
    let world = World::new();
    let wrong = wrong_password_trace(&world, Evaluator::Ot);
    let (ciphertext, padded) = (|branch: usize| 801 * branch, |branch: usize| 801 * branch + 768);

    // Each transfer in turn, in one branch of its request or of its reply.
    for transfer in 0..64 {
        let branch = transfer / 3 % 4;
        let (kind, offset) = [
            (Kind::OtRequest, 32 + 768 * branch),
            (Kind::OtReply, ciphertext(branch)),
            (Kind::OtReply, padded(branch)),
        ][transfer % 3];
        fails_like(&wrong, &world, Evaluator::Ot, spoiler(kind, transfer, offset, &[0; 33]), false);
    }
    for (transfer, branch) in
        [0, 63].into_iter().flat_map(|transfer| (0..4).map(move |branch| (transfer, branch)))
    {
        for offset in [ciphertext(branch), padded(branch)] {
            let opened = fails_like(
                &wrong,
                &world,
                Evaluator::Ot,
                spoiler(Kind::OtReply, transfer, offset, &[0xff; 33]),
                true,
            );
            assert_eq!(opened, Some(branch != alices_choice(transfer, 2)));
        }
    }
}
