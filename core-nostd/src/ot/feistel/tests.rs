use super::*;
use crate::ot::{Batch, Offer, Receiver as _, Selection, Sender as _};
use crate::wire::Kind;
use crate::{Context, Error, Outbox, Step};

/// Message j of transfer i is the byte 4i + j, repeated.
struct Counting;

impl Offer for Counting {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        message.fill(4 * transfer as u8 + choice as u8);
    }
}

struct Chosen {
    choices: [u8; 23],
    messages: Vec<Vec<u8>>,
}

impl Selection for Chosen {
    fn choice(&self, transfer: usize) -> u32 {
        u32::from(self.choices[transfer] % 4)
    }

    fn accept(&mut self, transfer: usize, message: &[u8]) {
        assert_eq!(transfer, self.messages.len());
        self.messages.push(message.into());
    }
}

/// Runs a batch, checks what it delivers, and returns the messages on the link.
fn transfer(transfers: usize, message_bytes: usize, choices: [u8; 23]) -> Vec<Vec<u8>> {
    let (cx, outbox) = (&mut Context::seeded(transfers as u64), &mut Outbox::new());
    let batch = Batch { session: cx.nonce(), transfers, message_bytes };
    let (mut receiver, mut sender) =
        (Receiver::<23>::new(batch, cx).unwrap(), Sender::new(batch, cx).unwrap());
    let (mut chosen, mut link) = (Chosen { choices, messages: Vec::new() }, Vec::new());
    loop {
        match sender.next(&Counting, outbox, cx).unwrap() {
            Step::Send => receiver.receive(&mut chosen, outbox.message(), cx).unwrap(),
            Step::Receive => {
                assert!(matches!(receiver.next(&chosen, outbox, cx), Ok(Step::Send)));
                sender.receive(&Counting, outbox.message(), cx).unwrap();
            }
            Step::Done(()) => break,
        }
        link.push(outbox.message().to_vec());
    }
    assert!(matches!(receiver.next(&chosen, outbox, cx), Ok(Step::Done(()))));
    let expected = (0..transfers).map(|i| vec![4 * i as u8 + choices[i] % 4; message_bytes]);
    assert_eq!(chosen.messages, expected.collect::<Vec<_>>());

    let corrections = link.iter().find(|message| Kind::of(message) == Some(Kind::OtCorrections));
    assert_eq!(sender.receive(&Counting, corrections.unwrap(), cx), Err(Error::OutOfTurn));
    assert!(sender.next(&Counting, outbox, cx).is_err(), "a second set of choices ends the batch");
    link
}

#[test]
fn delivers_any_number_of_any_length_in_short_messages() {
    let cx = &mut Context::seeded(1);
    for (transfers, length) in [(0, 5), (1, 0), (3, 1), (5, 128), (20, 33), (23, 64)] {
        assert!(transfer(transfers, length, cx.nonce()).iter().all(|message| message.len() < 1400));
    }
    let batch = |transfers, message_bytes| Batch { session: [0; 32], transfers, message_bytes };
    assert!(
        Receiver::<23>::new(batch(24, 1), cx).is_err() && Sender::new(batch(1, 129), cx).is_err()
    );
}

#[test]
fn the_choices_change_nothing_but_the_corrections_and_the_pads() {
    let [zeros, threes] = [0, 3].map(|choice| transfer(8, 16, [choice; _]));
    assert_eq!(zeros[..40], threes[..40]);
    assert_eq!(threes[40][1..], [!zeros[40][1], !zeros[40][2]]);
    assert!(![[0, 0], [0xff, 0xff]].contains(&[zeros[40][1], zeros[40][2]]));

    // No two branches share either half of a ciphertext.
    let halves = zeros[8..40].iter().flat_map(|message| [&message[3..35], &message[1000..1032]]);
    assert_eq!(halves.collect::<std::collections::HashSet<_>>().len(), 64);
}
