//! A PRF's input as the last fields of a command: its length in bits, and then 64 bytes.

use velu_core::internal::Compose;
use velu_core::internal::prf::{input_bytes, input_from_bytes};
use velu_core::prf::{Input, Length};
use velu_core::wire::Reader;
use velu_core::{Error, Outbox, Secret};

pub(crate) fn write_input<'o>(outbox: &'o mut Outbox, input: &Input) -> &'o mut Outbox {
    outbox.put_u16(input.length().bits()).put(input_bytes(input).expose())
}

pub(crate) fn read_input(mut reader: Reader) -> Result<Input, Error> {
    Ok(input_from_bytes(Length::new(reader.u16()?)?, Secret::from(*reader.last()?)))
}
