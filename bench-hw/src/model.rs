//! The real boards, and their cycles as `scripts/chip` models them.

use crate::Report;

/// Each real board's name, and its clock in hertz.
const CLOCKS: [(&str, f64); 2] = [("pico2", 150e6), ("nrf52840-dk", 64e6)];

/// A report on each line, which `scripts/figures chips` writes.
const REPORTS: &str = include_str!("model.jsonl");

pub(crate) fn clock(board: &str) -> Option<f64> {
    CLOCKS.iter().find(|(name, _)| *name == board).map(|&(_, hertz)| hertz)
}

/// The model's estimates for this version's image of a board, if the board has a model.
pub fn model(board: &str) -> Option<Report> {
    let mut reports = REPORTS.lines().filter_map(|line| Report::from_json(line).ok());
    reports.find(|report| report.target == board)
}

#[test]
fn each_real_board_has_labelled_estimates() {
    for (board, _) in CLOCKS {
        let report = model(board).unwrap();
        assert!(report.modelled && report.unit == crate::Unit::Cycles);
        assert_eq!(crate::seconds::Estimate::of(&report).unwrap().logins.len(), 5);
    }
    assert!(model("qemu-m33").is_none());
}

#[test]
fn the_estimates_are_no_older_than_the_budgets() {
    for (board, _) in CLOCKS {
        let path = format!("{}/budgets/{board}.json", env!("CARGO_MANIFEST_DIR"));
        let budget = Report::from_json(&std::fs::read_to_string(path).unwrap()).unwrap();
        let estimates = model(board).unwrap().results;
        for limit in budget.results {
            let estimate = estimates.iter().find(|found| found.name == limit.name).unwrap();
            assert!(estimate.median <= limit.median, "run `scripts/figures chips`");
        }
    }
}
