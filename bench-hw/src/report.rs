//! Measurements, as `--json` writes them and `--compare` reads them.

use serde::{Deserialize, Serialize};

use crate::Sizes;

/// What a report's figures count. Figures in different units are never compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Time on a host.
    Nanoseconds,
    /// An emulator's count, which is not a count of cycles.
    Instructions,
    /// A real board's clock, or a model of it.
    Cycles,
}

impl Unit {
    /// As the JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nanoseconds => "nanoseconds",
            Self::Instructions => "instructions",
            Self::Cycles => "cycles",
        }
    }

    /// A figure for people, to three or four digits.
    pub fn show(self, value: f64) -> String {
        let suffixes = if self == Self::Nanoseconds {
            [" ns", " µs", " ms", " s"]
        } else {
            ["", " k", " M", " G"]
        };
        let step = (value.max(1.0).log10() as usize / 3).min(3);
        let scaled = value / 1000f64.powi(step as i32);
        let decimals = if scaled < 10.0 { 2 } else { usize::from(scaled < 100.0) };
        format!("{scaled:.decimals$}{}", suffixes[step])
    }
}

/// One run of one benchmark.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    /// What the run took, in the report's unit.
    pub cost: f64,
    /// The peak stack, on a device.
    pub stack_bytes: Option<u64>,
    /// For a protocol: bytes in both directions, and round trips.
    pub link: Option<(u64, u64)>,
    /// On a host: the peer's time, taken right after this run.
    pub peer: Option<f64>,
    /// The time of the work that no implementation could avoid, where a benchmark measures that.
    pub floor: Option<f64>,
    /// The process's peak resident memory during this run, where a benchmark measures that.
    pub memory_bytes: Option<u64>,
}

/// A benchmark's samples, summed up. A budget has the same form, with fields left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    /// The benchmark's name.
    pub name: String,
    /// The number of samples.
    pub runs: usize,
    /// The samples' median cost.
    pub median: f64,
    /// The samples' least cost.
    pub min: f64,
    /// The samples' greatest cost.
    pub max: f64,
    /// The median of each cost over the peer's.
    pub peer_ratio: Option<f64>,
    /// The most stack in any run.
    pub stack_bytes: Option<u64>,
    /// The most bytes on the link in any run.
    pub link_bytes: Option<u64>,
    /// The most round trips in any run.
    pub round_trips: Option<u64>,
    /// The median of each cost over its floor.
    pub floor_ratio: Option<f64>,
    /// The most resident memory in any run.
    pub memory_bytes: Option<u64>,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

impl Measurement {
    /// Sums up at least one sample.
    pub fn new(name: &str, samples: &[Sample]) -> Self {
        let costs = || samples.iter().map(|sample| sample.cost);
        let links = || samples.iter().filter_map(|sample| sample.link);
        Self {
            name: name.into(),
            runs: samples.len(),
            median: median(costs()).unwrap_or_default(),
            min: costs().fold(f64::MAX, f64::min),
            max: costs().fold(0.0, f64::max),
            peer_ratio: median(
                samples.iter().filter_map(|sample| Some(sample.cost / sample.peer?)),
            ),
            stack_bytes: samples.iter().filter_map(|sample| sample.stack_bytes).max(),
            link_bytes: links().map(|link| link.0).max(),
            round_trips: links().map(|link| link.1).max(),
            floor_ratio: median(
                samples.iter().filter_map(|sample| Some(sample.cost / sample.floor?)),
            ),
            memory_bytes: samples.iter().filter_map(|sample| sample.memory_bytes).max(),
        }
    }
}

/// One run of `velu bench`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The version of the JSON, which is [`Report::FORMAT`].
    pub format: u32,
    /// The board or the processor.
    pub target: String,
    /// What the costs count.
    pub unit: Unit,
    /// Whether the cycles are a model's estimates, and not a chip's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub modelled: bool,
    /// The peer that the ratios refer to.
    pub peer: Option<String>,
    /// The sizes of the firmware's image.
    pub sizes: Option<Sizes>,
    /// The benchmarks, in the order in which they ran.
    pub results: Vec<Measurement>,
}

impl Report {
    /// The version of the JSON.
    pub const FORMAT: u32 = 1;

    /// Reads an earlier report, or a budget.
    pub fn from_json(json: &str) -> Result<Self, String> {
        match serde_json::from_str::<Self>(json) {
            Ok(report) if report.format == Self::FORMAT => Ok(report),
            Ok(report) => Err(format!(
                "it has format {}, and this version reads {}",
                report.format,
                Self::FORMAT
            )),
            Err(error) => {
                Err(format!("it is not the UTF-8 output of `velu bench --json`: {error}"))
            }
        }
    }

    /// The unit, and whether it is a model's.
    pub(crate) fn unit_name(&self) -> &'static str {
        if self.modelled { "modelled cycles" } else { self.unit.name() }
    }

    /// The benchmark of this name, if it ran.
    pub fn find(&self, name: &str) -> Option<&Measurement> {
        self.results.iter().find(|result| result.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_up_samples() {
        let sample = |cost, peer| Sample {
            cost,
            peer: Some(peer),
            stack_bytes: Some(cost as u64),
            ..Sample::default()
        };
        let result = Measurement::new(
            "x",
            &[sample(9.0, 3.0), sample(1.0, 1.0), sample(2.0, 1.0), sample(4.0, 8.0)],
        );
        assert_eq!((result.min, result.median, result.max), (1.0, 3.0, 9.0));
        assert_eq!(
            (result.peer_ratio, result.stack_bytes, result.link_bytes),
            (Some(1.5), Some(9), None)
        );
    }

    #[test]
    fn shows_figures_with_their_scale() {
        assert_eq!(
            [873.0, 4_321.0, 58.6e6, 7.9e12].map(|value| Unit::Instructions.show(value)),
            ["873", "4.32 k", "58.6 M", "7900 G"]
        );
        assert_eq!(Unit::Nanoseconds.show(17.24e6), "17.2 ms");
    }
}
