//! A report as an SVG chart: each median with its spread, on a logarithmic axis.

use crate::Report;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 120.0;
const RIGHT: f64 = 680.0;
const TOP: f64 = 56.0;
const ROW: f64 = 24.0;

pub(crate) fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\">{content}</text>\n")
}

pub(crate) fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) -> String {
    format!("<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" stroke=\"{colour}\"/>\n")
}

pub(crate) fn dot((x, y): (f64, f64), colour: &str) -> String {
    format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"4\" fill=\"{colour}\"/>\n")
}

/// A document's opening tag and background.
pub(crate) fn start(width: f64, height: f64) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    )
}

/// The whole SVG document.
pub fn chart(report: &Report) -> String {
    let (results, decade) = (&report.results, |value: f64| value.max(1.0).log10());
    let low = results.iter().map(|result| decade(result.min)).fold(30.0, f64::min).floor();
    let high = results.iter().map(|result| decade(result.max)).fold(low, f64::max).floor() + 1.0;
    let x = |value: f64| LEFT + (RIGHT - LEFT) * (decade(value) - low) / (high - low);
    let bottom = TOP + ROW * results.len() as f64;

    let mut svg = start(WIDTH, bottom + ROW);
    svg += &text(
        WIDTH / 2.0,
        24.0,
        "middle",
        &format!("{}: median and spread, in {}", report.target, report.unit_name()),
    );
    for tick in (low as i32..=high as i32).map(|power| 10f64.powi(power)) {
        svg += &line((x(tick), TOP - ROW / 2.0), (x(tick), bottom - ROW / 2.0), "#ddd");
        svg += &text(
            x(tick),
            bottom + 4.0,
            "middle",
            &report.unit.show(tick).replace(".00", "").replace(".0", ""),
        );
    }
    for (row, result) in results.iter().enumerate() {
        let y = TOP + ROW * row as f64;
        svg += &text(LEFT - 12.0, y + 4.0, "end", &result.name);
        svg += &line((x(result.min), y), (x(result.max), y), "#1f5fa8");
        svg += &dot((x(result.median), y), "#1f5fa8");
        svg += &text(x(result.max) + 8.0, y + 4.0, "start", &report.unit.show(result.median));
    }
    svg + "</svg>\n"
}
