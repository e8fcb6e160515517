//! Finding a table's header, and its columns by name or by number.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::entries::{Entries, MAX_CELL_BYTES};
use super::finding::Place;
use super::padding::unpadded;
use super::selection::Selection;
use crate::{Error, Result};

/// The header must be among this many lines that are not blank.
pub const HEADER_WITHIN: usize = 100;
/// A header that is named by a number may be below this many titles that are as wide as it.
const MAX_TITLES: usize = 4;
/// The most cells in a row.
pub const MAX_COLUMNS: usize = 1 << 16;

pub const IS_TABLE: &str = "this looks like a table; name a column with --column";

#[derive(Clone, Default)]
pub struct Row<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The cells that have this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let name = folded(name);
        let has_name = move |cell: &str| cell.len() <= MAX_CELL_BYTES && folded(cell) == name;
        (0..self.cells.len()).filter(move |&index| has_name(&self.cells[index]))
    }

    fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }
}

pub fn folded(name: &str) -> String {
    unpadded(name).to_lowercase().nfc().collect()
}

/// The index of the column that `name` is the number of, in a table so wide.
pub fn numbered(name: &str, width: usize) -> Option<usize> {
    unpadded(name).parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < width)
}

/// The columns to read.
pub struct Columns(pub Vec<usize>);

impl Columns {
    pub fn place(&self, line: usize, index: usize) -> Place {
        Place { line, column: if self.0.len() > 1 { index as u32 + 1 } else { 0 } }
    }
}

/// A table's first rows as they look before any name is known: any titles, and the first full row.
pub struct Top<'a>(Vec<Row<'a>>);

impl<'a> Top<'a> {
    /// The rows are of one width, and not blank.
    pub fn of(rows: impl Iterator<Item = Row<'a>>) -> Self {
        let mut rows: Vec<_> = rows.take(1 + MAX_TITLES).collect();
        let fullest = (0..rows.len()).rev().max_by_key(|&index| rows[index].filled());
        rows.resize_with(fullest.unwrap_or(0) + 1, Row::default);
        Self(rows)
    }

    pub fn first_row(&self) -> &Row<'a> {
        &self.0[self.0.len() - 1]
    }

    /// The line on which a column's number is a header's name. Further down, such a cell is data.
    fn line_with(&self, name: &str) -> Option<usize> {
        let least = self.first_row().filled().min(2);
        self.0.iter().find(|row| row.filled() >= least && row.has(name)).map(|row| row.line)
    }
}

/// Gives the columns, and the header among `candidates` if there is one.
pub fn locate<'a, T>(
    selection: &Selection,
    top: &Top,
    candidates: impl Iterator<Item = (Row<'a>, T)>,
    entries: &mut Entries,
) -> Result<(Columns, Option<(Row<'a>, T)>)> {
    let (names, first) = (&selection.columns, top.first_row());
    let width = first.cells.len();
    let header = match names.iter().find(|name| numbered(name, width).is_none()) {
        Some(name) if selection.no_header => return Err(missing(name, first)),
        Some(name) => Some(best_header(name, names, candidates).ok_or_else(|| missing(name, first))?),
        None if selection.no_header => None,
        None => names.iter().find_map(|name| top.line_with(name).zip(Some(name))).and_then(|(line, name)| {
            let cause = format!(
                "this is taken for the header, since it has a cell {name:?}; if it holds items, add --no-header"
            );
            entries.warn(line, cause);
            best_header(name, names, candidates.filter(|(row, _)| row.line == line))
        }),
    };
    entries.may_have_header &= header.is_none();

    let index = |name: &&str| {
        let Some((header, _)) = &header else {
            return numbered(name, width).ok_or_else(|| missing(name, first));
        };
        match header.named(name).collect::<Vec<_>>()[..] {
            [index] => Ok(index),
            [] => numbered(name, header.cells.len()).ok_or_else(|| {
                Error::at(header.line, format!("the header has no column called {name:?}"))
            }),
            ref several => {
                let (count, number) = (several.len(), several[0] + 1);
                let cause =
                    format!("{count} columns are called {name:?}; give a number, such as {number}");
                Err(Error::at(header.line, cause))
            }
        }
    };
    let mut indices = names.iter().map(index).collect::<Result<Vec<_>>>()?;
    indices.sort_unstable();
    indices.dedup();
    Ok((Columns(indices), header))
}

/// The first row that has `name` among several cells or, failing that, as its only one: a title may
/// be the column's name too. One with more of the other `names` comes before it.
fn best_header<'a, T>(
    name: &str,
    names: &[&str],
    candidates: impl Iterator<Item = (Row<'a>, T)>,
) -> Option<(Row<'a>, T)> {
    candidates.filter(|(row, _)| row.has(name)).min_by_key(|(row, _)| {
        let lacking = names.iter().filter(|name| name.parse::<usize>().is_err() && !row.has(name));
        (lacking.count(), row.filled() == 1, row.line, usize::MAX - row.cells.len())
    })
}

fn missing(name: &str, first: &Row) -> Error {
    let width = first.cells.len();
    match name.parse::<usize>() {
        Ok(_) => Error::at(
            first.line.max(1),
            format!("there is no column {name}: the table has {width}, which count from 1"),
        ),
        Err(_) => Error::at(
            1,
            format!("neither this line nor the next {HEADER_WITHIN} have a column called {name:?}"),
        ),
    }
}
