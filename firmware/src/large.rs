//! The commands at CSIDH-1024 and CSIDH-2048, with the features of those names.

use embedded_io::{Read, Write};
use velu_core::internal::Compose;
use velu_core::large::{self, Member};
use velu_core::{Context, Party};
use velu_device::{Command, Kind, Size, Task};

use crate::Error;
use crate::blocking::{Link, Pacing};

/// Carries out the command in the inbox, and leaves the start of an answer in the outbox.
#[inline(never)]
pub(crate) fn dispatch<S: Read + Write>(
    link: &mut Link<S>,
    cx: &mut Context,
) -> Result<(), Error<S::Error>> {
    let Command::Large { size, task, .. } = Command::read(link.buffers.inbox.message())? else {
        return Err(velu_core::Error::OutOfTurn.into());
    };
    let exchange = match task {
        Task::Group(position) if cfg!(feature = "dh") => Task::Group(position),
        Task::Group(_) => return Err(velu_core::Error::Unsupported("`dh` feature").into()),
        Task::Opus(window, input) => Task::Opus(window, input),
        _ if cfg!(feature = "queries") => {
            return Ok(task.answer(size, &mut link.buffers.outbox, cx)?);
        }
        _ => return Err(velu_core::Error::Unsupported("`queries` feature").into()),
    };
    match size {
        #[cfg(feature = "csidh-1024")]
        Size::Bits1024 => take_part::<large::Csidh1024, _>(exchange, link, cx),
        #[cfg(feature = "csidh-2048")]
        Size::Bits2048 => take_part::<large::Csidh2048, _>(exchange, link, cx),
        #[allow(unreachable_patterns, reason = "a build may have both sizes")]
        _ => Err(size.unsupported().into()),
    }
}

fn take_part<P: large::Size, S: Read + Write>(
    exchange: Task<'static>,
    link: &mut Link<S>,
    cx: &mut Context,
) -> Result<(), Error<S::Error>> {
    match exchange {
        Task::Group(position) if cfg!(feature = "dh") => {
            let secret = drive(|cx| Member::<P>::new(position, cx), link, cx)?;
            link.buffers.outbox.start(Kind::Answer).put(&secret.fingerprint());
        }
        #[cfg(feature = "opus")]
        Task::Opus(window, input) => {
            let value = drive(|cx| large::opus::Client::<P>::new(input, window, cx), link, cx)?;
            link.buffers.outbox.start(Kind::Answer).put(value.curve().as_bytes());
        }
        _ => return Err(velu_core::Error::Unsupported("OPRF evaluator").into()),
    }
    Ok(())
}

/// It is never inlined, so that one party at a time takes stack.
#[inline(never)]
fn drive<P: Party, S: Read + Write>(
    party: impl FnOnce(&mut Context) -> P,
    link: &mut Link<S>,
    cx: &mut Context,
) -> Result<P::Output, Error<S::Error>> {
    link.drive(&mut party(cx), Pacing::OnRequest, cx)
}
