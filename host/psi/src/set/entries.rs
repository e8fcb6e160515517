//! What the reader of each format collects, before the items' kind is known.

use unicode_normalization::UnicodeNormalization;
use velu_net::internal::memory::{BLOCK, Headroom};
use zeroize::Zeroizing;

use super::finding::{Cause, Finding, Place};
use super::kind::Kind;
use super::padding::unpadded;
use crate::{Error, Result};

/// The most bytes in an item.
pub const MAX_ITEM_BYTES: usize = 4096;
/// No longer text has a normal form C that fits an item.
pub const MAX_CELL_BYTES: usize = 4 * MAX_ITEM_BYTES;

pub const NOT_UTF8: &str = "this is not UTF-8 text; save the file as UTF-8";

/// What held an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Line,
    Cell,
    /// A cell that a spreadsheet holds as a number.
    Quantity,
    /// A vCard's property for items of this kind.
    Property(Kind),
}

pub struct Entry {
    pub place: Place,
    pub source: Source,
    /// Without padding and in Unicode's normal form C, or else why it cannot be read.
    pub text: Result<Zeroizing<String>, Cause>,
}

#[derive(Default)]
pub struct Entries {
    /// In the file's order.
    pub all: Vec<Entry>,
    pub warnings: Vec<Finding>,
    /// Whether the first line may be a header that nobody has named.
    pub may_have_header: bool,
    headroom: Headroom,
}

impl Entries {
    /// Passes over blanks.
    pub fn add(&mut self, place: impl Into<Place>, source: Source, text: &str) -> Result<()> {
        match unpadded(text) {
            "" => Ok(()),
            text => self.push(Entry { place: place.into(), source, text: checked(text) }),
        }
    }

    pub fn refuse(&mut self, Finding { place, cause }: Finding) -> Result<()> {
        self.push(Entry { place, source: Source::Line, text: Err(cause) })
    }

    pub fn warn(&mut self, line: usize, cause: impl Into<Cause>) {
        self.warnings.push(Finding::new(line, cause));
    }

    fn push(&mut self, entry: Entry) -> Result<()> {
        let bytes =
            entry.text.as_ref().map_or_else(|cause| 2 * cause.len(), |text| text.capacity());
        self.headroom.push(&mut self.all, entry, bytes + BLOCK).map_err(Error::too_large)
    }
}

fn checked(text: &str) -> Result<Zeroizing<String>, Cause> {
    let too_long = || format!("an item has at most {MAX_ITEM_BYTES} bytes").into();
    let text: Zeroizing<String> = match text.len() {
        ..=MAX_CELL_BYTES if text.is_ascii() => String::from(text).into(),
        ..=MAX_CELL_BYTES => text.nfc().collect::<String>().into(),
        _ => return Err(too_long()),
    };
    if text.contains(char::REPLACEMENT_CHARACTER) {
        Err(NOT_UTF8.into())
    } else if text.len() > MAX_ITEM_BYTES {
        Err(too_long())
    } else if text.contains(|character: char| character.is_control() && character != '\t') {
        Err("the item has a line break or a control character in it".into())
    } else {
        Ok(text)
    }
}
