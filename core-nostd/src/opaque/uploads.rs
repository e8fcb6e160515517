//! What every server reads of a registration.

use velu_asm::ct::{Mask, Public};

use super::{Invitation, Transcript};
use crate::Error;
use crate::wire::{Kind, Reader};

/// The invitation with which a registration request goes on, unless it is all zeros.
pub fn read_invitation(reader: &mut Reader) -> Result<Option<Invitation>, Error> {
    let code: &[u8; 16] = reader.array()?;
    Ok((!Mask::equal_bytes(code, &[0; 16]).reveal(Public::Wire)).then(|| (*code).into()))
}

/// What an upload holds, if its client has seen the same messages as this transcript.
pub fn read_upload<'m>(
    message: &'m [u8],
    length: usize,
    transcript: &Transcript,
) -> Result<&'m [u8], Error> {
    let mut reader = Reader::open(message, Kind::Upload)?;
    let upload = reader.bytes(length)?;
    (*reader.last()? == transcript.hash()).then_some(upload).ok_or(Error::Transcript)
}
