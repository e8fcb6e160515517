//! Writing and reading the fields of a message. Integers are little-endian.

use core::fmt;
use core::time::Duration;

use heapless::Vec;
use velu_asm::ct::{Public, declassify};
use zeroize::ZeroizeOnDrop;

use super::Kind;
use crate::{Error, Refusal};

/// The most bytes in a message, its kind included.
pub const MAX_MESSAGE: usize = 4096;

/// A buffer for one outgoing message. All of it is zeroed on drop, whatever its length is by then.
#[derive(ZeroizeOnDrop)]
pub struct Outbox {
    pub(crate) bytes: Vec<u8, MAX_MESSAGE>,
}

impl Outbox {
    /// An empty outbox.
    pub const fn new() -> Self {
        Self { bytes: Vec::new() }
    }

    /// The message that was written last.
    pub fn message(&self) -> &[u8] {
        &self.bytes
    }

    /// Writes a message: its kind, and then its fields end to end. The kinds from `0x80` up are
    /// free for applications. A message of more than [`MAX_MESSAGE`] bytes is an error.
    pub fn write(&mut self, kind: impl Into<u8>, fields: &[&[u8]]) -> Result<(), Error> {
        let free =
            fields.iter().try_fold(MAX_MESSAGE - 1, |free, field| free.checked_sub(field.len()));
        free.ok_or(Error::TooLong("message"))?;
        fields.iter().fold(self.start(kind), |outbox, field| outbox.put(field));
        Ok(())
    }

    /// Puts a kind in front of the message, and returns what is now its first field.
    #[cfg(feature = "channel")]
    pub(crate) fn nest(&mut self, kind: Kind) -> &mut [u8] {
        self.bytes.insert(0, kind as u8).expect("the caller has checked the length");
        &mut self.bytes[1..]
    }

    /// Appends a field of zeros, for the caller to fill and to declassify.
    #[cfg(any(feature = "enrolment", feature = "tickets"))]
    pub(crate) fn extend(&mut self, length: usize) -> &mut [u8] {
        let start = self.bytes.len();
        self.bytes.resize(start + length, 0).expect("the message is known to fit");
        &mut self.bytes[start..]
    }
}

/// Writes a message field by field, for protocols whose messages are known to fit.
pub trait Compose {
    /// Begins a new message.
    fn start(&mut self, kind: impl Into<u8>) -> &mut Self;
    /// Appends a field. It panics if there is no room.
    fn put(&mut self, field: &[u8]) -> &mut Self;
    /// Appends a number below 2^16.
    fn put_u16(&mut self, value: usize) -> &mut Self;
    /// Appends an explanation for people, cut short if it does not fit.
    fn put_text(&mut self, text: &dyn fmt::Display) -> &mut Self;

    /// Writes a whole refusal. Only that of a bad message carries the explanation.
    fn refuse(&mut self, code: u8, explanation: &dyn fmt::Display) -> &mut Self {
        let refusal = self.start(Kind::Refusal).put(&[code]);
        if code == Refusal::BadMessage as u8 { refusal.put_text(explanation) } else { refusal }
    }

    /// Writes the refusal of an error. That of a throttled client says how long to wait, if given.
    fn refuse_error(&mut self, error: Error, wait: Option<Duration>) -> &mut Self {
        let refusal = self.refuse(error.refusal_code(), &error);
        let Some(wait) = wait.filter(|_| error == Error::Refused(Refusal::Throttled)) else {
            return refusal;
        };
        let seconds = wait.as_secs().saturating_add((wait.subsec_nanos() > 0).into());
        refusal.put(&u32::try_from(seconds).unwrap_or(u32::MAX).to_le_bytes())
    }
}

/// How long a throttled client should wait, if this message is its refusal and says so. Like any
/// refusal it is not authenticated, so wait no longer than you can afford to.
pub fn retry_after(message: &[u8]) -> Option<Duration> {
    let seconds = message.strip_prefix(&[Kind::Refusal as u8, Refusal::Throttled as u8])?;
    Some(Duration::from_secs(u32::from_le_bytes(*seconds.first_chunk()?).into()))
}

impl Compose for Outbox {
    fn start(&mut self, kind: impl Into<u8>) -> &mut Self {
        self.bytes.clear();
        self.put(&[kind.into()])
    }

    fn put(&mut self, field: &[u8]) -> &mut Self {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(field).expect("the message is known to fit");
        declassify(&mut self.bytes[start..], Public::Wire);
        self
    }

    fn put_u16(&mut self, value: usize) -> &mut Self {
        debug_assert!(value <= u16::MAX.into());
        self.put(&(value as u16).to_le_bytes())
    }

    fn put_text(&mut self, text: &dyn fmt::Display) -> &mut Self {
        struct Text<'a>(&'a mut Outbox);
        impl fmt::Write for Text<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                if text.len() > MAX_MESSAGE - self.0.bytes.len() {
                    return Err(fmt::Error);
                }
                self.0.put(text.as_bytes());
                Ok(())
            }
        }
        let _ = fmt::write(&mut Text(self), format_args!("{text}"));
        self
    }
}

impl Default for Outbox {
    fn default() -> Self {
        Self::new()
    }
}

/// The unread fields of a message. Reading past its end is an error.
pub struct Reader<'a> {
    kind: u8,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Checks the message's kind. A refusal may stand in for any message, and becomes its error.
    pub fn open(message: &'a [u8], kind: impl Into<u8>) -> Result<Self, Error> {
        Self::open_kind(message, kind.into())
    }

    fn open_kind(message: &'a [u8], kind: u8) -> Result<Self, Error> {
        match message {
            [first, rest @ ..] if *first == kind => Ok(Self { kind, rest }),
            [first, code, ..] if *first == Kind::Refusal as u8 => Err(Error::from_refusal(*code)),
            [got, ..] => Err(Error::unexpected(kind, *got)),
            [] => Err(Error::length(kind)),
        }
    }

    /// Opens a message whose first field is its 16-bit number, and checks that too.
    pub fn open_numbered(
        message: &'a [u8],
        kind: impl Into<u8>,
        expected: usize,
    ) -> Result<Self, Error> {
        let mut reader = Self::open(message, kind)?;
        match reader.u16()? {
            got if got == expected => Ok(reader),
            got => Err(Error::out_of_order(reader.kind, expected as u16, got as u16)),
        }
    }

    /// The next field, of any length.
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..length).ok_or_else(|| Error::length(self.kind))
    }

    /// The next field, of a fixed length.
    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], Error> {
        self.bytes(N)?.try_into().map_err(|_| Error::length(self.kind))
    }

    /// The next byte.
    pub fn u8(&mut self) -> Result<u8, Error> {
        Ok(self.array::<1>()?[0])
    }

    /// The next two bytes, as a number.
    pub fn u16(&mut self) -> Result<usize, Error> {
        Ok(u16::from_le_bytes(*self.array()?).into())
    }

    /// The message's last field.
    pub fn last<const N: usize>(self) -> Result<&'a [u8; N], Error> {
        self.rest.try_into().map_err(|_| Error::length(self.kind))
    }

    /// The same, for a length that depends on the size of CSIDH.
    pub(crate) fn last_array<A: velu_asm::Array<u8>>(self) -> Result<&'a A, Error> {
        A::from_slice(self.rest).ok_or_else(|| Error::length(self.kind))
    }

    /// Whatever is left.
    pub fn rest(self) -> &'a [u8] {
        self.rest
    }

    /// Checks that nothing is left.
    pub fn end(self) -> Result<(), Error> {
        self.last::<0>().map(drop)
    }
}
