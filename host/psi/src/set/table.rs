//! Finding the items in CSV, TSV and plain lists.
//!
//! The `csv` crate reads on past a stray quote, and so loses rows without a word. Here that must be
//! an error.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::padding::{is_padding, unpadded};
use crate::{Error, Result};

type Add<'a> = &'a mut dyn FnMut(usize, &str) -> Result<()>;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
/// The header must be among this many lines that are not blank.
const HEADER_WITHIN: usize = 100;

/// The rest of a text, whose lines end in LF.
#[derive(Clone, Copy)]
struct Rows<'a> {
    text: &'a str,
    line: usize,
    delimiter: char,
}

impl<'a> Rows<'a> {
    /// The next row's cells, without padding.
    fn row(&mut self) -> Result<Vec<Cow<'a, str>>> {
        let mut cells = Vec::new();
        loop {
            cells.push(self.cell()?);
            let mut rest = self.text.chars();
            let end = rest.next();
            self.text = rest.as_str();
            if end != Some(self.delimiter) {
                self.line += 1;
                return Ok(cells);
            }
        }
    }

    fn cell(&mut self) -> Result<Cow<'a, str>> {
        let (ends, start) = ([self.delimiter, '\n'], self.line);
        let skip_padding =
            |text: &'a str| text.trim_start_matches(|c| is_padding(c) && !ends.contains(&c));
        let text = skip_padding(self.text);
        // A spreadsheet's way to keep digits as text is ="0123".
        let Some(inner) = text.strip_prefix('"').or(text.strip_prefix("=\"")) else {
            let (cell, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
            self.text = rest;
            return Ok(unpadded(cell).into());
        };
        let mut rest = inner;
        loop {
            let quote =
                rest.find('"').ok_or_else(|| Error::at(start, "a quote is never closed"))?;
            match rest[quote + 1..].strip_prefix('"') {
                Some(after) => rest = after,
                None => break rest = &rest[quote + 1..],
            }
        }
        let cell = &inner[..inner.len() - rest.len() - 1];
        self.line += cell.matches('\n').count();
        self.text = skip_padding(rest);
        if !(self.text.is_empty() || self.text.starts_with(ends)) {
            return Err(Error::at(
                start,
                "text follows a closing quote; a quote within quotes must be doubled",
            ));
        }
        Ok(unpadded(cell).replace("\"\"", "\"").into())
    }
}

fn folded(name: &str) -> String {
    unpadded(name).to_lowercase().nfc().collect()
}

/// The first row that has `name` among several cells or, failing that, as its only one: a title may
/// be the column's name too. Gives its line, its cells, and the rows after it.
fn find_header<'a>(text: &'a str, name: &str) -> Option<(usize, Vec<Cow<'a, str>>, Rows<'a>)> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
    let lines = (1..).zip(starts).filter(|&(_, start)| !text[start..].starts_with('\n'));
    let candidates = lines.take(HEADER_WITHIN).flat_map(|(line, start)| {
        DELIMITERS.into_iter().filter_map(move |delimiter| {
            let mut rows = Rows { text: &text[start..], line, delimiter };
            let cells = rows.row().ok()?;
            cells.iter().any(|cell| folded(cell) == name).then_some((line, cells, rows))
        })
    });
    candidates.min_by_key(|(line, cells, _)| {
        let named = cells.iter().filter(|cell| !cell.is_empty()).count();
        (named == 1, *line, usize::MAX - cells.len())
    })
}

pub fn read_column(text: &str, name: &str, add: Add) -> Result<()> {
    let wanted = folded(name);
    let Some((line, header, mut rows)) = find_header(text, &wanted) else {
        let cause =
            format!("neither this line nor the next {HEADER_WITHIN} have a column called {name:?}");
        return Err(Error::at(1, cause));
    };
    let named: Vec<_> = (0..header.len()).filter(|&i| folded(&header[i]) == wanted).collect();
    let [column] = named[..] else {
        return Err(Error::at(line, format!("{} columns are called {name:?}", named.len())));
    };
    let (header_line, mut may_be_title) = (line, header.iter().any(|cell| cell.is_empty()));
    while !rows.text.is_empty() {
        let (line, cells) = (rows.line, rows.row()?);
        // The header is repeated where files have been joined.
        let Some(last) =
            cells.iter().rposition(|cell| !cell.is_empty()).filter(|_| cells != header)
        else {
            continue;
        };
        if std::mem::take(&mut may_be_title)
            && cells.iter().enumerate().any(|(i, cell)| i != column && folded(cell) == wanted)
        {
            let cause = format!(
                "either this line or line {header_line} could be the header; remove the title"
            );
            return Err(Error::at(line, cause));
        }
        // Empty cells to spare are harmless, unless a stray delimiter could have moved the item.
        let could_have_moved =
            cells.len() > header.len() && (1..header.len() - 1).contains(&column);
        if last >= header.len() || cells.len() < header.len() || could_have_moved {
            let (cells, expected, delimiter) = (cells.len(), header.len(), rows.delimiter);
            let cause = format!(
                "the header has {expected} cells between {delimiter:?}, and this row has {cells}"
            );
            return Err(Error::at(line, cause));
        }
        add(line, &cells[column])?;
    }
    Ok(())
}

/// Reads one item from each line, in quotes or not.
pub fn read_list(text: &str, add: Add) -> Result<()> {
    let (mut lines, mut delimited, mut first) = (0, 0, None);
    for (line, entry) in
        (1..).zip(text.lines().map(unpadded)).filter(|(_, entry)| !entry.is_empty())
    {
        lines += 1;
        match (Rows { text: entry, line, delimiter: '\n' }).cell() {
            Ok(Cow::Owned(unquoted)) => add(line, &unquoted)?,
            Err(error) if entry.matches('"').count() == 1 => return Err(error),
            _ => {
                if entry.contains(DELIMITERS) {
                    delimited += 1;
                    first = first.or(Some(line));
                }
                add(line, entry)?;
            }
        }
    }
    match first {
        Some(line) if 2 * delimited >= lines => Err(Error::at(
            line,
            "this looks like a table; name a column with --column, or take each whole line with --lines",
        )),
        _ => Ok(()),
    }
}
