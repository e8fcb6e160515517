//! What a reader says about one place in a file.

use std::borrow::Cow;
use std::fmt;

use crate::Error;

pub type Cause = Cow<'static, str>;

/// Where an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// A line, or a spreadsheet's row, from 1.
    pub line: usize,
    /// From 1, where several are read, and otherwise 0.
    pub column: u32,
}

impl From<usize> for Place {
    fn from(line: usize) -> Self {
        Self { line, column: 0 }
    }
}

/// A place in a file, and what is wrong or doubtful there. It never repeats an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub(super) place: Place,
    pub(super) cause: Cause,
}

impl Finding {
    pub(super) fn new(place: impl Into<Place>, cause: impl Into<Cause>) -> Self {
        Self { place: place.into(), cause: cause.into() }
    }

    /// Its line, or its row in a spreadsheet, counted from 1.
    pub fn line(&self) -> usize {
        self.place.line
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(self).fmt(f)
    }
}

impl From<&Finding> for Error {
    fn from(Finding { place, cause }: &Finding) -> Self {
        match place.column {
            0 => Self::at(place.line, &**cause),
            column => Self::at(place.line, format!("column {column}: {cause}")),
        }
    }
}
