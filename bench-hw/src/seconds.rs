//! How long a real board's logins take on each link, worked out from its cycles and bytes.

use crate::model::clock;
use crate::table::markdown;
use crate::{Report, Unit};

/// Each link's name and bits a second.
pub(crate) const LINKS: [(&str, f64); 5] = [
    ("9.6 kbit/s", 9_600.0),
    ("38.4 kbit/s", 38_400.0),
    ("115.2 kbit/s", 115_200.0),
    ("1 Mbit/s", 1e6),
    ("10 Mbit/s", 10e6),
];
/// Each benchmark, and what a table calls it.
pub(crate) const LOGINS: [(&str, &str); 5] = [
    ("login-hybrid-opus", "hybrid, opus"),
    ("login-hybrid", "hybrid, ot"),
    ("login-hybrid-prepared", "hybrid, prepared"),
    ("login-compact", "compact"),
    ("resume", "resume"),
];
/// Eight bits, with a UART's start and stop bits or about what a packet link adds.
const BITS_PER_BYTE: f64 = 10.0;

pub(crate) struct Login {
    pub label: &'static str,
    computing: f64,
    bits: f64,
}

impl Login {
    pub fn seconds(&self, bits_per_second: f64) -> f64 {
        self.computing + self.bits / bits_per_second
    }
}

/// One board's logins.
pub(crate) struct Estimate {
    /// The board, its clock and where the cycles come from.
    pub title: String,
    pub logins: Vec<Login>,
}

impl Estimate {
    /// `None` unless the report has the cycles of a real board's login.
    pub fn of(report: &Report) -> Option<Self> {
        let hertz = clock(&report.target).filter(|_| report.unit == Unit::Cycles)?;
        let login = |&(name, label): &(&str, &'static str)| {
            let result = report.find(name)?;
            let bits = result.link_bytes? as f64 * BITS_PER_BYTE;
            Some(Login { label, computing: result.median / hertz, bits })
        };
        let logins: Vec<_> = LOGINS.iter().filter_map(login).collect();
        let title =
            format!("{} at {} MHz, from {}", report.target, hertz / 1e6, report.unit_name());
        (!logins.is_empty()).then_some(Self { title, logins })
    }
}

/// To two digits, or to the second.
fn show(seconds: f64) -> String {
    let decimals = (1.0 - seconds.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{seconds:.decimals$}")
}

/// A table of each login's time on several links. `None` unless the report has the cycles of a real
/// board's login.
pub fn seconds_table(report: &Report) -> Option<String> {
    let Estimate { title, logins } = Estimate::of(report)?;
    let header: Vec<_> = ["link"].into_iter().chain(logins.iter().map(|it| it.label)).collect();
    let row = |(link, rate): (&str, f64)| {
        [link.to_owned()]
            .into_iter()
            .chain(logins.iter().map(|it| show(it.seconds(rate))))
            .collect()
    };
    Some(format!(
        "Estimated seconds on {title}: computing plus sending, without overlap, latency or the server's time.\n\n{}",
        markdown(&header, &LINKS.map(row))
    ))
}

#[test]
fn seconds_are_cycles_over_the_clock_plus_bits_over_the_rate() {
    let json = r#"{"format": 1, "target": "pico2", "unit": "cycles", "modelled": true, "results": [
        {"name": "login-hybrid", "median": 600e6, "link_bytes": 96000},
        {"name": "resume", "median": 3e6, "link_bytes": 240}]}"#;
    let table = seconds_table(&Report::from_json(json).unwrap()).unwrap();
    let row = |link: &str| table.lines().find(|line| line.contains(link)).unwrap().replace(' ', "");
    assert_eq!([row("9.6 k"), row(" 1 M")], ["|9.6kbit/s|104|0.27|", "|1Mbit/s|5.0|0.022|"]);
    assert!(table.contains("pico2 at 150 MHz, from modelled cycles"));
    assert!(
        seconds_table(&Report::from_json(&json.replace("pico2", "qemu-m33")).unwrap()).is_none()
    );
}
