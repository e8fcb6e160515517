//! A board's self-test: known answers, logins and the timing test, in one report.

mod answers;
mod report;

use std::env;

use anyhow::{Context, Result, ensure};
pub use report::Report;
use report::{Image, Outcome, Scrubber, Step};
use velu_core::opaque::Suite;
use velu_core::oprf::Evaluator;
use velu_device::{Account, Command, Unit};
use velu_net::Connection;

use crate::bench::{image_sizes, processor};
use crate::emulator::EmulatedBoard;
use crate::engine::Engine;
use crate::local_server::LocalServer;
use crate::relay::Relay;
use crate::serial::Bridge;
use crate::timing::{self, Operation, THRESHOLD};
use crate::{Device, DeviceFault, Error};

/// What to test.
pub struct Plan<'a> {
    /// An emulated board's name, or a serial port's path.
    pub spec: &'a str,
    /// The suites to log in with.
    pub suites: &'a [Suite],
    /// The operations to time.
    pub timed: &'a [Operation],
    /// How often to time each of their two classes.
    pub samples: u32,
}

/// Runs every step, whatever comes of the others. `progress` hears what starts, and each failure
/// in full; the report has it without paths.
pub fn run(plan: &Plan, progress: &mut dyn FnMut(&str)) -> Report {
    let system = format!("{} on {}, {}", env::consts::OS, env::consts::ARCH, processor());
    let report = Report::new(system);
    let scrubber = Scrubber::new(plan.spec);
    let mut test = Test { report, scrubber, progress, engine: None, model: None };
    test.connect(plan.spec);

    let cases = answers::cases();
    for case in &cases {
        test.step(&case.name, case.benchmark.as_deref(), "", |engine| case.check(engine));
    }
    for &suite in Suite::ALL {
        let name = format!("login in {suite}");
        if !plan.suites.contains(&suite) {
            test.report.push(Step::skipped(&name, "it was not asked for"));
            continue;
        }
        let benchmark =
            if suite == Suite::Default { "login".into() } else { format!("login-{suite}") };
        let note = if suite == Suite::Isogeny { SLOW_SUITE } else { "" };
        test.step(&name, Some(&benchmark), note, |engine| log_in(engine, suite));
    }
    for operation in Operation::ALL {
        let name = format!("timing of {}", operation.name());
        if !plan.timed.contains(&operation) {
            test.report.push(Step::skipped(&name, "it was not asked for"));
            continue;
        }
        let is_action = matches!(operation, Operation::Action | Operation::Element);
        let note = if is_action { ", which takes minutes" } else { "" };
        test.step(&name, None, note, |engine| time(engine, operation, plan.samples));
    }
    test.report
}

const SLOW_SUITE: &str = ", which takes minutes if the image has it";

struct Test<'a> {
    report: Report,
    scrubber: Scrubber,
    progress: &'a mut dyn FnMut(&str),
    /// While there is a device to ask.
    engine: Option<Engine>,
    model: Option<velu_bench::Report>,
}

