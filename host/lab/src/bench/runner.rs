//! Timing one run of a primitive or a login, here or on a device.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command as Process, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use velu_bench::Sample;
use velu_core::Context;
use velu_core::conversation::{self, FollowUp, Once, Resumption, WithTicket};
use velu_core::csidh::{Curve, SecretKey};
use velu_core::internal::chs::Chain;
use velu_core::opaque::{Credentials, Login, Preparation, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::prf::{Input, Length};
use velu_device::{Account, Agreement, Command, Cost, FieldOp, Query};
use velu_net::Connection;

use crate::engine::Engine;
use crate::local_server::LocalServer;
use crate::relay::Relay;

/// What the benchmarks share.
pub struct Bench {
    pub(super) engine: Engine,
    pub cx: Context<'static>,
    /// A random valid curve.
    pub curve: [u8; Curve::BYTES],
    pub opus_window: Window,
    /// The `velu` command.
    program: PathBuf,
    /// Started when first needed, so that filling its pool disturbs no other benchmark.
    server: Option<LocalServer>,
}

pub(super) fn sample(start: Instant, cost: Option<Cost>) -> Sample {
    let elapsed = start.elapsed().as_nanos() as f64;
    let stack_bytes = cost.map(|cost| cost.stack_bytes.into());
    Sample {
        cost: cost.map_or(elapsed, |cost| cost.count as f64),
        stack_bytes,
        ..Sample::default()
    }
}

/// The bytes in both directions, and the round trips.
fn totals(connection: &Connection) -> (u64, u64) {
    let traffic = connection.traffic();
    (traffic.bytes_sent + traffic.bytes_received, traffic.round_trips)
}

impl Bench {
    pub fn new(engine: Engine, opus_window: Window, program: PathBuf) -> Result<Self> {
        let mut cx = velu_net::context()?;
        let curve = *SecretKey::random(&mut cx).act(&Curve::BASE, &mut cx).as_bytes();
        Ok(Self { engine, cx, curve, opus_window, program, server: None })
    }

    pub fn input(&mut self) -> Input {
        Input::hash(Length::BITS_128, &self.cx.nonce::<32>())
    }

    pub(super) fn timed(
        &mut self,
        work: impl FnOnce(&mut Engine) -> crate::Result<Vec<u8>>,
    ) -> Result<Sample> {
        let start = Instant::now();
        work(&mut self.engine)?;
        Ok(sample(start, self.engine.take_cost().map(|(_, cost)| cost)))
    }

    pub fn ask(&mut self, query: Query) -> Result<Sample> {
        self.timed(|engine| engine.ask(query))
    }

    pub fn chs(&mut self, chain: Chain) -> Result<Sample> {
        let (pair, x) = (self.cx.nonce(), self.cx.nonce().map(|byte| byte >> 1));
        self.timed(|engine| engine.agree(Agreement::Chs(chain, &pair, &x)))
    }

    /// Times one field operation, with its call and the loop around it.
    pub fn field(&mut self, op: FieldOp) -> Result<Sample> {
        const TIMES: u16 = 20_000;
        let total = self.ask(Query::Field(op, TIMES, &self.curve.repeat(2)))?;
        Ok(Sample { cost: total.cost / f64::from(TIMES), ..Sample::default() })
    }

    pub fn batch(&mut self) -> Result<Sample> {
        let (key, mut curves) =
            (SecretKey::random(&mut self.cx), vec![Curve::validate(&self.curve)?; 8]);
        let start = Instant::now();
        key.act_on_each(&mut curves, &mut self.cx);
        let total = sample(start, None);
        Ok(Sample { cost: total.cost / curves.len() as f64, ..total })
    }

    pub fn oprf(&mut self, evaluator: Evaluator) -> Result<Sample> {
        let (seed, input) = (self.cx.secret(), self.input());
        self.timed(|engine| engine.evaluate_obliviously(seed, input, evaluator))
    }

    fn server(&mut self, suite: Suite) -> Result<&LocalServer> {
        let server = self.server.take().filter(|server| server.suite == suite);
        let server = server.map_or_else(|| LocalServer::start(suite), Ok)?;
        Ok(self.server.insert(server))
    }

    /// Times the work on a new connection to the server, which gives its cost if a device did it.
    fn exchange(
        &mut self,
        suite: Suite,
        work: impl FnOnce(&mut Self, &mut Connection) -> Result<Option<Cost>>,
    ) -> Result<Sample> {
        let (address, start) = (&self.server(suite)?.address, Instant::now());
        let mut connection = Connection::open(address)?;
        let cost = work(self, &mut connection)?;
        Ok(Sample { link: Some(totals(&connection)), ..sample(start, cost) })
    }

    /// Has the device, if there is one, carry out a command.
    fn on_device(&mut self, command: &Command, server: &mut Connection) -> Result<Option<Cost>> {
        let Some(device) = &mut self.engine.device else { return Ok(None) };
        Ok(Some(device.relay(command, &mut Relay(server))?.cost))
    }

    pub fn register(&mut self) -> Result<Sample> {
        let (name, password) = (&hex::encode(self.cx.nonce::<8>()), b"a password");
        let (suite, evaluator) = (Suite::Default, Evaluator::Ot);
        self.exchange(suite, |bench, server| {
            if bench.engine.device.is_some() {
                let account = Account::new(suite, evaluator, name, password);
                return bench.on_device(&Command::Register(account, &[0; _]), server);
            }
            let (credentials, cx) = (Credentials::for_suite(suite, name, password)?, &mut bench.cx);
            velu_net::run(&mut Registration::new(&credentials, evaluator, cx)?, server, cx)?;
            Ok(None)
        })
    }

    /// What is left of a `hybrid` login once its OTs are prepared.
    pub fn login_after_password(&mut self) -> Result<Sample> {
        let (suite, name) = (Suite::Hybrid, LocalServer::USER);
        let server = self.server(suite)?;
        let (password, server) = (server.password.clone(), &mut Connection::open(&server.address)?);
        let account = Account::new(suite, Evaluator::Ot, name, password.as_bytes());
        let prepared = match self.on_device(&Command::Prepare, server)? {
            Some(_) => None,
            None => Some(velu_net::run(&mut Preparation::new(&mut self.cx), server, &mut self.cx)?),
        };

        let (before, start) = (totals(server), Instant::now());
        let cost =
            self.on_device(&Command::Login(Account { prepared: true, ..account }), server)?;
        if let Some(prepared) = prepared {
            let (credentials, cx) =
                (Credentials::for_suite(suite, name, account.password)?, &mut self.cx);
            velu_net::run(&mut Login::prepared(&credentials, prepared, cx)?, server, cx)?;
        }
        let after = totals(server);
        Ok(Sample { link: Some((after.0 - before.0, after.1 - before.1)), ..sample(start, cost) })
    }

    /// A resumption that sends no data, with a ticket that this process has just got.
    pub fn resume(&mut self) -> Result<Sample> {
        let (suite, nothing) = (Suite::Compact, || Once::new(FollowUp::End, &mut []));
        let server = self.server(suite)?;
        let credentials =
            Credentials::for_suite(suite, LocalServer::USER, server.password.as_bytes())?;
        let (link, mut script) =
            (&mut Connection::open(&server.address)?, WithTicket::new(nothing()));
        let client =
            conversation::Client::new(&credentials, Evaluator::Ot, &mut script, &mut self.cx);
        velu_net::run(&mut client?, link, &mut self.cx)?;
        let ticket = script.ticket.context("the login gave no ticket")?;

        self.exchange(suite, |bench, server| {
            let bytes = ticket.to_bytes();
            let command = Command::Resume { ticket: bytes.expose(), asks_name: false, data: None };
            let cost = bench.on_device(&command, server)?;
            if cost.is_none() {
                velu_net::run(&mut Resumption::new(&ticket, nothing()), server, &mut bench.cx)?;
            }
            Ok(cost)
        })
    }

    pub fn login(&mut self, suite: Suite, evaluator: Evaluator) -> Result<Sample> {
        let server = self.server(suite)?;
        let (address, name, password) =
            (server.address.clone(), LocalServer::USER, server.password.clone());
        if self.engine.device.is_some() {
            let account = Account::new(suite, evaluator, name, password.as_bytes());
            return self.exchange(suite, |bench, server| {
                bench.on_device(&Command::Login(account), server)
            });
        }
        let start = Instant::now();
        let mut child = Process::new(&self.program)
            .args(["login", name, "--server", &address, "--password-stdin", "--json"])
            .args(["--oprf", &evaluator.to_string(), "--suite", suite.name()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        writeln!(child.stdin.take().context("a pipe")?, "{password}")?;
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
