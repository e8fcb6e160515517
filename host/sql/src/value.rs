//! What goes into a statement and what comes out.

use zeroize::Zeroizing;

use crate::{Error, Result};

/// The value of a statement's `$1`, `$2`, … It is never spliced into the text.
#[derive(Clone, Copy)]
pub enum Parameter<'a> {
    /// A `BIGINT`.
    Integer(i64),
    /// A `TEXT`.
    Text(&'a str),
    /// A `BYTEA`.
    Bytes(&'a [u8]),
    /// `NULL`, in place of a `BYTEA`.
    Null,
}

#[derive(Clone)]
pub(crate) enum Value {
    Integer(i64),
    Text(String),
    Bytes(Zeroizing<Vec<u8>>),
    Null,
    Other,
}

/// One row of a result.
#[derive(Clone)]
pub struct Row(pub(crate) Vec<Value>);

fn damaged() -> Error {
    Error::other("the database holds a value of the wrong type; restore it from a backup")
}

impl Row {
    /// A `BIGINT` column.
    pub fn integer(&self, column: usize) -> Result<i64> {
        if let Some(Value::Integer(value)) = self.0.get(column) {
            Ok(*value)
        } else {
            Err(damaged())
        }
    }

    /// Whether a column is `NULL`.
    pub fn is_null(&self, column: usize) -> bool {
        matches!(self.0.get(column), Some(Value::Null))
    }

    /// A `BYTEA` column of a fixed length.
    pub fn array<const N: usize>(&self, column: usize) -> Result<[u8; N]> {
        self.bytes(column)?.try_into().map_err(|_| damaged())
    }

    /// A `TEXT` column.
    pub fn text(&self, column: usize) -> Result<&str> {
        if let Some(Value::Text(value)) = self.0.get(column) { Ok(value) } else { Err(damaged()) }
    }

    /// A `BYTEA` column.
    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        if let Some(Value::Bytes(value)) = self.0.get(column) { Ok(value) } else { Err(damaged()) }
    }
}
