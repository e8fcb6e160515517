//! Runs two parties in turn, on one thread.

use std::time::{Duration, Instant};

use velu_core::{Context, Error, Outbox, Party, Step};

/// What an exchange took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// The length of both sides' messages, without frames.
    pub bytes: u64,
    /// How often the first party stopped sending to wait for an answer.
    pub round_trips: u64,
    /// Each party's time.
    pub times: [Duration; 2],
}

/// Hands each message over as soon as it is written, so that none piles up.
pub fn run<A: Party, B: Party>(
    first: A,
    second: B,
    cx: &mut Context,
) -> Result<(A::Output, B::Output, Tally), Error> {
    run_through(first, second, &mut |_| {}, cx)
}

/// Like [`run`], but `meddler` may change each message on its way.
pub fn run_through<A: Party, B: Party>(
    mut first: A,
    mut second: B,
    meddler: &mut dyn FnMut(&mut Vec<u8>),
    cx: &mut Context,
) -> Result<(A::Output, B::Output, Tally), Error> {
    let (mut outboxes, mut message) = ([Outbox::new(), Outbox::new()], Vec::new());
    let (mut tally, mut first_sent_last) = (Tally::default(), false);
    loop {
        let a = timed(&mut tally.times[0], || first.next(&mut outboxes[0], cx))?;
        let b = timed(&mut tally.times[1], || second.next(&mut outboxes[1], cx))?;
        let from_first = match (a, b) {
            (Step::Done(a), Step::Done(b)) => return Ok((a, b, tally)),
            (Step::Send, Step::Receive) => true,
            (Step::Receive, Step::Send) => false,
            _ => return Err(Error::OutOfTurn),
        };
        outboxes[usize::from(!from_first)].message().clone_into(&mut message);
        meddler(&mut message);
        tally.bytes += message.len() as u64;
        tally.round_trips += u64::from(first_sent_last && !from_first);
        first_sent_last = from_first;
        match from_first {
            true => timed(&mut tally.times[1], || second.receive(&message, cx))?,
            false => timed(&mut tally.times[0], || first.receive(&message, cx))?,
        }
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
