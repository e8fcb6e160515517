//! The options that PSI's commands share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use velu_psi::{Item, Kind, Layout, List, Oprf};

use crate::output;

/// Where a set is, and how to read it.
#[derive(clap::Args)]
pub struct SetFile {
    /// One item a line, or a CSV or TSV file with --column
    #[arg(value_name = "SET_FILE")]
    path: PathBuf,
    /// The column that has the items, in any letter case
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Take each whole line as an item, even if the file looks like a table
    #[arg(long, conflicts_with = "column")]
    lines: bool,
    /// The calling code, such as 44, of phone numbers that are written without one
    #[arg(long, value_name = "CODE", value_parser = clap::value_parser!(u16).range(1..=999))]
    country_code: Option<u16>,
}

impl SetFile {
    pub fn read(&self) -> Result<List> {
        let layout = match &self.column {
            Some(name) => Layout::Column(name),
            None if self.lines => Layout::Lines,
            None => Layout::List,
        };
        self.named(List::read(&self.path, layout))
    }

    pub fn items(&self, list: &List, kind: Kind) -> Result<Vec<Item>> {
        let items = self.named(list.items(kind, self.country_code))?;
        if items.is_empty() {
            output::note(format_args!("warning: {} has no items", self.path.display()));
        }
        Ok(items)
    }

    /// Puts the file's name before the number of a line.
    fn named<T>(&self, result: velu_psi::Result<T>) -> Result<T> {
        match result {
            Err(velu_psi::Error::Line { .. }) => result.context(self.path.display().to_string()),
            _ => Ok(result?),
        }
    }
}

/// Parses the name of one of `oprfs`.
pub fn oprf_among(oprfs: &'static [Oprf]) -> impl TypedValueParser<Value = Oprf> {
    PossibleValuesParser::new(oprfs.iter().map(|oprf| oprf.name())).try_map(|name| {
        let oprf = oprfs.iter().copied().find(|oprf| oprf.name() == name).unwrap_or_default();
        ensure!(cfg!(feature = "seal") || oprf != Oprf::OtBfv, velu_mpc::ot::NO_SEAL);
        Ok(oprf)
    })
}
