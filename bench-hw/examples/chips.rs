//! Prints the tables of saved reports, one on each line of stdin, and draws their seconds into the
//! SVG file that it is given. `scripts/figures` runs it.

use std::error::Error;
use std::{env, fs, io};

use velu_bench::{Report, seconds_chart, seconds_table, table};

fn main() -> Result<(), Box<dyn Error>> {
    let chart = env::args_os().nth(1).ok_or("usage: chips CHART.svg <REPORTS.jsonl")?;
    let lines = io::read_to_string(io::stdin())?;
    let reports = lines.lines().map(Report::from_json).collect::<Result<Vec<_>, _>>()?;
    for report in &reports {
        let seconds = seconds_table(report).ok_or("a report has no real board's login")?;
        println!("### {}\n\n{}\n{seconds}", report.target, table(report));
    }
    Ok(fs::write(chart, seconds_chart(&reports).ok_or("there is no report")?)?)
}
