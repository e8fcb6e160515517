//! A batch's first message.

use velu_core::Error;
use velu_core::internal::aborted;
use velu_core::prf::{Input, Length};
use velu_core::wire::Reader;

use crate::Link;
use crate::kind::Kind;

const VERSION: u8 = 1;

/// Called with a number of inputs just before the message that gives the client their values. Until
/// then, all that it has of them is blinded. An error ends the batch.
pub type Pay<'a> = &'a (dyn Fn(usize) -> Result<(), Error> + Sync);

/// The most inputs that a client may ask about, and how it pays for them.
pub type Allowance<'a> = (usize, Pay<'a>);

#[derive(Clone, Copy)]
pub struct Request {
    pub length: Length,
    pub inputs: usize,
    pub session: [u8; 32],
}

impl Request {
    pub async fn send(method: u8, inputs: &[Input], link: &mut Link) -> Result<Self, Error> {
        let length = inputs.first().map_or(Length::BITS_128, Input::length);
        if inputs.iter().any(|input| input.length() != length) {
            return Err(Error::InputLength);
        }
        let count =
            u32::try_from(inputs.len()).map_err(|_| Error::Unsupported("number of inputs"))?;
        let (bits, session) = ((length.bits() as u16).to_le_bytes(), link.cx.nonce());
        link.send(Kind::BatchStart, &[&[VERSION, method], &bits, &count.to_le_bytes(), &session])
            .await;
        link.expect::<0>(Kind::Receipt).await?;
        Ok(Self { length, inputs: inputs.len(), session })
    }

    pub async fn receive(
        method: u8,
        length: Length,
        limit: usize,
        link: &mut Link,
    ) -> Result<Self, Error> {
        let message = link.receive().await;
        let mut reader = Reader::open(&message, Kind::BatchStart)?;
        if *reader.array()? != [VERSION, method] {
            return Err(Error::Unsupported("version or method of this batched OPRF"));
        }
        let (bits, inputs) = (reader.u16()?, u32::from_le_bytes(*reader.array()?) as usize);
        if inputs > 0 && bits != length.bits() {
            return Err(Error::InputLength);
        }
        if inputs > limit {
            return Err(aborted("the client asked about more items than it may"));
        }
        let session = *reader.last()?;
        link.send(Kind::Receipt, &[]).await;
        Ok(Self { length, inputs, session })
    }
}
