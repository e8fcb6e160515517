//! The async driver.

use core::future::poll_fn;
use core::mem;
use core::task::Poll;

use embedded_io_async::{Read, Write};
use velu_core::{Context, Party, Step};

use crate::{Buffers, Error};

/// As [`run`](crate::run), over an async stream.
///
/// It yields after every message, but computes between two without yielding, for as long as one
/// group action. Tasks that cannot wait that long need an executor of higher priority.
///
/// Dropping the future abandons the exchange. The next one needs a new party and a new stream.
pub async fn run_async<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context<'_>,
) -> Result<P::Output, Error<S::Error>> {
    buffers.reset();
    resume_async(party, stream, buffers, cx).await
}

/// As [`resume`](crate::resume), over an async stream.
pub async fn resume_async<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context<'_>,
) -> Result<P::Output, Error<S::Error>> {
    drive(party, stream, buffers, cx).await.map_err(|error| error.of(party))
}

async fn drive<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context<'_>,
) -> Result<P::Output, Error<S::Error>> {
    loop {
        match party.next(&mut buffers.outbox, cx)? {
            Step::Send => stream.write_all(buffers.frame()?).await.map_err(Error::Io)?,
            Step::Receive => {
                stream.flush().await.map_err(Error::Io)?;
                while !buffers.inbox.poll()? {
                    let read = stream.read(buffers.inbox.space()).await;
                    buffers.inbox.filled(read)?;
                }
                party.receive(buffers.inbox.message(), cx)?;
            }
            Step::Done(output) => return Ok(output),
        }
        // A stream that is always ready would otherwise starve its own network task.
        yield_now().await;
    }
}

async fn yield_now() {
    let mut yielded = false;
    poll_fn(|task| {
        if mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
