//! Sets as people save them. Reading one takes time that depends on its items.

mod kind;
mod padding;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

pub use kind::Kind;
use padding::unpadded;
use unicode_normalization::UnicodeNormalization;
use velu_net::internal::text;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::{Error, Result};

/// The most bytes in a set's file.
pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// The most bytes in an item.
pub const MAX_ITEM_BYTES: usize = 4096;

/// Where in a file the items are.
#[derive(Clone, Copy, Debug, Default)]
pub enum Layout<'a> {
    /// One on each line. A file that looks like a table is refused.
    #[default]
    List,
    /// One on each line, whatever the lines look like.
    Lines,
    /// In the column of a CSV or TSV file that has this name, in any letter case.
    Column(&'a str),
}

/// The entries of a file in its order, without padding and in Unicode's normal form C.
#[derive(ZeroizeOnDrop)]
pub struct List(Vec<(usize, String)>);

/// One distinct item of a set.
#[derive(ZeroizeOnDrop)]
pub struct Item {
    written: String,
    /// The form in which it is compared, if that differs from `written`.
    canonical: Option<String>,
}

impl Item {
    /// Its first spelling in the file.
    pub fn written(&self) -> &str {
        &self.written
    }

    /// The form in which it is compared.
    pub fn canonical(&self) -> &str {
        self.canonical.as_deref().unwrap_or(&self.written)
    }
}

impl List {
    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn read(path: &Path, layout: Layout) -> Result<Self> {
        let text = text::read(path, MAX_FILE_BYTES).map_err(|error| match error.kind() {
            ErrorKind::FileTooLarge => Error::cannot("read", path, "the limit for a set is 4 GiB"),
            _ => Error::cannot("read", path, error),
        })?;
        Self::from_text(text, layout)
    }

    /// Reads the bytes of such a file.
    pub fn parse(bytes: &[u8], layout: Layout) -> Result<Self> {
        Self::from_text(text::decode(bytes), layout)
    }

    fn from_text(mut text: Zeroizing<String>, layout: Layout) -> Result<Self> {
        for ending in ["\r\n", "\r"] {
            if text.contains(ending) {
                text = text.replace(ending, "\n").into();
            }
        }
        if let Some(offset) = text.find(['\0', char::REPLACEMENT_CHARACTER]) {
            let line = 1 + text[..offset].matches('\n').count();
            return Err(Error::at(line, "this is not UTF-8 text; save the file as UTF-8"));
        }
        let mut list = Self(Vec::new());
        let mut add = |line: usize, entry: &str| list.add(line, entry);
        match layout {
            Layout::Column(name) => table::read_column(&text, name, &mut add)?,
            Layout::List => table::read_list(&text, &mut add)?,
            Layout::Lines => {
                (1..).zip(text.lines()).try_for_each(|(line, entry)| add(line, entry))?
            }
        }
        Ok(list)
    }

    fn add(&mut self, line: usize, entry: &str) -> Result<()> {
        let entry: String = unpadded(entry).nfc().collect();
        if entry.len() > MAX_ITEM_BYTES {
            return Err(Error::at(line, format!("an item has at most {MAX_ITEM_BYTES} bytes")));
        }
        if entry.contains(|character: char| character.is_control() && character != '\t') {
            return Err(Error::at(line, "the item has a line break or a control character in it"));
        }
        self.0.extend((!entry.is_empty()).then_some((line, entry)));
        Ok(())
    }

    /// The distinct items, in order. `country_code` is for phone numbers that are written without one.
    pub fn items(&self, kind: Kind, country_code: Option<u16>) -> Result<Vec<Item>> {
        let item = |(line, written): &(usize, String)| {
            let canonical =
                kind.canonical(written, country_code).map_err(|cause| Error::at(*line, cause))?;
            Ok(Item {
                canonical: canonical.filter(|form| form != written),
                written: written.clone(),
            })
        };
        let mut items = self.0.iter().map(item).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::with_capacity(items.len());
        let is_first: Vec<_> = items.iter().map(|item| seen.insert(item.canonical())).collect();
        let mut is_first = is_first.into_iter();
        items.retain(|_| is_first.next() == Some(true));
        Ok(items)
    }
}
