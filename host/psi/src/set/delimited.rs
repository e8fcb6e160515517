//! Finding the entries in CSV, TSV and plain lists.
//!
//! The `csv` crate reads on past a stray quote, and so loses rows without a word. Here that line is
//! named, and reading goes on at the next.

use std::borrow::Cow;

use super::columns::{self, Columns, HEADER_WITHIN, IS_TABLE, MAX_COLUMNS, Row, Top};
use super::entries::{Entries, MAX_CELL_BYTES, Source};
use super::finding::Finding;
use super::padding::{is_padding, unpadded};
use super::selection::Selection;
use crate::{Error, Result};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
/// The same from the likeliest to the least likely to stand within a cell.
const BY_PREFERENCE: [char; 4] = ['|', ',', ';', '\t'];

/// The rest of a text, whose lines end in LF.
#[derive(Clone, Copy)]
struct Rows<'a> {
    text: &'a str,
    line: usize,
    delimiter: char,
    /// A row that failed has run over the lines before this one. Each is now a row by itself, so that
    /// no text is read more than twice.
    suspect_until: usize,
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, Finding>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Some(*self).filter(|rows| !rows.text.is_empty())?;
        let (first, rest) = start.text.split_once('\n').unwrap_or((start.text, ""));
        let is_suspect = start.line < start.suspect_until;
        let row = if is_suspect { Self { text: first, ..start }.row() } else { self.row() };
        if is_suspect || row.is_err() {
            let suspect_until = self.line.max(start.suspect_until);
            *self = Self { text: rest, line: start.line + 1, suspect_until, ..start };
        }
        Some(row.map_err(|cause| Finding::new(start.line, cause)))
    }
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, line: usize, delimiter: char) -> Self {
        Self { text, line, delimiter, suspect_until: 0 }
    }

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

/// How a table is cut, where no header's name shows that.
struct Shape {
    delimiter: char,
    width: usize,
    /// Another delimiter that fits as well.
    rival: Option<char>,
}

impl Shape {
    /// Takes the delimiter that cuts most of the first rows to one width.
    fn guess(text: &str, delimiters: &[char]) -> Self {
        let fit = |delimiter| {
            let rows = Rows::new(text, 1, delimiter).opening();
            let mut widths: Vec<_> = rows.map(|row| row.cells.len()).collect();
            widths.sort_unstable();
            let alike = widths.chunk_by(usize::eq).max_by_key(|alike| alike.len())?;
            (alike[0] > 1).then_some((alike.len(), alike[0], delimiter))
        };
        let allowed = BY_PREFERENCE.into_iter().filter(|delimiter| delimiters.contains(delimiter));
        let mut fits: Vec<_> = allowed.filter_map(fit).collect();
        fits.sort_by_key(|&(rows, ..)| rows);
        let (most, width, delimiter) = fits.pop().unwrap_or((0, 1, delimiters[0]));
        let rival = fits.pop().filter(|&(rows, ..)| rows == most && delimiter != '\t');
        Self { delimiter, width, rival: rival.map(|(.., rival)| rival) }
    }
}

/// Each of the first lines as a row under each delimiter, with the rows after it.
fn header_candidates<'a>(
    text: &'a str,
    delimiters: &[char],
) -> impl Iterator<Item = (Row<'a>, Rows<'a>)> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
    let lines = (1..).zip(starts).filter(move |&(_, start)| !text[start..].starts_with('\n'));
    lines.take(HEADER_WITHIN).flat_map(move |(line, start)| {
        delimiters.iter().filter_map(move |&delimiter| {
            let mut rows = Rows::new(&text[start..], line, delimiter);
            Some((rows.row().ok()?, rows))
        })
    })
}

pub fn read_table(text: &str, selection: &Selection, entries: &mut Entries) -> Result<()> {
    let delimiters = match selection.delimiter.as_slice() {
        [] => &DELIMITERS,
        chosen if DELIMITERS.contains(&chosen[0]) => chosen,
        _ => return Err(Error::File("a delimiter is a comma, a semicolon, a tab or a bar".into())),
    };
    let has_numbers = selection.columns.iter().any(|name| unpadded(name).parse::<usize>().is_ok());
    let sample = if has_numbers { text } else { "" };
    let Shape { delimiter, width, rival } = Shape::guess(sample, delimiters);
    let full = Rows::new(sample, 1, delimiter).opening().filter(|row| row.cells.len() == width);
    let top = Top::of(full);
    let candidates = header_candidates(text, delimiters);
    let (columns, header) = columns::locate(selection, &top, candidates, entries)?;
    let (header, rows) = header.unzip();
    let (first, rows) = (top.first_row(), rows.unwrap_or(Rows::new(text, 1, delimiter)));
    if let Some(rival) = rival.filter(|_| header.is_none()) {
        let cause = format!(
            "the cells are taken to be between {delimiter:?}, but {rival:?} fits too; see --delimiter"
        );
        entries.warn(first.line, cause);
    }
    let (mut is_first, model) = (true, header.as_ref().unwrap_or(first));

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
        match Rows::new(entry, line, '\n').cell() {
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
