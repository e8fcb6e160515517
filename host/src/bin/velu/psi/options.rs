//! The options that PSI's commands share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use velu_psi::{Finding, Item, Kind, List, Oprf, Role, Selection, Sifted};

use crate::output;

/// How many of a file's faults, and of its warnings, are listed.
const MAX_LISTED: usize = 1000;

/// Where a set is, and how to read it.
#[derive(clap::Args)]
pub struct SetFile {
    /// One item a line, vCards, or with --column a table in CSV, TSV, xlsx or ods
    #[arg(value_name = "SET_FILE")]
    path: PathBuf,
    /// A column that has items, by its name in any letter case or its number from 1; repeat it for several
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// Take each whole line as an item, even if the file looks like a table
    #[arg(long, conflicts_with = "column")]
    lines: bool,
    /// The first line holds items, even if it looks like a header
    #[arg(long)]
    no_header: bool,
    /// What divides a table's cells [default: what its header or its first rows show]
    #[arg(long, value_name = "CHAR", requires = "column")]
    #[arg(value_parser = PossibleValuesParser::new([",", ";", "|", "tab"]).map(|name| name.parse().unwrap_or('\t')))]
    delimiter: Option<char>,
    /// The spreadsheet's sheet [default: the first that has the columns]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Pass over lines and cells that are not items, and say which
    #[arg(long)]
    skip_invalid: bool,
    /// The calling code, such as 44, of phone numbers that are written without one
    #[arg(long, value_name = "CODE", value_parser = clap::value_parser!(u16).range(1..=999))]
    country_code: Option<u16>,
}

impl SetFile {
    pub fn read(&self) -> Result<List> {
        let mut selection = Selection::default();
        selection.columns = self.column.iter().map(String::as_str).collect();
        (selection.lines, selection.no_header) = (self.lines, self.no_header);
        (selection.sheet, selection.delimiter) = (self.sheet.as_deref(), self.delimiter);
        match List::read_selection(&self.path, &selection) {
            result @ Err(velu_psi::Error::Line { .. }) => result.with_context(|| self.name()),
            result => Ok(result?),
        }
    }

    pub fn items(&self, list: List, kind: Kind, role: Role) -> Result<Vec<Item>> {
        let Sifted { items, invalid, warnings, .. } =
            list.sift(kind, self.country_code, role).with_context(|| self.name())?;
        if !warnings.is_empty() {
            output::note(self.listed("warning: ", &warnings));
        }
        let count = match invalid.len() {
            1 => "1 entry that is not an item".into(),
            count => format!("{count} entries that are not items"),
        };
        if !invalid.is_empty() {
            let (name, faults) = (self.name(), self.listed("  ", &invalid));
            ensure!(
                self.skip_invalid,
                "{name} has {count}; --skip-invalid passes over such:\n{faults}"
            );
            output::note(format_args!("warning: skipped {count}:\n{faults}"));
        }
        if items.is_empty() {
            output::note(format_args!("warning: {} has no items", self.name()));
        }
        Ok(items)
    }

    fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// A line for each finding.
    fn listed(&self, lead: &str, findings: &[Finding]) -> String {
        let (name, (shown, rest)) =
            (self.name(), findings.split_at(findings.len().min(MAX_LISTED)));
        let more =
            rest.first().map(|next| format!("and {} more, from line {}", rest.len(), next.line()));
        let lines = shown.iter().map(Finding::to_string).chain(more);
        lines.map(|line| format!("{lead}{name}: {line}")).collect::<Vec<_>>().join("\n")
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
