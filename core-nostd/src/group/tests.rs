use super::log::Slot;
use super::*;
use crate::wire::Kind;
use crate::{CurveFault, GroupFault};

const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];
type Message = Vec<Vec<u8>>;

/// Steps a party until it is done or has read all of `input`, and returns what it wrote.
fn feed(
    member: &mut Member,
    input: Message,
    cx: &mut Context,
) -> Result<(Message, Option<SharedSecret>), Error> {
    let (mut input, mut output, mut outbox) = (input.into_iter(), Vec::new(), Outbox::new());
    loop {
        match member.next(&mut outbox, cx)? {
            Step::Send => output.push(outbox.message().to_vec()),
            Step::Receive => match input.next() {
                Some(frame) => member.receive(&frame, cx)?,
                None => return Ok((output, None)),
            },
            Step::Done(secret) => return Ok((output, Some(secret))),
        }
    }
}

/// Each party's fingerprint, or the first party to fail. `meddle` gets each message's number.
fn run(
    parties: usize,
    meddle: impl Fn(usize, &mut Message),
) -> Result<Vec<[u8; 32]>, (usize, Error)> {
    let (cx, roster) = (&mut Context::seeded(parties as u64), &NAMES[..parties]);
    let mut members: Vec<_> =
        roster.iter().map(|name| Member::new(Position::new(roster, name).unwrap(), cx)).collect();
    let (mut message, mut fingerprints) = (Vec::new(), Vec::new());
    for (number, i) in (0..parties).chain((0..parties - 1).rev()).enumerate() {
        if number < parties {
            assert_eq!(message.len(), Position::new(roster, roster[i]).unwrap().upflow_frames());
        }
        let (output, secret) = feed(&mut members[i], message, cx).map_err(|error| (i, error))?;
        assert_eq!(output.is_empty(), number == 2 * parties - 2, "there are 2n - 2 messages");
        fingerprints.extend(secret.map(|secret| secret.fingerprint()));
        message = output;
        meddle(number, &mut message);
    }
    Ok(fingerprints)
}

fn replace_curve(frame: &mut [u8], coefficient: u8) {
    frame[5..].fill(0);
    frame[5] = coefficient;
}

#[test]
fn everyone_gets_the_same_key() {
    for parties in [2, 5] {
        let fingerprints = run(parties, |_, _| {}).unwrap();
        assert_eq!(fingerprints, vec![fingerprints[0]; parties]);
    }
}

#[test]
fn the_largest_log_has_every_key_once_in_each_strand_but_its_own() {
    let parties = MAX_PARTIES as u16;
    let slots =
        core::iter::successors(Some(Slot::first(parties)), |slot| slot.next(parties, parties));
    let expected = (0..parties).flat_map(|strand| {
        let authors = strand.checked_sub(1).into_iter().chain(strand + 1..parties);
        authors.map(move |author| Slot { strand, author })
    });
    assert!(slots.eq(expected));
}

#[test]
fn a_bad_curve_stops_the_party_that_receives_it() {
    for (number, victim) in [(0, 1), (1, 2), (2, 1), (3, 0)] {
        let outcome = run(3, |at, message| {
            if at == number {
                replace_curve(message.last_mut().unwrap(), 1);
            }
        });
        assert_eq!(outcome, Err((victim, CurveFault::Ordinary.into())));
    }
}

/// A = 6 is a valid curve, so only the log can give it away.
#[test]
fn no_valid_curve_can_be_replaced_unnoticed() {
    for (number, entries) in [1, 3, 5, 5].into_iter().enumerate() {
        for entry in 1..=entries {
            let outcome = run(3, |at, message| {
                if at == number {
                    replace_curve(&mut message[entry], 6);
                }
            });
            match outcome {
                Ok(fingerprints) => assert_ne!(fingerprints, vec![fingerprints[0]; 3]),
                Err((_, error)) => assert_eq!(error, GroupFault::AlteredLog.into()),
            }
        }
    }
}

#[test]
fn rosters_and_order_are_checked() {
    let fails = |meddle: fn(&mut Message), error: Error| {
        assert_eq!(run(2, |_, message| meddle(message)), Err((1, error)));
    };
    fails(|message| message[0][1] = 3, Error::Unsupported("version of the group protocol"));
    fails(|message| message[0][1] = 2, GroupFault::OtherPrime.into());
    fails(|message| message[0][4] = 1, GroupFault::OutOfOrder.into());
    fails(|message| message[0][6] ^= 1, GroupFault::OtherRoster.into());
    fails(|message| message[1][1] = 0, GroupFault::OutOfOrder.into());
    fails(|message| message[1].push(0), Error::Length(Kind::GroupEntry));

    for roster in [&["a"][..], &["a", "a"], &["a", ""], &["a", "b\n"]] {
        assert_eq!(Position::new(roster, "a"), Err(GroupFault::Roster.into()));
    }
    assert_eq!(Position::new(&["a", "b"], "c"), Err(GroupFault::NotOnRoster.into()));
    assert_ne!(Position::new(&["a", "bc", "d"], "a"), Position::new(&["a", "b", "cd"], "a"));
}
