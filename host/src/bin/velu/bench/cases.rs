//! What `velu bench` measures. Every run draws new keys and inputs.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use velu_bench::Sample;
use velu_core::Context;
use velu_core::csidh::{Curve, Element, SecretKey};
use velu_core::internal::chs::Chain;
use velu_core::opaque::{Invitation, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::prf::{Input, Length};
use velu_device::{Agreement, Cost, FieldOp, Query};
use velu_lab::Device;

use crate::client::{Account, Client, Report, best_window};
use crate::demo::Stage;
use crate::eval::Engine;

pub struct Case {
    pub name: &'static str,
    what: &'static str,
    pub slow: bool,
    pub host_only: bool,
    /// Firmware may lack it, so a device runs it only when it is named.
    pub needs_dh: bool,
    pub run: fn(&mut Bench) -> Result<Sample>,
}

pub const fn case(
    name: &'static str,
    what: &'static str,
    run: fn(&mut Bench) -> Result<Sample>,
) -> Case {
    Case { name, what, slow: false, host_only: false, needs_dh: false, run }
}

const fn slow(case: Case) -> Case {
    Case { slow: true, ..case }
}

const fn with_dh(case: Case) -> Case {
    Case { needs_dh: true, ..case }
}

pub static CASES: &[Case] = &[
    case("field-add", "An addition modulo p", |bench| bench.field(FieldOp::Add)),
    case("field-mul", "A multiplication modulo p", |bench| bench.field(FieldOp::Mul)),
    case("field-square", "A squaring modulo p", |bench| bench.field(FieldOp::Square)),
    case("x25519", "One X25519", |bench| {
        let (scalar, u) = (bench.cx.nonce(), bench.cx.nonce());
        bench.ask(Query::X25519(&scalar, &u))
    }),
    with_dh(case("chs-ladder", "The Costello-Hisil-Smith curve, by the ladder", |bench| {
        bench.chs(Chain::Ladder)
    })),
    with_dh(case("chs", "The same by Bernstein's chain", |bench| bench.chs(Chain::Bernstein))),
    with_dh(case("chs-ak", "The same by Azarderakhsh and Karabina's", |bench| {
        bench.chs(Chain::AkVartime)
    })),
    with_dh(case("chs-prac", "The same by PRAC", |bench| bench.chs(Chain::PracVartime))),
    case("key", "A CSIDH key from a seed", |bench| {
        let seed = bench.cx.nonce();
        bench.ask(Query::Key(&seed))
    }),
    case("validate", "A curve's validation", |bench| {
        let curve = bench.curve;
        bench.ask(Query::Validate(&curve))
    }),
    case("dh", "Validation, and the action of a fresh key", |bench| {
        let (seed, curve) = (bench.cx.nonce(), bench.curve);
        bench.ask(Query::Dh(&seed, &curve))
    }),
    case("act", "Validation, reduction and the action of any element", |bench| {
        let (element, curve) = (Element::random(&mut bench.cx).to_bytes(), bench.curve);
        bench.ask(Query::ActByElement(&curve, element.expose()))
    }),
    Case {
        host_only: true,
        ..case("batch", "Each of eight actions by a key, on one core", Bench::batch)
    },
    case("prf", "The PRF at n = 128, from its seed", |bench| {
        let (seed, input) = (bench.cx.nonce(), bench.input());
        bench.ask(Query::Prf(&seed, input))
    }),
    case("ot", "NR-OT at n = 128; on a host, both halves and no pool", |bench| {
        bench.oprf(Evaluator::Ot)
    }),
    slow(case("opus-1", "OPUS at n = 128; on a host, both halves", |bench| {
        bench.oprf(Evaluator::Opus(Window::One))
    })),
    slow(case("opus-2", "The same at window 2", |bench| bench.oprf(Evaluator::Opus(Window::Two)))),
    slow(case("opus-4", "The same at window 4", |bench| bench.oprf(Evaluator::Opus(Window::Four)))),
    case("register", "A registration over `ot`", Bench::register),
    case("login", "A login over `ot`; on a host, a whole `velu login` process", |bench| {
        bench.login(Suite::Default, Evaluator::Ot)
    }),
    slow(case("login-opus", "The same over `opus`", |bench| {
        bench.login(Suite::Default, Evaluator::Opus(best_window(bench.engine.device.is_some())))
    })),
    slow(case("login-isogeny", "The same over `ot`, in the `isogeny` suite", |bench| {
        bench.login(Suite::Isogeny, Evaluator::Ot)
    })),
    case("login-rfc9807", "The same in the `rfc9807` suite", |bench| {
        bench.login(Suite::Rfc9807, Evaluator::Ot)
    }),
];

pub fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        CASES
            .iter()
            .chain(super::two_party::CASES)
            .map(|case| PossibleValue::new(case.name).help(case.what))
            .chain(["all".into()]),
    )
}

