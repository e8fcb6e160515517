//! What a self-test has found, for people and as JSON. It has no secret, user's name or path.

use std::{env, fmt};

use serde::Serialize;
use velu_bench::{Sizes, Unit, markdown};

/// How a step ended.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Passed,
    Failed,
    Skipped,
}

/// One step of a self-test.
#[derive(Serialize)]
pub(super) struct Step {
    pub(super) name: String,
    pub(super) outcome: Outcome,
    /// What it found, or why it failed or was skipped.
    pub(super) detail: String,
    /// The board's own count, in the report's unit.
    pub(super) count: Option<u64>,
    /// The model's cycles for the same work.
    pub(super) model_estimate: Option<u64>,
    pub(super) stack_bytes: Option<u32>,
}

impl Step {
    pub(super) fn passed(name: &str, detail: String) -> Self {
        let (name, outcome) = (name.into(), Outcome::Passed);
        Self { name, outcome, detail, count: None, model_estimate: None, stack_bytes: None }
    }

    pub(super) fn skipped(name: &str, why: &str) -> Self {
        Self { outcome: Outcome::Skipped, ..Self::passed(name, why.into()) }
    }

    /// Its counts and their ratio, if it has a count.
    fn costs(&self) -> Option<Vec<String>> {
        let (count, show) = (self.count?, |count: u64| Unit::Cycles.show(count as f64));
        let ratio = |model: u64| format!("{:.2}", count as f64 / model as f64);
        let cells = [
            Some(self.name.clone()),
            Some(show(count)),
            self.model_estimate.map(show),
            self.model_estimate.map(ratio),
            self.stack_bytes.map(|bytes| bytes.to_string()),
        ];
        Some(cells.map(Option::unwrap_or_default).into())
    }
}

/// A board tells only the version of its frames.
#[derive(Serialize)]
pub(super) struct Image {
    protocol: u8,
    /// The sizes of the image that this host would flash, which the board need not be running.
    on_host: Option<Sizes>,
}

impl Image {
    pub fn new(on_host: Option<Sizes>) -> Self {
        Self { protocol: velu_core::wire::VERSION, on_host }
    }
}

/// A whole self-test. What a board never told is `None`.
#[derive(Serialize)]
pub struct Report {
    /// The version of the JSON.
    format: u32,
    ok: bool,
    /// Which steps have failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    velu: &'static str,
    host: String,
    board: Option<String>,
    unit: Option<Unit>,
    /// Whether the board is in QEMU or behind a pseudo-terminal, so that its counts are no chip's.
    emulated: Option<bool>,
    pub(super) has_model: bool,
    pub(super) image: Option<Image>,
    pub(super) bridge: Option<String>,
    pub(super) warning: Option<String>,
    steps: Vec<Step>,
}

impl Report {
    pub(super) fn new(host: String) -> Self {
        Self {
            format: 1,
            ok: true,
            error: None,
            velu: env!("CARGO_PKG_VERSION"),
            host,
            board: None,
            unit: None,
            emulated: None,
            has_model: false,
            image: None,
            bridge: None,
            warning: None,
            steps: Vec::new(),
        }
    }

    pub(super) fn describe(&mut self, board: &str, unit: velu_device::Unit, is_on_pty: bool) {
        let unit = crate::bench::unit(unit);
        (self.board, self.unit) = (Some(board.into()), Some(unit));
        self.emulated = Some(is_on_pty || unit == Unit::Instructions);
    }

    pub(super) fn push(&mut self, step: Step) {
        self.steps.push(step);
        let failed: Vec<_> = self.with(Outcome::Failed).map(|step| &*step.name).collect();
        self.error = (!failed.is_empty()).then(|| format!("these failed: {}", failed.join(", ")));
        self.ok = self.error.is_none();
    }

