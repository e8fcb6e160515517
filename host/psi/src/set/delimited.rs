//! Finding the entries in CSV, TSV and plain lists.
//!
//! The `csv` crate reads on past a stray quote, and so loses rows without a word. Here that line is
//! named, and reading goes on at the next.

use std::borrow::Cow;

use super::columns::{self, Columns, HEADER_WITHIN, IS_TABLE, MAX_COLUMNS, Row};
use super::entries::{Entries, MAX_CELL_BYTES, Source};
use super::finding::Finding;
use super::padding::{is_padding, unpadded};
use super::selection::Selection;
use crate::{Error, Result};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// The rest of a text, whose lines end in LF.
#[derive(Clone, Copy)]
struct Rows<'a> {
    text: &'a str,
    line: usize,
    delimiter: char,
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, Finding>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Some(*self).filter(|rows| !rows.text.is_empty())?;
        Some(self.row().map_err(|cause| {
            let text = start.text.split_once('\n').map_or("", |(_, rest)| rest);
            *self = Self { text, line: start.line + 1, ..start };
            Finding::new(start.line, cause)
        }))
    }
}

impl<'a> Rows<'a> {
    /// The next row's cells, without padding.
    fn row(&mut self) -> Result<Row<'a>, &'static str> {
        let mut row = Row { line: self.line, cells: Vec::new() };
        while row.cells.len() < MAX_COLUMNS {
            row.cells.push(self.cell()?.0);
            let mut rest = self.text.chars();
            let end = rest.next();
            self.text = rest.as_str();
            if end != Some(self.delimiter) {
                self.line += 1;
                return Ok(row);
            }
        }
        Err("a row has at most 65,536 cells")
    }

    /// The next cell, and whether it was in quotes.
    fn cell(&mut self) -> Result<(Cow<'a, str>, bool), &'static str> {
        let ends = [self.delimiter, '\n'];
        let skip_padding =
            |text: &'a str| text.trim_start_matches(|c| is_padding(c) && !ends.contains(&c));
        let text = skip_padding(self.text);
        // A spreadsheet's way to keep digits as text is ="0123".
        let Some(inner) = text.strip_prefix('"').or(text.strip_prefix("=\"")) else {
            let (cell, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
            self.text = rest;
            return Ok((unpadded(cell).into(), false));
        };
        let mut rest = inner;
        loop {
            let quote = rest.find('"').ok_or("a quote is never closed")?;
            match rest[quote + 1..].strip_prefix('"') {
                Some(after) => rest = after,
                None => break rest = &rest[quote + 1..],
            }
        }
        let cell = &inner[..inner.len() - rest.len() - 1];
        self.line += cell.matches('\n').count();
        self.text = skip_padding(rest);
        if !(self.text.is_empty() || self.text.starts_with(ends)) {
            return Err("text follows a closing quote; a quote within quotes must be doubled");
        }
        // A cell that is too long to be an item is not worth a copy.
        let cell = unpadded(cell);
        let has_quotes = cell.len() <= MAX_CELL_BYTES && cell.contains('"');
        Ok((if has_quotes { cell.replace("\"\"", "\"").into() } else { cell.into() }, true))
    }

    /// The first rows that can be read, and are not blank.
    fn opening(self) -> impl Iterator<Item = Row<'a>> {
        self.flatten().filter(|row| row.filled() > 0).take(HEADER_WITHIN)
    }
}

/// A table's rows and the first of them below any title, where no header's name shows its delimiter.
/// That is then the one which cuts most of the first rows to one width. A comma comes last, since it
/// is in names and numbers too.
fn guess_shape(text: &str) -> (Rows<'_>, Row<'_>) {
    let rows = |delimiter| Rows { text, line: 1, delimiter };
    let shapes = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut widths: Vec<_> = rows(delimiter).opening().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let alike = widths.chunk_by(usize::eq).max_by_key(|alike| alike.len())?;
        (alike[0] > 1).then_some((alike.len(), delimiter != ',', alike[0], delimiter))
    });
    let (.., width, delimiter) = shapes.max().unwrap_or((0, false, 1, ','));
    let full = || rows(delimiter).opening().filter(|row| row.cells.len() == width);
    let first = full().find(|row| row.filled() >= width.min(2)).or_else(|| full().next());
    (rows(delimiter), first.unwrap_or_default())
}

