//! Which evaluator suits which device and link, worked out from one device's measurements.

use crate::table::markdown;
use crate::{Report, Unit};

const RATES: [f64; 3] = [16e6, 64e6, 150e6];
const BITS_PER_SECOND: [f64; 5] = [9_600.0, 38_400.0, 115_200.0, 1e6, 10e6];
/// Eight bits, with a UART's start and stop bits or about what a packet link adds.
const BITS_PER_BYTE: f64 = 10.0;

/// A table of a login's time on several links. `None` unless the report is from a device and has
/// a suite's login over both evaluators. Of two such suites, it is `hybrid`'s.
pub fn choice_table(report: &Report) -> Option<String> {
    let pair = |(suite, name): (&'static str, &str)| {
        Some((suite, [report.find(name)?, report.find(&format!("{name}-opus"))?]))
    };
    let (suite, logins) =
        [("hybrid", "login-hybrid"), ("default", "login")].into_iter().find_map(pair)?;
    let bytes = [logins[0].link_bytes?, logins[1].link_bytes?];
    let row = |bits: f64| {
        let cell = |rate: f64| {
            let [ot, opus] =
                [0, 1].map(|i| logins[i].median / rate + bytes[i] as f64 * BITS_PER_BYTE / bits);
            if ot <= opus {
                format!("**{ot:.0}** / {opus:.0}")
            } else {
                format!("{ot:.0} / **{opus:.0}**")
            }
        };
        [format!("{bits} bit/s")].into_iter().chain(RATES.map(cell)).collect()
    };
    let rates = RATES.map(|rate| format!("{} M {}/s", rate / 1e6, report.unit.name()));
    let header: Vec<_> = ["link"].into_iter().chain(rates.iter().map(String::as_str)).collect();
    (report.unit != Unit::Nanoseconds).then(|| {
        format!("Estimated seconds for a `{suite}` login, `ot` / `opus`: computing plus sending, without overlap, latency or the server's time.\n\n")
            + &markdown(&header, &BITS_PER_SECOND.map(row))
    })
}

#[test]
fn a_slow_link_favours_opus_and_a_quick_one_ot() {
    let json = r#"{"format": 1, "target": "", "unit": "instructions", "results": [
        {"name": "login", "median": 600e6, "link_bytes": 400000},
        {"name": "login-opus", "median": 7500e6, "link_bytes": 48000}]}"#;
    let table = choice_table(&Report::from_json(json).unwrap()).unwrap();
    let last_cell = |link: &str| {
        table.lines().find(|line| line.contains(link)).unwrap().rsplit('|').nth(1).unwrap().trim()
    };
    assert_eq!([last_cell(" 9600 "), last_cell(" 1000000 ")], ["421 / **100**", "**8** / 50"]);
}
