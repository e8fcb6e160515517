use std::collections::HashSet;

use super::*;
use crate::kind::Kind;
use crate::local::Tally;
use crate::seeded;

type ExtensionSender = extension::Sender<ml_kem::Receiver>;
type ExtensionReceiver = extension::Receiver<ml_kem::Sender>;

/// Transfers random messages, and checks that each choice got its own.
fn transfer<S: Sender, R: Receiver>(
    transfers: usize,
    message_bytes: usize,
    meddler: &mut dyn FnMut(&mut Vec<u8>),
) -> Result<Tally, Error> {
    let cx = &mut seeded((transfers + message_bytes) as u8);
    let batch = Batch { session: cx.nonce(), transfers, message_bytes };
    let mut sides = [(); 2].map(|()| vec![0; transfers * message_bytes]);
    sides.iter_mut().for_each(|side| cx.fill(side));
    let choices: Vec<_> = (0..transfers).map(|_| cx.nonce::<1>()[0] < 128).collect();
    let (offer, mut chosen) = (Pairs([&sides[0], &sides[1]]), Chosen::new(&choices, message_bytes));
    let (receiver, sender) =
        (receiver::<R>(batch, &mut chosen, cx), sender::<S>(batch, &offer, cx));
    let ((), (), tally) = crate::lockstep::run_through(receiver, sender, meddler, cx)?;
    for (j, message) in chosen.messages().chunks(message_bytes).enumerate() {
        assert_eq!(message, &sides[usize::from(choices[j])][j * message_bytes..][..message_bytes]);
    }
    Ok(tally)
}

fn extend(
    transfers: usize,
    length: usize,
    meddler: &mut dyn FnMut(&mut Vec<u8>),
) -> Result<Tally, Error> {
    transfer::<ExtensionSender, ExtensionReceiver>(transfers, length, meddler)
}

#[test]
fn the_extension_delivers_any_number_of_any_length() {
    for (transfers, length) in [(0, 32), (1, 1), (65, 33), (128, 32), (7, 5000), (33_000, 16)] {
        extend(transfers, length, &mut |_| {}).unwrap();
    }
    assert_eq!(extend(1, MAX_MESSAGE_BYTES + 1, &mut |_| {}).unwrap_err(), TOO_LARGE);
}

/// The attack on plain IKNP: flipping row i's choice in column i alone tests bit i of s.
#[test]
fn a_receiver_whose_columns_disagree_is_caught_before_any_message_is_sent() {
    let (mut offset, mut sent_messages) = (0, false);
    let column_bytes = 16 * (256 / 128 + 1);
    let mut cheat = |message: &mut Vec<u8>| match message[0] {
        kind if kind == Kind::Columns as u8 => {
            for byte in &mut message[1..] {
                let (column, within) = (offset / column_bytes, offset % column_bytes);
                *byte ^= u8::from(within == column / 8) << (column % 8);
                offset += 1;
            }
        }
        kind => sent_messages |= kind == Kind::Padded as u8,
    };
    let error = extend(256, 32, &mut cheat).unwrap_err();
    assert!(error.to_string().contains("consistency check") && !sent_messages);
}

#[test]
fn a_message_of_the_wrong_length_is_an_error() {
    for kind in [Kind::Columns, Kind::Challenge, Kind::Consistency, Kind::Padded] {
        let mut cut = |message: &mut Vec<u8>| {
            message.truncate(message.len() - usize::from(message[0] == kind as u8));
        };
        assert_eq!(extend(200, 32, &mut cut).unwrap_err(), velu_core::internal::wrong_length(kind));
    }
}