pub struct Bench {
    engine: Engine,
    cx: Context<'static>,
    curve: [u8; Curve::BYTES],
    /// Started when first needed, so that filling its pool disturbs no other benchmark.
    stage: Option<Stage>,
}

fn sample(start: Instant, cost: Option<Cost>) -> Sample {
    let elapsed = start.elapsed().as_nanos() as f64;
    let stack_bytes = cost.map(|cost| cost.stack_bytes.into());
    Sample {
        cost: cost.map_or(elapsed, |cost| cost.count as f64),
        stack_bytes,
        ..Sample::default()
    }
}

impl Bench {
    pub fn new(device: Option<Device>, portable: bool) -> Result<Self> {
        let mut cx = velu::context()?;
        let curve = *SecretKey::random(&mut cx).act(&Curve::BASE, &mut cx).as_bytes();
        Ok(Self { engine: Engine::new(device, portable)?, cx, curve, stage: None })
    }

    fn input(&mut self) -> Input {
        Input::hash(Length::BITS_128, &self.cx.nonce::<32>())
    }

    fn timed(&mut self, work: impl FnOnce(&mut Engine) -> velu::Result<Vec<u8>>) -> Result<Sample> {
        let start = Instant::now();
        work(&mut self.engine)?;
        Ok(sample(start, self.engine.take_cost().map(|(_, cost)| cost)))
    }

    fn ask(&mut self, query: Query) -> Result<Sample> {
        self.timed(|engine| engine.ask(query))
    }

    fn chs(&mut self, chain: Chain) -> Result<Sample> {
        let (pair, x) = (self.cx.nonce(), self.cx.nonce().map(|byte| byte >> 1));
        self.timed(|engine| engine.agree(Agreement::Chs(chain, &pair, &x)))
    }

    /// With its call and a loop around it.
    fn field(&mut self, op: FieldOp) -> Result<Sample> {
        const TIMES: u16 = 20_000;
        let total = self.ask(Query::Field(op, TIMES, &self.curve.repeat(2)))?;
        Ok(Sample { cost: total.cost / f64::from(TIMES), ..Sample::default() })
    }

    fn batch(&mut self) -> Result<Sample> {
        let (key, mut curves) =
            (SecretKey::random(&mut self.cx), vec![Curve::validate(&self.curve)?; 8]);
        let start = Instant::now();
        key.act_on_each(&mut curves, &mut self.cx);
        let total = sample(start, None);
        Ok(Sample { cost: total.cost / curves.len() as f64, ..total })
    }

    fn oprf(&mut self, evaluator: Evaluator) -> Result<Sample> {
        let (seed, input) = (self.cx.secret(), self.input());
        self.timed(|engine| engine.evaluate_obliviously(seed, input, evaluator))
    }

    fn stage(&mut self, suite: Suite) -> Result<&Stage> {
        let stage = self.stage.take().filter(|stage| stage.account.suite == suite);
        let stage = stage.map_or_else(|| Stage::new(suite), Ok)?;
        Ok(self.stage.insert(stage))
    }

    fn exchange(
        &mut self,
        suite: Suite,
        evaluator: Evaluator,
        work: impl FnOnce(&mut Client, &Stage) -> velu::Result<Report>,
    ) -> Result<Sample> {
        let mut client = Client { device: self.engine.device.take(), evaluator, trust: None };
        let (stage, start) = (self.stage(suite)?, Instant::now());
        let Report { traffic, cost, .. } = work(&mut client, stage)?;
        self.engine.device = client.device;
        let link = Some((traffic.bytes_sent + traffic.bytes_received, traffic.round_trips));
        Ok(Sample { link, ..sample(start, cost.map(|(_, cost)| cost)) })
    }

    fn register(&mut self) -> Result<Sample> {
        let account =
            Account::new(&hex::encode(self.cx.nonce::<8>()), "a password", Suite::Default)?;
        self.exchange(account.suite, Evaluator::Ot, |client, stage| {
            client.register(&stage.address, &account, &Invitation::zero())
        })
    }

    fn login(&mut self, suite: Suite, evaluator: Evaluator) -> Result<Sample> {
        if self.engine.device.is_some() {
            return self.exchange(suite, evaluator, |client, stage| {
                client.login(&stage.address, &stage.account, None)
            });
        }
        let (stage, start) = (self.stage(suite)?, Instant::now());
        let mut child = Command::new(env::current_exe()?)
            .args([
                "login",
                stage.account.typed.name(),
                "--server",
                &stage.address,
                "--password-stdin",
                "--json",
            ])
            .args(["--oprf", &evaluator.to_string(), "--suite", suite.name()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        writeln!(child.stdin.take().context("a pipe")?, "{}", stage.password)?;
        let (output, timed) = (child.wait_with_output()?, sample(start, None));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
        ensure!(output.status.success(), "the login failed: {}", report["error"]);
        let count = |field: &str| report[field].as_u64().unwrap_or_default();
        Ok(Sample {
            link: Some((count("bytes_sent") + count("bytes_received"), count("round_trips"))),
            ..timed
        })
    }
}