    /// Which steps have failed, if any has.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.outcome == outcome)
    }

    fn facts(&self) -> [(&str, Option<String>); 7] {
        let counts = self.unit.map(|unit| match (unit, self.emulated) {
            (Unit::Cycles, Some(false)) => "cycles",
            (Unit::Cycles, _) => {
                "cycles from behind a pseudo-terminal: an emulator's are estimates"
            }
            _ => "emulated instructions, which are not cycles",
        });
        let model = counts.map(|_| match self.has_model {
            true => "estimates for this version's image; a ratio far from 1 is no failure",
            false => "none for this board",
        });
        let image = self.image.as_ref().map(|Image { protocol, on_host }| {
            let sizes = on_host.map(|Sizes { flash_bytes, static_ram_bytes }| {
                format!("; this host's copy takes {flash_bytes} bytes of flash and {static_ram_bytes} of static RAM")
            });
            format!("protocol version {protocol}{}", sizes.unwrap_or_default())
        });
        [
            ("host", Some(self.host.clone())),
            ("board", self.board.clone()),
            ("image", image),
            ("bridge", self.bridge.clone()),
            ("warning", self.warning.clone()),
            ("counts", counts.map(Into::into)),
            ("model", model.map(Into::into)),
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Self-test by velu {}", self.velu)?;
        for (name, fact) in self.facts() {
            fact.map_or(Ok(()), |fact| writeln!(f, "  {name:<8} {fact}"))?;
        }
        writeln!(f)?;
        let width = self.steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
        for Step { name, outcome, detail, .. } in &self.steps {
            let outcome = match outcome {
                Outcome::Passed => "passed",
                Outcome::Failed => "FAILED",
                Outcome::Skipped => "skipped",
            };
            writeln!(f, "{outcome:<8} {name:<width$}  {detail}")?;
        }
        let costs: Vec<_> = self.steps.iter().filter_map(Step::costs).collect();
        if let Some(unit) = self.unit.filter(|_| !costs.is_empty()) {
            let header = ["step", unit.name(), "model's estimate", "over model", "stack bytes"];
            write!(f, "\n{}", markdown(&header, &costs))?;
        }
        let [passed, failed, skipped] =
            [Outcome::Passed, Outcome::Failed, Outcome::Skipped].map(|it| self.with(it).count());
        write!(f, "\n{passed} passed, {failed} failed, {skipped} skipped.")
    }
}

/// Takes the paths out of errors, since a path may hold a user's name or a serial number.
pub(super) struct Scrubber {
    /// The paths that may have spaces in them.
    known: Vec<String>,
}

impl Scrubber {
    pub fn new(spec: &str) -> Self {
        let folder = env::current_exe().ok().and_then(|it| Some(it.ancestors().nth(3)?.to_owned()));
        let folders = [env::var_os("VELU_FIRMWARE"), folder.map(Into::into), env::var_os("HOME")];
        let folders = folders.into_iter().flatten().map(|it| it.to_string_lossy().into_owned());
        let known = [spec.to_owned()].into_iter().chain(folders);
        Self { known: known.filter(|path| path.len() > 1 && path.contains('/')).collect() }
    }

    pub fn scrub(&self, error: &str) -> String {
        let error =
            self.known.iter().fold(error.to_owned(), |error, path| error.replace(path, "/"));
        let word = |word: &str| match word.trim_start_matches(['(', '\'', '"']).starts_with('/') {
            true => "PATH".to_owned() + &word[word.trim_end_matches([':', ',', '.']).len()..],
            false => word.to_owned(),
        };
        error.split(' ').map(word).collect::<Vec<_>>().join(" ")
    }
}

#[test]
fn no_path_is_left_in_an_error() {
    let error =
        "cannot open my port/ada: see '/home/ada/x' or (/dev/ttyACM0 is it), `scripts/firmware`";
    let scrubbed = Scrubber::new("my port/ada").scrub(error);
    assert_eq!(scrubbed, "cannot open PATH: see PATH or PATH is it), `scripts/firmware`");
}
