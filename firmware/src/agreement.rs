//! The commands behind `velu dh` and `velu group`, with the `dh` feature.

use embedded_io::{Read, Write};
use velu_core::Context;
use velu_core::group::{Member, Position};
use velu_core::internal::Compose;
use velu_device::{Agreement, Command, Kind, Query};

use crate::Error;
use crate::blocking::{Link, Pacing};

/// Carries out the command in the inbox, and leaves the start of an answer in the outbox.
#[inline(never)]
pub(crate) fn dispatch<S: Read + Write>(
    link: &mut Link<S>,
    cx: &mut Context,
) -> Result<(), Error<S::Error>> {
    if cfg!(feature = "dh")
        && let Command::Agreement { agreement, portable } =
            Command::read(link.buffers.inbox.message())?
    {
        Query::select_backend(portable)?;
        return match agreement {
            Agreement::Group(position) => join(position, link, cx),
            _ => Ok(agreement.answer(&mut link.buffers.outbox, cx)?),
        };
    }
    Err(velu_core::Error::Unsupported("`dh` feature").into())
}

#[inline(never)]
fn join<S: Read + Write>(
    position: Position,
    link: &mut Link<S>,
    cx: &mut Context,
) -> Result<(), Error<S::Error>> {
    let secret = link.drive(&mut Member::new(position, cx), Pacing::OnRequest, cx)?;
    link.buffers.outbox.start(Kind::Answer).put(&secret.fingerprint());
    Ok(())
}