#[test]
fn no_pad_repeats_within_a_batch_or_after_a_renewal() {
    const TRANSFERS: usize = 100;
    let cx = &mut seeded(1);
    let batch = Batch { session: [0; 32], transfers: TRANSFERS, message_bytes: 48 };
    let sending = Routine::new(cx, async |link| {
        let (mut ot, zeros) = (ExtensionSender::new(batch, &mut link.cx)?, [0; 48 * TRANSFERS]);
        send(&mut ot, &Pairs([&zeros; 2]), link).await?;
        ot.renew(TRANSFERS)?;
        send(&mut ot, &Pairs([&zeros; 2]), link).await
    });
    let receiving = Routine::new(cx, async |link| {
        let mut ot = ExtensionReceiver::new(batch, &mut link.cx)?;
        assert_eq!(ot.renew(1), Err(Error::OutOfTurn));
        let mut chosen = Chosen::new(&[true; TRANSFERS], 48);
        receive(&mut ot, &mut chosen, link).await?;
        ot.renew(TRANSFERS)?;
        receive(&mut ot, &mut chosen, link).await?;
        Ok(chosen.messages().to_vec())
    });
    let mut pads = Vec::new();
    let mut record = |message: &mut Vec<u8>| {
        pads.extend(message.strip_prefix(&[Kind::Padded as u8]).unwrap_or_default());
    };
    let (_, messages, _) =
        crate::lockstep::run_through(sending, receiving, &mut record, cx).unwrap();
    assert_eq!(messages, [0; 48 * TRANSFERS]);
    assert_eq!(pads.chunks(16).collect::<HashSet<&[u8]>>().len(), 2 * 2 * 3 * TRANSFERS);
}

#[cfg(feature = "seal")]
mod on_seal {
    use super::*;

    fn bfv(transfers: usize, length: usize) -> Result<Tally, Error> {
        transfer::<bfv::Sender, bfv::Receiver>(transfers, length, &mut |_| {})
    }

    #[test]
    fn bfv_delivers_any_number_of_any_length() {
        // The last takes two flights, and each message is longer than a ciphertext.
        for (transfers, length) in [(1, 1), (512, 33), (7, 40_001)] {
            bfv(transfers, length).unwrap();
        }
        let batch = Batch { session: [0; 32], transfers: (1 << 25) + 1, message_bytes: 32 };
        assert_eq!(bfv::Sender::new(batch, &mut seeded(0)).err(), Some(TOO_LARGE));
    }

    #[test]
    fn bfv_sends_no_more_than_the_paper() {
        let setup = bfv(0, 32).unwrap().bytes;
        assert!(setup <= 256 << 10 && bfv(512, 32).unwrap().bytes - setup <= 384 << 10);
    }

    #[test]
    fn the_extension_runs_over_bfv() {
        type Sender = extension::Sender<bfv::Receiver>;
        transfer::<Sender, extension::Receiver<bfv::Sender>>(1000, 32, &mut |_| {}).unwrap();
    }
}

/// Steps two sides until the receiver's or the sender's message numbered `spoil` is cut short.
/// The side that gets it must fail, and from then on refuse everything, even the whole message.
fn assert_a_fault_is_final<S: Sender, R: Receiver>(spoil: usize) {
    let (cx, outbox) = (&mut seeded(1), &mut Outbox::new());
    let batch = Batch { session: [0; 32], transfers: 2, message_bytes: 2 };
    let (offer, chosen) = (&Pairs([b"abcd", b"ABCD"]), &mut Chosen::new(&[true, false], 2));
    let (mut sender, mut receiver) = (S::new(batch, cx).unwrap(), R::new(batch, cx).unwrap());
    for count in 0..=spoil {
        let to_sender = matches!(receiver.next(chosen, outbox, cx), Ok(Step::Send));
        assert!(to_sender || matches!(sender.next(offer, outbox, cx), Ok(Step::Send)));
        let message = outbox.message().to_vec();
        let mut deliver = |message: &[u8]| match to_sender {
            true => sender.receive(offer, message, cx),
            false => receiver.receive(chosen, message, cx),
        };
        if count < spoil {
            deliver(&message).unwrap();
            continue;
        }
        assert!(deliver(&message[..message.len() - 1]).is_err());
        assert_eq!(deliver(&message), Err(Error::OutOfTurn));
        let next = match to_sender {
            true => sender.next(offer, outbox, cx),
            false => receiver.next(chosen, outbox, cx),
        };
        assert_eq!(next.err(), Some(Error::OutOfTurn));
    }
}

#[test]
fn an_error_ends_either_side_of_every_ot() {
    (0..4).for_each(assert_a_fault_is_final::<ml_kem::Sender, ml_kem::Receiver>);
    [0, 64, 128]
        .into_iter()
        .for_each(assert_a_fault_is_final::<ExtensionSender, ExtensionReceiver>);
    #[cfg(feature = "seal")]
    assert_a_fault_is_final::<bfv::Sender, bfv::Receiver>(0);
}
