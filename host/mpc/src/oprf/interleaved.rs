//! OPUS for many inputs (Figure 13 of the paper): each round of every input travels in one flight,
//! under that input's label.

use velu_core::internal::Compose;
use velu_core::internal::aborted;
use velu_core::internal::oprf::Rounds;
use velu_core::oprf::{Client, Evaluator, Window};
use velu_core::prf::{Input, Key, Value};
use velu_core::wire::{self, Reader};
use velu_core::{Context, Error, Outbox, Party, Step};

use super::{Pay, Request, on_every_core};
use crate::Link;
use crate::kind::Kind;

/// Two bits at a time take the fewest actions of both sides together.
const WINDOW: Window = Window::Two;

/// One for each window, and one to finalise.
fn rounds(request: Request) -> usize {
    request.length.bits() / WINDOW.bits() + 1
}

/// Every input's message of one round, in order.
async fn receive_flight(inputs: usize, link: &mut Link) -> Result<Vec<Vec<u8>>, Error> {
    let mut flight = Vec::new();
    for label in 0..inputs as u32 {
        let message = link.receive().await;
        let mut reader = Reader::open(&message, Kind::Labelled)?;
        if *reader.array()? != label.to_le_bytes() {
            return Err(aborted("an OPUS message has the label of another item"));
        }
        flight.push(reader.rest().to_vec());
    }
    Ok(flight)
}

/// Has `step` make each state's next state and message, a few at a time, so that the
/// peer keeps hearing from us.
async fn send_flight<S: Send, T: Send>(
    states: impl IntoIterator<Item = S>,
    step: impl Fn(S, &mut Outbox, &mut Context) -> Result<T, Error> + Sync,
    link: &mut Link,
) -> Result<Vec<T>, Error> {
    let (mut states, mut next) = (states.into_iter().peekable(), Vec::new());
    while states.peek().is_some() {
        let slice = states.by_ref().take(rayon::current_num_threads().max(16));
        let stepped: Result<Vec<_>, Error> = on_every_core(slice, &mut link.cx, |state, cx| {
            let mut outbox = Outbox::new();
            Ok((step(state, &mut outbox, cx)?, outbox.message().to_vec()))
        });
        for (state, message) in stepped? {
            link.send(Kind::Labelled, &[&(next.len() as u32).to_le_bytes(), &message]).await;
            next.push(state);
        }
    }
    Ok(next)
}

pub async fn answer(
    request: Request,
    key: &Key,
    pay: Pay<'_>,
    link: &mut Link,
) -> Result<(), Error> {
    // Made when an input is first seen, so that memory follows what the client has really sent.
    let mut states: Vec<Rounds> = Vec::new();
    for round in 1..=rounds(request) {
        let mut earlier = states.into_iter();
        let flight = receive_flight(request.inputs, link).await?;
        if round == rounds(request) {
            pay(request.inputs)?;
        }
        let step = |(state, message): (Option<Rounds>, Vec<u8>),
                    outbox: &mut Outbox,
                    cx: &mut Context| {
            let mut state = state.unwrap_or_else(|| Rounds::new(key, WINDOW)).receive(&message)?;
            if let Step::Done(curve) = state.next(outbox, cx) {
                outbox.start(wire::Kind::FinalCurve).put(curve.as_bytes());
            }
            Ok(state)
        };
        states =
            send_flight(flight.into_iter().map(|message| (earlier.next(), message)), step, link)
                .await?;
    }
    Ok(())
}

pub async fn query(
    request: Request,
    inputs: &[Input],
    link: &mut Link,
) -> Result<Vec<Value>, Error> {
    let mut clients = Vec::with_capacity(inputs.len());
    for input in inputs {
        let mut client = Client::new(input.clone(), Evaluator::Opus(WINDOW), &mut link.cx)?;
        // The request stands in for each client's opening message.
        client.next(&mut Outbox::new(), &mut link.cx)?;
        clients.push(client);
    }
    let resume = |(client, message): (&mut Client, Option<Vec<u8>>),
                  outbox: &mut Outbox,
                  cx: &mut Context| {
        if let Some(message) = message {
            client.receive(&message, cx)?;
        }
        client.next(outbox, cx)
    };
    let mut flight = Vec::new().into_iter();
    for _ in 0..rounds(request) {
        send_flight(clients.iter_mut().map(|client| (client, flight.next())), resume, link).await?;
        flight = receive_flight(inputs.len(), link).await?.into_iter();
    }
    on_every_core(clients.iter_mut().zip(flight.map(Some)), &mut link.cx, |job, cx| {
        match resume(job, &mut Outbox::new(), cx)? {
            Step::Done(value) => Ok(value),
            _ => Err(Error::OutOfTurn),
        }
    })
}
