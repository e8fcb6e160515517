//! A report as a Markdown table, or as CSV.

use crate::{Measurement, Report, Unit};

/// Aligned Markdown, without the columns that are empty in every row.
pub fn markdown(header: &[&str], rows: &[Vec<String>]) -> String {
    let used = (0..header.len()).filter(|&c| rows.iter().any(|row| !row[c].is_empty()));
    let width =
        |c: usize| rows.iter().map(|row| row[c].chars().count()).fold(header[c].len(), usize::max);
    let columns: Vec<_> = used.map(|c| (c, width(c))).collect();
    let line = |cell: &dyn Fn(usize, usize) -> String| {
        columns.iter().map(|&(c, width)| format!("| {} ", cell(c, width))).collect::<String>()
            + "|\n"
    };
    let pad = |text: &str, c: usize, width: usize| {
        if c == 0 { format!("{text:<width$}") } else { format!("{text:>width$}") }
    };
    line(&|c, width| pad(header[c], c, width))
        + &line(&|c, width| "-".repeat(width - 1) + if c == 0 { "-" } else { ":" })
        + &rows.iter().map(|row| line(&|c, width| pad(&row[c], c, width))).collect::<String>()
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// The report as a Markdown table.
pub fn table(report: &Report) -> String {
    let show = |value| report.unit.show(value);
    let row = |result: &Measurement| {
        let spread =
            (result.runs > 1).then(|| format!("{} to {}", show(result.min), show(result.max)));
        // A ratio says nothing about an operation thousands of times smaller than the peer's.
        let ratio =
            result.peer_ratio.filter(|&ratio| ratio >= 0.01).map(|ratio| format!("{ratio:.2}"));
        let counts = [result.stack_bytes, result.link_bytes, result.round_trips].map(optional);
        let cells = [
            result.name.clone(),
            show(result.median),
            optional(spread),
            result.runs.to_string(),
            optional(ratio),
        ];
        let floor = optional(result.floor_ratio.map(|ratio| format!("{ratio:.2}")));
        cells.into_iter().chain(counts).chain([floor, optional(result.memory_bytes)]).collect()
    };
    let header = [
        "benchmark",
        "median",
        "spread",
        "runs",
        "over peer",
        "stack bytes",
        "link bytes",
        "round trips",
        "over floor",
        "memory bytes",
    ];
    let unit = match report.unit {
        Unit::Nanoseconds => "elapsed time",
        Unit::Instructions => "emulated instructions, which are not cycles",
        Unit::Cycles if report.modelled => "modelled cycles, which are estimates",
        Unit::Cycles => "cycles",
    };
    let mut text = format!("{}, in {unit}.\n", report.target);
    if let Some(peer) = &report.peer {
        text += &format!(
            "The peer is one validation and action by {peer} at the same size, timed after each run.\n"
        );
    }
    if let Some(sizes) = report.sizes {
        text += &format!(
            "The image takes {} bytes of flash and {} of static RAM.\n",
            sizes.flash_bytes, sizes.static_ram_bytes
        );
    }
    text + "\n" + &markdown(&header, &report.results.iter().map(row).collect::<Vec<_>>())
}

/// The report as CSV.
pub fn csv(report: &Report) -> String {
    // A board names itself, so its name is kept from being read as a formula.
    let guard = if report.target.starts_with(char::is_alphanumeric) { "" } else { "'" };
    let target = format!("\"{guard}{}\"", report.target.replace('"', "\"\""));
    let (flash, ram) =
        report.sizes.map(|sizes| (sizes.flash_bytes, sizes.static_ram_bytes)).unzip();
    let row = |result: &Measurement| {
        let Measurement { name, runs, median, min, max, .. } = result;
        let counts = [result.stack_bytes, result.link_bytes, result.round_trips, flash, ram]
            .map(optional)
            .join(",");
        format!(
            "{target},{name},{},{runs},{median},{min},{max},{},{counts},{},{}\n",
            report.unit_name(),
            optional(result.peer_ratio),
            optional(result.floor_ratio),
            optional(result.memory_bytes)
        )
    };
    "target,name,unit,runs,median,min,max,peer_ratio,stack_bytes,link_bytes,round_trips,flash_bytes,static_ram_bytes,floor_ratio,memory_bytes\n".to_owned()
        + &report.results.iter().map(row).collect::<String>()
}
