//! The tables of seconds as an SVG chart: a panel for each board, on logarithmic axes.

use crate::Report;
use crate::chart::{dot, line, start, text};
use crate::seconds::{Estimate, LINKS, LOGINS};

const PANEL: f64 = 420.0;
const MARGIN: f64 = 64.0;
const TOP: f64 = 64.0;
const BOTTOM: f64 = 364.0;
/// One for each of [`LOGINS`], from Okabe and Ito's palette for colour-blind readers.
const COLOURS: [&str; LOGINS.len()] = ["#d55e00", "#0072b2", "#56b4e9", "#009e73", "#cc79a7"];

/// The whole SVG document. `None` unless some report has the cycles of a real board's login.
pub fn seconds_chart(reports: &[Report]) -> Option<String> {
    let boards: Vec<_> = reports.iter().filter_map(Estimate::of).collect();
    let [(_, slowest), .., (_, quickest)] = LINKS;
    let decades = |rate: f64| {
        boards.iter().flat_map(|board| &board.logins).map(move |it| it.seconds(rate).log10())
    };
    let low = decades(quickest).reduce(f64::min)?.floor().max(-6.0);
    let high = decades(slowest).reduce(f64::max)?.floor().min(6.0) + 1.0;
    let y = |seconds: f64| BOTTOM - (BOTTOM - TOP) * (seconds.log10() - low) / (high - low);

    let width = PANEL * boards.len() as f64;
    let mut svg = start(width, BOTTOM + 72.0);
    svg += &text(width / 2.0, 22.0, "middle", "Estimated seconds for a login, by the link's rate");
    for (panel, board) in boards.iter().enumerate() {
        let (left, right) = (PANEL * panel as f64 + MARGIN, PANEL * (panel + 1) as f64 - 24.0);
        let x = |rate: f64| left + (right - left) * (rate / slowest).log(quickest / slowest);
        svg += &text((left + right) / 2.0, TOP - 14.0, "middle", &board.title);
        for tick in (low as i32..=high as i32).map(|power| 10f64.powi(power)) {
            svg += &line((left, y(tick)), (right, y(tick)), "#ddd");
            svg += &text(left - 10.0, y(tick) + 4.0, "end", &format!("{tick} s"));
        }
        for (name, rate) in LINKS {
            svg += &line((x(rate), TOP), (x(rate), BOTTOM), "#ddd");
            svg += &text(x(rate), BOTTOM + 18.0, "middle", name.trim_end_matches("bit/s"));
        }
        svg += &text((left + right) / 2.0, BOTTOM + 34.0, "middle", "bits a second");
        for ((_, label), colour) in LOGINS.into_iter().zip(COLOURS) {
            let Some(login) = board.logins.iter().find(|it| it.label == label) else { continue };
            let points = LINKS.map(|(_, rate)| (x(rate), y(login.seconds(rate))));
            svg.extend(points.windows(2).map(|pair| line(pair[0], pair[1], colour)));
            svg.extend(points.map(|point| dot(point, colour)));
        }
    }
    for (place, ((_, label), colour)) in LOGINS.into_iter().zip(COLOURS).enumerate() {
        let x = MARGIN + (width - MARGIN) * place as f64 / LOGINS.len() as f64;
        svg += &(dot((x, BOTTOM + 54.0), colour) + &text(x + 10.0, BOTTOM + 58.0, "start", label));
    }
    Some(svg + "</svg>\n")
}
