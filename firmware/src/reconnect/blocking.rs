//! The driver, over blocking streams.

use core::time::Duration;

use embedded_hal::delay::DelayNs;
use embedded_io::{Read, Write};
use velu_core::Context;
use velu_core::conversation::{Client, Resumption};

use super::delivery::{Delivery, milliseconds};
use super::{Delivered, Driver, Stopped, Storage};
use crate::{Buffers, Error, run};

/// A way to reach the server.
pub trait Connect {
    /// A fault in connecting, or in the stream.
    type Error: embedded_io::Error;

    /// Opens a fresh stream, whose reads time out. Dropping it closes it.
    fn connect(&mut self) -> Result<impl Read + Write<Error = Self::Error>, Self::Error>;
}

impl<N: Connect, D: DelayNs, S: Storage> Driver<N, D, S> {
    /// Sends one message, and leaves the server's answer in `reply`.
    ///
    /// A message whose answer is lost is sent again, so number those that must take effect once.
    ///
    /// The limit on logins recovers by `now`. Its clock must run on through sleep and resets, or else
    /// the device must stay up for as long as [`Stopped::LoginsSpent`] says. The network must not be
    /// able to set it.
    pub fn send<'b>(
        &mut self,
        request: &[u8],
        reply: &'b mut [u8],
        now: Duration,
        buffers: &mut Buffers,
        cx: &mut Context,
    ) -> Result<Delivered<'b>, Stopped<N::Error>> {
        let kept = (&mut self.storage, &mut self.tickets_were_off);
        let mut delivery = Delivery::new((request, reply), kept, self.limits, now)?;
        loop {
            let ticket = delivery.plan()?;
            let outcome = match (self.network.connect(), &ticket) {
                (Err(error), _) => Err(Error::Io(error)),
                (Ok(mut stream), Some(ticket)) => {
                    let party = &mut Resumption::new(ticket, &mut delivery);
                    run(party, &mut stream, buffers, cx).map(|resumed| resumed.session_key)
                }
                (Ok(mut stream), None) => {
                    delivery.count_login()?;
                    let mut party =
                        Client::new(&self.credentials, self.evaluator, &mut delivery, cx);
                    let party = party.as_mut().map_err(|error| Stopped::Failed((*error).into()))?;
                    run(party, &mut stream, buffers, cx).map(|done| done.logged_in.into_keys().0)
                }
            };
            match outcome {
                Ok(session_key) => return Ok(delivery.done(session_key)),
                Err(error) => {
                    let wait = delivery.failed(error, buffers.retry_after(), cx)?;
                    self.delay.delay_ms(milliseconds(wait));
                }
            }
        }
    }
}
