//! Sets as people save them. Reading one takes time that depends on its items.

// From the bottom up; each module uses only those before it.
mod finding;
mod item;
mod kind;
mod padding;
mod selection;

mod email;
mod entries;
mod phone;

mod columns;
mod header;

mod delimited;
mod sheet;
mod sift;
mod vcard;

#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::path::Path;

pub use entries::MAX_ITEM_BYTES;
use entries::{Entries, NOT_UTF8, Source};
pub use finding::Finding;
pub use item::{Item, count_forms};
pub use kind::Kind;
pub use selection::{Layout, Selection};
pub use sift::{Role, Sifted};
use velu_net::internal::text;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::{Error, Result};

/// The most bytes in a set's file.
pub const MAX_FILE_BYTES: u64 = 4 << 30;

/// The entries of a file in its order, without padding and in Unicode's normal form C.
///
/// The file is an xlsx or ods spreadsheet, or else text: a list, a table or vCards, in UTF-8 or in
/// UTF-16 with a byte-order mark.
pub struct List(Entries);

impl ZeroizeOnDrop for List {}

impl List {
    /// Reads a file, and fails at the first line that cannot be read.
    pub fn read(path: &Path, layout: Layout) -> Result<Self> {
        Self::read_selection(path, &layout.into())?.whole()
    }

    /// The same for the bytes of a file.
    pub fn parse(bytes: &[u8], layout: Layout) -> Result<Self> {
        Self::parse_selection(bytes, &layout.into())?.whole()
    }

    /// Reads a file, and leaves the lines that cannot be read for [`sift`](Self::sift) to report.
    pub fn read_selection(path: &Path, selection: &Selection) -> Result<Self> {
        let bytes = text::read_bytes(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge => Error::cannot("read", path, "the limit for a set is 4 GiB"),
            _ => Error::cannot("read", path, error),
        })?;
        Self::from_bytes(bytes, selection).map_err(|error| match error {
            Error::File(cause) => Error::cannot("read", path, cause),
            error => error,
        })
    }

    /// The same for the bytes of a file.
    pub fn parse_selection(bytes: &[u8], selection: &Selection) -> Result<Self> {
        Self::from_bytes(bytes, selection)
    }

    fn from_bytes(bytes: impl AsRef<[u8]>, selection: &Selection) -> Result<Self> {
        let mut entries = Entries::default();
        entries.may_have_header = !(selection.lines || selection.no_header);
        if sheet::is_spreadsheet(bytes.as_ref()) {
            sheet::read(bytes.as_ref(), selection, &mut entries)?;
        } else {
            let text = text::decode(bytes.as_ref()).map_err(Error::too_large)?;
            drop(bytes);
            read_text(&with_line_feeds(text), selection, &mut entries)?;
        }
        Ok(Self(entries))
    }

    fn whole(self) -> Result<Self> {
        let fault = self.0.all.iter().find_map(|entry| {
            entry.text.as_ref().err().map(|cause| Finding::new(entry.place, cause.clone()))
        });
        fault.map_or(Ok(self), |fault| Err(Error::from(&fault)))
    }

    /// The distinct items, in order. It fails at the first entry that is not one. `country_code` is
    /// for phone numbers that are written without one.
    pub fn items(&self, kind: Kind, country_code: Option<u16>) -> Result<Vec<Item>> {
        let Sifted { items, invalid, .. } = sift::sift(&self.0, kind, country_code, None)?;
        invalid.first().map_or(Ok(items), |first| Err(first.into()))
    }

    /// The items, with all that is not one and all that is doubtful. It knows a header by its looks.
    pub fn sift(&self, kind: Kind, country_code: Option<u16>, role: Role) -> Result<Sifted> {
        sift::sift(&self.0, kind, country_code, Some(role))
    }
}

/// Ends every line in LF, in place.
fn with_line_feeds(mut text: Zeroizing<String>) -> Zeroizing<String> {
    if !text.contains('\r') {
        return text;
    }
    let (mut bytes, mut after_return) = (std::mem::take(&mut *text).into_bytes(), false);
    bytes.retain_mut(|byte| {
        let is_pair = std::mem::replace(&mut after_return, *byte == b'\r') && *byte == b'\n';
        *byte = if after_return { b'\n' } else { *byte };
        !is_pair
    });
    String::from_utf8(bytes).expect("only ASCII has changed").into()
}

fn read_text(text: &str, selection: &Selection, entries: &mut Entries) -> Result<()> {
    let not_utf8 = |offset| Error::at(1 + text[..offset].matches('\n').count(), NOT_UTF8);
    // So starts a binary file, or UTF-16 without its mark.
    if text.lines().next().is_some_and(|first| first.contains('\0')) {
        return Err(not_utf8(0));
    }
    if selection.sheet.is_some() {
        return Err(Error::File("it is not a spreadsheet, so it has no sheets".into()));
    }
    if selection.lines {
        (1..).zip(text.lines()).try_for_each(|(line, entry)| entries.add(line, Source::Line, entry))
    } else if vcard::is_vcard(text) {
        vcard::read(text, selection, entries)
    } else if selection.columns.is_empty() {
        delimited::read_list(text, entries)
    } else {
        // In another encoding, a name beyond ASCII cannot be found.
        let is_ascii = selection.columns.iter().all(|name| name.is_ascii());
        delimited::read_table(text, selection, entries).map_err(|error| {
            text.find(char::REPLACEMENT_CHARACTER).filter(|_| !is_ascii).map_or(error, not_utf8)
        })
    }
}
