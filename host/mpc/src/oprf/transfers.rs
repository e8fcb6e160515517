//! The Naor-Reingold OPRF over OT, in any group: for each input, a transfer of a blinded key for
//! each bit, and then one final value that undoes the blinds.

use velu_core::internal::prf::bit;
use velu_core::prf::Input;
use velu_core::{Context, Error};
use zeroize::Zeroizing;

use super::{Pay, Request, on_every_core};
use crate::Link;
use crate::kind::Kind;
use crate::ot::{self, Batch, Chosen, Offer, Renew};

/// The inputs that share one OT batch. This bounds memory, and how long either side waits.
const GROUP: usize = 64;

/// The offers for a group's inputs, one after another.
struct Offers<O> {
    each: Vec<O>,
    bits: usize,
}

impl<O: Offer> Offer for Offers<O> {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        self.each[transfer / self.bits].message(transfer % self.bits, choice, message);
    }
}

/// `prepare` gives the offers and the final values for so many inputs.
pub async fn answer<S: ot::Sender + Renew, O: Offer, const FINAL: usize>(
    request: Request,
    message_bytes: usize,
    prepare: impl Fn(usize, &mut Context) -> (Vec<O>, Vec<[u8; FINAL]>),
    pay: Pay<'_>,
    link: &mut Link,
) -> Result<(), Error> {
    let bits = request.length.bits();
    let mut sender =
        S::new(Batch { session: request.session, transfers: 0, message_bytes }, &mut link.cx)?;
    for first in (0..request.inputs).step_by(GROUP) {
        let (each, finals) = prepare(GROUP.min(request.inputs - first), &mut link.cx);
        sender.renew(each.len() * bits)?;
        ot::send(&mut sender, &Offers { each, bits }, link).await?;
        pay(finals.len())?;
        link.send_long(Kind::Finals, finals.as_flattened()).await;
    }
    Ok(())
}

/// `finish` takes an input, the messages that it selected, and its final value.
pub async fn query<R: ot::Receiver + Renew, T: Send + Clone, const FINAL: usize>(
    request: Request,
    message_bytes: usize,
    inputs: &[Input],
    finish: impl Fn(&Input, &[u8], &[u8; FINAL], &mut Context) -> Result<T, Error> + Sync,
    link: &mut Link,
) -> Result<Vec<T>, Error> {
    let bits = request.length.bits();
    let mut receiver =
        R::new(Batch { session: request.session, transfers: 0, message_bytes }, &mut link.cx)?;
    let mut results = Vec::with_capacity(inputs.len());
    for group in inputs.chunks(GROUP) {
        let mut choices = Zeroizing::new(Vec::with_capacity(group.len() * bits));
        choices.extend(group.iter().flat_map(|input| (0..bits).map(|i| bit(input, i) == 1)));
        let mut chosen = Chosen::new(&choices, message_bytes);
        receiver.renew(choices.len())?;
        ot::receive(&mut receiver, &mut chosen, link).await?;
        let finals = link.receive_long(Kind::Finals, group.len() * FINAL).await?;

        let jobs = group
            .iter()
            .zip(chosen.messages().chunks(bits * message_bytes))
            .zip(finals.as_chunks().0);
        let finished: Result<Vec<T>, _> =
            on_every_core(jobs, &mut link.cx, |((input, messages), last), cx| {
                finish(input, messages, last, cx)
            });
        results.extend_from_slice(&finished?);
    }
    Ok(results)
}
