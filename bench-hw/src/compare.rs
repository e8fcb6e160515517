//! A report against an earlier one, or against a budget.

use std::fmt;

use crate::Report;

/// One figure in both reports.
#[derive(Debug)]
pub struct Change {
    what: String,
    old: f64,
    new: f64,
    /// Whether it grew by more than the tolerance.
    pub is_regression: bool,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (percent, verdict) = (
            100.0 * (self.new / self.old - 1.0),
            if self.is_regression { "  REGRESSION" } else { "" },
        );
        let decimals = if self.old < 100.0 { 3 } else { 0 };
        write!(
            f,
            "{:<28} {:>14.decimals$} -> {:>14.decimals$} {percent:>+7.1}%{verdict}",
            self.what, self.old, self.new
        )
    }
}

/// Every figure that both reports have. Times are compared as ratios to the peer where both have one.
pub fn compare(old: &Report, new: &Report, tolerance_percent: f64) -> Result<Vec<Change>, String> {
    if old.unit != new.unit {
        return Err(format!(
            "it counts {}, and this run counts {}",
            old.unit.name(),
            new.unit.name()
        ));
    }
    let mut changes = Vec::new();
    let mut add = |what: String, figures: Option<(f64, f64)>| {
        if let Some((old, new)) = figures.filter(|&(old, _)| old > 0.0) {
            changes.push(Change {
                what,
                old,
                new,
                is_regression: new > old * (1.0 + tolerance_percent / 100.0),
            });
        }
    };
    let bytes = |(old, new): (u64, u64)| (old as f64, new as f64);
    for (old, new) in new.results.iter().filter_map(|new| Some((old.find(&new.name)?, new))) {
        match old.peer_ratio.zip(new.peer_ratio) {
            None => add(new.name.clone(), Some((old.median, new.median))),
            ratios => add(format!("{} over peer", new.name), ratios),
        }
        add(format!("{} stack bytes", new.name), old.stack_bytes.zip(new.stack_bytes).map(bytes));
        add(format!("{} link bytes", new.name), old.link_bytes.zip(new.link_bytes).map(bytes));
    }
    if let Some((old, new)) = old.sizes.zip(new.sizes) {
        add("flash bytes".into(), Some(bytes((old.flash_bytes, new.flash_bytes))));
        add("static RAM bytes".into(), Some(bytes((old.static_ram_bytes, new.static_ram_bytes))));
    }
    if changes.is_empty() {
        Err("it has no figure in common with this run".into())
    } else {
        Ok(changes)
    }
}

#[test]
fn finds_what_grew_beyond_the_tolerance() {
    let report = |unit: &str, result: &str| {
        Report::from_json(&format!(
            r#"{{"format": 1, "target": "", "unit": "{unit}", "results": [{result}]}}"#
        ))
        .unwrap()
    };
    let old = report("cycles", r#"{"name": "dh", "median": 100, "stack_bytes": 100}"#);
    let new = report("cycles", r#"{"name": "dh", "median": 104, "stack_bytes": 106}"#);
    let verdicts: Vec<_> =
        compare(&old, &new, 5.0).unwrap().iter().map(|change| change.is_regression).collect();
    assert_eq!(verdicts, [false, true]);
    assert!(
        compare(&old, &report("instructions", r#"{"name": "dh"}"#), 5.0)
            .unwrap_err()
            .contains("cycles")
    );
    assert!(compare(&old, &report("cycles", r#"{"name": "act"}"#), 5.0).is_err());
}