impl Test<'_> {
    fn connect(&mut self, spec: &str) {
        const NAME: &str = "connection";
        (self.progress)(NAME);
        // It is known even of a board that never answers, when it matters most.
        let bridge = EmulatedBoard::named(spec).is_none().then(|| Bridge::of(spec));
        let bridge = bridge.and_then(Result::ok).filter(|_| std::path::Path::new(spec).exists());
        self.report.bridge = bridge.map(|bridge| bridge.to_string());
        self.report.warning = bridge.and_then(Bridge::warning);

        let opened = Device::open(spec).and_then(|device| {
            let (board, unit) = (device.board(), device.unit());
            self.model = velu_bench::model(board).filter(|_| unit == Unit::Cycles);
            self.report.describe(board, unit, bridge == Some(Bridge::PseudoTerminal));
            self.report.has_model = self.model.is_some();
            self.report.image = Some(Image::new(image_sizes(board)));
            Engine::new(Some(device), false)
        });
        let step = match opened {
            Ok(engine) => {
                self.engine = Some(engine);
                Step::passed(NAME, "the board answers a greeting".into())
            }
            Err(error) => self.failed(NAME, &error.into()),
        };
        self.report.push(step);
    }

    /// Does the work, which says what it has found, and notes its cost beside the model's.
    fn step(
        &mut self,
        name: &str,
        benchmark: Option<&str>,
        note: &str,
        work: impl FnOnce(&mut Engine) -> Result<String>,
    ) {
        let Some(engine) = &mut self.engine else {
            return self.report.push(Step::skipped(name, "there is no device to ask"));
        };
        (self.progress)(&format!("{name}{note}"));
        let (result, cost) = (work(engine), engine.take_cost().map(|(_, cost)| cost));
        let step = match result {
            Ok(detail) => {
                let modelled =
                    self.model.as_ref().zip(benchmark).and_then(|(it, name)| it.find(name));
                Step {
                    count: cost.map(|cost| cost.count),
                    model_estimate: modelled.map(|result| result.median as u64),
                    stack_bytes: cost.map(|cost| cost.stack_bytes),
                    ..Step::passed(name, detail)
                }
            }
            Err(error) => match error.downcast_ref() {
                Some(Error::Reported(text)) if is_left_out(text) => {
                    Step::skipped(name, "the image was built without it")
                }
                _ => self.failed(name, &error),
            },
        };
        self.report.push(step);
    }

    fn failed(&mut self, name: &str, error: &anyhow::Error) -> Step {
        (self.progress)(&format!("{name} failed: {error:#}"));
        if error.downcast_ref().is_some_and(is_gone) {
            self.engine = None;
        }
        let detail = self.scrubber.scrub(&format!("{error:#}"));
        Step { outcome: Outcome::Failed, ..Step::passed(name, detail) }
    }
}

/// Whether a device's complaint is that of an image which was built without a feature.
fn is_left_out(complaint: &str) -> bool {
    let lacks = |what| velu_core::Error::Unsupported(what).to_string() == complaint;
    ["OPAQUE suite", "OPRF evaluator", "`queries` feature"].into_iter().any(lacks)
}

/// Whether every later step would only fail in the same way.
fn is_gone(error: &Error) -> bool {
    use DeviceFault::{Disconnected, Silent, Stopped};
    matches!(error, Error::Device { fault: Disconnected | Silent | Stopped(_), .. })
}

/// Logs in to an account that this process has registered, so the two must derive the same keys.
fn log_in(engine: &mut Engine, suite: Suite) -> Result<String> {
    let local = LocalServer::start(suite)?;
    let account = Account::new(suite, Evaluator::Ot, LocalServer::USER, local.password.as_bytes());
    let mut server = Connection::open(&local.address)?;
    let answer = engine.device()?.relay(&Command::Login(account), &mut Relay(&mut server))?;
    let at_server = local.next_session().context("the server reported no login")?;
    ensure!(engine.count(answer) == at_server, "the two sides hold different session keys");
    Ok("the server has the same session key".into())
}

fn time(engine: &mut Engine, operation: Operation, samples: u32) -> Result<String> {
    let comparison = timing::measure(engine.device()?, operation, samples, || ())?;
    let timing::Comparison { means: [fixed, random], t, resolution } = comparison;
    let found = format!("|t| = {t:.1} in {samples} samples of each class");
    ensure!(
        !comparison.differs(),
        "{found}, over {THRESHOLD}: the fixed secret took {fixed:.0} on average, and random ones {random:.0}"
    );
    Ok(format!("{found}; a difference below {resolution:.0} would not show"))
}

#[test]
fn a_missing_suite_is_told_from_a_failure() {
    // This crate has every suite, so an unknown number must stand in for one that is left out.
    assert!(is_left_out(&Suite::from_code(200).unwrap_err().to_string()));
    assert!(!is_left_out(&velu_core::Error::Unsupported("command").to_string()));
}
