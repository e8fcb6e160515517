//! A spreadsheet's values as text.

use calamine::Data;
use zeroize::Zeroizing;

use crate::Result;
use crate::set::entries::{Entries, Source};
use crate::set::finding::{Finding, Place};
use crate::set::padding::unpadded;

/// A spreadsheet keeps 15 digits of a number.
const EXACT_BELOW: f64 = 1e15;

pub struct Cell {
    pub line: usize,
    /// From 0.
    pub column: usize,
    pub text: Zeroizing<String>,
    /// Or why its text may not be what was typed.
    source: Result<Source, &'static str>,
}

impl Cell {
    /// `None` if it is blank.
    pub fn new((row, column): (u32, u32), value: &Data) -> Option<Self> {
        let source = match *value {
            Data::Empty | Data::String(_) => Ok(Source::Cell),
            Data::Int(_) => Ok(Source::Quantity),
            Data::Float(number) if number.abs() >= EXACT_BELOW => {
                Err("the spreadsheet has kept only 15 digits of this number; enter it as text")
            }
            Data::Float(number) if number.fract() == 0.0 => Ok(Source::Quantity),
            Data::Float(_) => {
                Err("the spreadsheet has turned this into a fraction; enter it as text")
            }
            Data::Error(_) => Err("this cell's formula has failed"),
            _ => Err(
                "the spreadsheet has turned this into a date, a time or a truth value; enter it as text",
            ),
        };
        let text = Zeroizing::new(value.to_string());
        let (line, column) = (row as usize + 1, column as usize);
        (!unpadded(&text).is_empty()).then_some(Self { line, column, text, source })
    }

    /// A formula whose result is not in the file, as programs other than spreadsheets write it.
    pub fn uncomputed((row, column): (u32, u32)) -> Self {
        let source =
            Err("this formula has no stored result; open the file in a spreadsheet, and save it");
        Self {
            line: row as usize + 1,
            column: column as usize,
            text: String::from("=").into(),
            source,
        }
    }

    pub fn add(&self, place: Place, entries: &mut Entries) -> Result<()> {
        match self.source {
            Ok(source) => entries.add(place, source, &self.text),
            Err(cause) => entries.refuse(Finding::new(place, cause)),
        }
    }
}
