//! Finding the entries in xlsx and ods spreadsheets.

mod cell;
mod size;

use std::io::Cursor;

use calamine::{Data, DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xlsx};
use cell::Cell;
use size::{Format, damaged};
use velu_net::internal::memory::{BLOCK, Headroom};

use super::columns::{self, Columns, HEADER_WITHIN, IS_TABLE, MAX_COLUMNS, Row, Top, folded};
use super::entries::Entries;
use super::selection::Selection;
use crate::{Error, Result};

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of Excel 97's files, and of any that has a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn is_spreadsheet(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

pub fn read(bytes: &[u8], selection: &Selection, entries: &mut Entries) -> Result<()> {
    if bytes.starts_with(COMPOUND_FILE) {
        let cause = "it is an xls file, or has a password; save it as xlsx or CSV, without one";
        return Err(Error::File(cause.into()));
    }
    let mut book = match size::check(bytes)? {
        Format::Xlsx => Sheets::Xlsx(Xlsx::new(Cursor::new(bytes)).map_err(damaged)?),
        Format::Ods => Sheets::Ods(Ods::new(Cursor::new(bytes)).map_err(damaged)?),
    };
    let (mut read, mut unread, mut first_error) = (None, Vec::new(), None);
    for name in sheets(&book, selection)? {
        with_cells(&mut book, &name, |cells| {
            let mut cells = cells.peekable();
            if cells.peek().is_none() {
                return Ok(());
            }
            if read.is_none() {
                let opening = opening(&mut cells)?;
                match locate(&opening, selection, entries) {
                    Ok(located) => {
                        read = Some(name.clone());
                        let cells = opening.into_iter().map(Ok).chain(cells);
                        return read_cells(cells, located, selection, entries);
                    }
                    Err(error) => drop(first_error.get_or_insert(error)),
                }
            }
            unread.push(name.clone());
            Ok(())
        })?;
    }
    match (read, first_error) {
        (None, Some(error)) => return Err(error),
        (Some(name), _) if !unread.is_empty() => {
            entries.warn(1, format!("the sheet {name:?} is read, and not {unread:?}; see --sheet"));
        }
        _ => {}
    }
    Ok(())
}

/// The names of the sheets to try. Hidden ones come last.
fn sheets(book: &Book, selection: &Selection) -> Result<Vec<String>> {
    let mut sheets: Vec<_> = book.sheets_metadata().iter().collect();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
    let names: Vec<_> = sheets.iter().map(|sheet| sheet.name.clone()).collect();
    let Some(wanted) = selection.sheet else { return Ok(names) };
    match names.iter().find(|name| folded(name) == folded(wanted)) {
        Some(name) => Ok(vec![name.clone()]),
        None => Err(Error::File(format!("it has no sheet {wanted:?}, only {names:?}"))),
    }
}

/// Gives `work` the cells of a sheet that are not blank, row by row. Those of xlsx are streamed.
fn with_cells(
    book: &mut Book,
    name: &str,
    work: impl FnOnce(&mut dyn Iterator<Item = Result<Cell>>) -> Result<()>,
) -> Result<()> {
    if let Sheets::Xlsx(book) = book {
        let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
        let cells = std::iter::from_fn(|| reader.next_cell_with_formula_metadata().transpose());
        return work(&mut cells.fuse().filter_map(|cell| match cell {
            Ok(cell) if cell.formula.is_some() && cell.value == DataRef::Empty => {
                Some(Ok(Cell::uncomputed(cell.pos)))
            }
            Ok(cell) => Cell::new(cell.pos, &Data::from(cell.value)).map(Ok),
            Err(error) => Some(Err(damaged(error))),
        }));
    }
    let range = book.worksheet_range(name).map_err(damaged)?;
    let (top, left) = range.start().unwrap_or_default();
    work(&mut range.used_cells().filter_map(|(row, column, value)| {
        Cell::new((top + row as u32, left + column as u32), value).map(Ok)
    }))
}

/// The cells of the rows that may hold the header.
fn opening(cells: &mut impl Iterator<Item = Result<Cell>>) -> Result<Vec<Cell>> {
    let (mut opening, mut rows, mut headroom) = (Vec::<Cell>::new(), 0, Headroom::default());
    let mut bytes = 0;
    while rows < HEADER_WITHIN + 1
        && let Some(cell) = cells.next().transpose()?
    {
        if cell.column >= MAX_COLUMNS {
            return Err(damaged("a cell is beyond its last column"));
        }
        rows += usize::from(opening.last().is_none_or(|last| last.line != cell.line));
        let length = cell.text.len();
        bytes += length as u64;
        size::check_unpacked(bytes)?;
        headroom.push(&mut opening, cell, length + BLOCK).map_err(Error::too_large)?;
    }
    Ok(opening)
}

/// The columns to read, and the header's line or else 0.
fn locate(
    opening: &[Cell],
    selection: &Selection,
    entries: &mut Entries,
) -> Result<(Columns, usize)> {
    let width = opening.iter().map(|cell| cell.column + 1).max().unwrap_or(0);
    if selection.columns.is_empty() {
        return match opening.iter().find(|cell| cell.column + 1 != width) {
            Some(cell) => Err(Error::at(cell.line, IS_TABLE)),
            None => Ok((Columns(vec![width - 1]), 0)),
        };
    }
    let rows = || {
        opening.chunk_by(|one, next| one.line == next.line).take(HEADER_WITHIN).map(|cells| {
            let mut row = Row { line: cells[0].line, cells: vec!["".into(); width] };
            cells.iter().for_each(|cell| row.cells[cell.column] = cell.text.as_str().into());
            row
        })
    };
    let top = Top::of(rows());
    let (columns, header) = columns::locate(selection, &top, rows().map(|row| (row, ())), entries)?;
    Ok((columns, header.map_or(0, |(header, ())| header.line)))
}

fn read_cells(
    cells: impl Iterator<Item = Result<Cell>>,
    (columns, header): (Columns, usize),
    selection: &Selection,
    entries: &mut Entries,
) -> Result<()> {
    // Any number of cells can share one string.
    let mut bytes = 0;
    for cell in cells {
        let cell = cell?;
        bytes += cell.text.len() as u64;
        size::check_unpacked(bytes)?;
        match columns.0.binary_search(&cell.column) {
            Ok(_) if cell.line > header => {
                cell.add(columns.place(cell.line, cell.column), entries)?
            }
            Err(_) if selection.columns.is_empty() => return Err(Error::at(cell.line, IS_TABLE)),
            _ => {}
        }
    }
    Ok(())
}