/// Each of the first lines as a row under each delimiter, with the rows after it.
fn header_candidates(text: &str) -> impl Iterator<Item = (Row<'_>, Rows<'_>)> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
    let lines = (1..).zip(starts).filter(|&(_, start)| !text[start..].starts_with('\n'));
    lines.take(HEADER_WITHIN).flat_map(move |(line, start)| {
        DELIMITERS.into_iter().filter_map(move |delimiter| {
            let mut rows = Rows { text: &text[start..], line, delimiter };
            Some((rows.row().ok()?, rows))
        })
    })
}

pub fn read_table(text: &str, selection: &Selection, entries: &mut Entries) -> Result<()> {
    let has_numbers = selection.columns.iter().any(|name| unpadded(name).parse::<usize>().is_ok());
    let all = Rows { text, line: 1, delimiter: ',' };
    let (all, first) = if has_numbers { guess_shape(text) } else { (all, Row::default()) };
    let (columns, header) = columns::locate(selection, &first, header_candidates(text), entries)?;
    let (header, rows) = header.map_or((None, all), |(header, rows)| (Some(header), rows));
    let (mut is_first, model) = (true, header.as_ref().unwrap_or(&first));

    for row in rows {
        let row = match row {
            // The header is repeated where files have been joined.
            Ok(row) if row.filled() == 0 || header.is_some() && row.cells == model.cells => {
                continue;
            }
            Ok(row) => row,
            Err(finding) => {
                entries.refuse(finding)?;
                continue;
            }
        };
        if let Some(header) = header.as_ref().filter(|_| std::mem::take(&mut is_first)) {
            check_not_title(header, &row, &columns)?;
        }
        if row.line < model.line && row.cells.len() < model.cells.len() {
            entries.warn(row.line, "this is taken for a title, and left out");
        } else if fits(&row, model.cells.len(), &columns) {
            for &index in &columns.0 {
                entries.add(columns.place(row.line, index), Source::Cell, &row.cells[index])?;
            }
        } else {
            let (cells, width, delimiter) = (row.cells.len(), model.cells.len(), rows.delimiter);
            let what = if header.is_some() { "the header" } else { "the first row" };
            let cause =
                format!("{what} has {width} cells between {delimiter:?}, and this row has {cells}");
            entries.refuse(Finding::new(row.line, cause))?;
        }
    }
    Ok(())
}

/// A header with empty cells may be a title, if the row after it has its name in another column.
fn check_not_title(header: &Row, next: &Row, columns: &Columns) -> Result<()> {
    let is_elsewhere = |&column: &usize| {
        let name = &header.cells[column];
        !name.is_empty() && next.named(name).any(|index| index != column)
    };
    if header.filled() < header.cells.len() && columns.0.iter().any(is_elsewhere) {
        let line = header.line;
        let cause =
            format!("either this line or line {line} could be the header; remove the title");
        return Err(Error::at(next.line, cause));
    }
    Ok(())
}

/// Empty cells to spare are harmless, unless a stray delimiter could have moved an item.
fn fits(row: &Row, width: usize, columns: &Columns) -> bool {
    let could_have_moved = || columns.0.iter().any(|column| (1..width - 1).contains(column));
    row.cells.get(width..).is_some_and(|spare| {
        spare.is_empty() || spare.iter().all(|cell| cell.is_empty()) && !could_have_moved()
    })
}

/// Reads one entry from each line, in quotes or not.
pub fn read_list(text: &str, entries: &mut Entries) -> Result<()> {
    let (mut lines, mut delimited, mut first) = (0, 0, None);
    for (line, entry) in
        (1..).zip(text.lines().map(unpadded)).filter(|(_, entry)| !entry.is_empty())
    {
        lines += 1;
        match (Rows { text: entry, line, delimiter: '\n' }).cell() {
            Ok((unquoted, true)) => entries.add(line, Source::Line, &unquoted)?,
            Err(cause) if entry.matches('"').count() == 1 => {
                entries.refuse(Finding::new(line, cause))?;
            }
            _ => {
                if entry.contains(DELIMITERS) {
                    delimited += 1;
                    first = first.or(Some(line));
                }
                entries.add(line, Source::Line, entry)?;
            }
        }
    }
    match first {
        Some(line) if 2 * delimited >= lines => {
            Err(Error::at(line, format!("{IS_TABLE}, or take each whole line with --lines")))
        }
        _ => Ok(()),
    }
}
