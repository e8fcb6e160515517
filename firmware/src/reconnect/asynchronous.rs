//! The driver, over async streams.

use core::time::Duration;

use embedded_hal_async::delay::DelayNs;
use embedded_io_async::{Read, Write};
use velu_core::Context;
use velu_core::conversation::{Client, Resumption};

use super::delivery::{Delivery, milliseconds};
use super::{Delivered, Driver, Stopped, Storage};
use crate::{Buffers, Error, run_async};

/// As [`Connect`](super::Connect), for an async stream.
#[expect(async_fn_in_trait, reason = "as in `embedded-io-async`, a future need not be `Send`")]
pub trait ConnectAsync {
    /// A fault in connecting, or in the stream.
    type Error: embedded_io::Error;

    /// Opens a fresh stream, whose reads time out. Dropping it closes it.
    async fn connect(&mut self) -> Result<impl Read + Write<Error = Self::Error>, Self::Error>;
}

impl<N: ConnectAsync, D: DelayNs, S: Storage> Driver<N, D, S> {
    /// As [`send`](Self::send), computing in slices as [`run_async`] does.
    pub async fn send_async<'b>(
        &mut self,
        request: &[u8],
        reply: &'b mut [u8],
        now: Duration,
        buffers: &mut Buffers,
        cx: &mut Context<'_>,
    ) -> Result<Delivered<'b>, Stopped<N::Error>> {
        let kept = (&mut self.storage, &mut self.tickets_were_off);
        let mut delivery = Delivery::new((request, reply), kept, self.limits, now)?;
        loop {
            let ticket = delivery.plan()?;
            let outcome = match (self.network.connect().await, &ticket) {
                (Err(error), _) => Err(Error::Io(error)),
                (Ok(mut stream), Some(ticket)) => {
                    let party = &mut Resumption::new(ticket, &mut delivery);
                    run_async(party, &mut stream, buffers, cx)
                        .await
                        .map(|resumed| resumed.session_key)
                }
                (Ok(mut stream), None) => {
                    delivery.count_login()?;
                    let mut party =
                        Client::new(&self.credentials, self.evaluator, &mut delivery, cx);
                    let party = party.as_mut().map_err(|error| Stopped::Failed((*error).into()))?;
                    run_async(party, &mut stream, buffers, cx)
                        .await
                        .map(|done| done.logged_in.into_keys().0)
                }
            };
            match outcome {
                Ok(session_key) => return Ok(delivery.done(session_key)),
                Err(error) => {
                    let wait = delivery.failed(error, buffers.retry_after(), cx)?;
                    self.delay.delay_ms(milliseconds(wait)).await;
                }
            }
        }
    }
}
