//! The async driver.

use core::future::poll_fn;
use core::mem;
use core::task::Poll;

use embedded_io_async::{Read, Write};
use velu_core::{Context, Party, Step};

use crate::{Buffers, Error};

/// As [`run`](crate::run), over an async stream.
///
/// It yields between the slices of [`Party::work`], and after every read and message. No slice of one
/// of Velu's clients takes a Cortex-M33 more than ten million instructions, unless it is given a
/// stretching function of your own.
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
    let sliced = Sliced { was: cx.set_sliced(true), cx };
    drive(party, stream, buffers, sliced.cx).await.map_err(|error| error.of(party))
}

/// Gives a context its setting back, even if the future is dropped.
struct Sliced<'a, 'hook> {
    cx: &'a mut Context<'hook>,
    was: bool,
}

impl Drop for Sliced<'_, '_> {
    fn drop(&mut self) {
        self.cx.set_sliced(self.was);
    }
}

async fn drive<P: Party, S: Read + Write>(
    party: &mut P,
    stream: &mut S,
    buffers: &mut Buffers,
    cx: &mut Context<'_>,
) -> Result<P::Output, Error<S::Error>> {
    loop {
        // The first slice must not share its turn with whatever made the party. Nor may a stream
        // that is always ready starve its own network task.
        yield_now().await;
        if party.work(cx)? {
            continue;
        }
        match party.next(&mut buffers.outbox, cx)? {
            Step::Send => stream.write_all(buffers.frame()?).await.map_err(Error::Io)?,
            Step::Receive => {
                stream.flush().await.map_err(Error::Io)?;
                while !buffers.inbox.poll()? {
                    let read = stream.read(buffers.inbox.space()).await;
                    buffers.inbox.filled(read)?;
                    yield_now().await;
                }
                party.receive(buffers.inbox.message(), cx)?;
            }
            Step::Done(output) => return Ok(output),
        }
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
