//! A server in a process of its own, whose processor time and memory can be read.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use rustix::net::{self, AddressFamily, SocketType};
use rustix::process::{Pid, Signal, kill_process};
use velu::link::{self, Connection};
use velu_bench::Peer;
use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::Evaluator;

/// Options under which no budget of guesses or of work runs out.
pub const NO_BUDGETS: [&str; 4] = ["--account-guesses", "3600000", "--address-guesses", "3600000"];

/// The pause before a timed login, so that the pool keeps up.
pub const PACE: Duration = Duration::from_millis(30);

/// How often the peer is timed for each cost.
const ROUNDS: u32 = 300;

/// The name of an account.
pub fn name(account: usize) -> String {
    format!("user-{account:07}")
}

/// The three quartiles.
pub fn quartiles(samples: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4])
}

pub struct Served {
    child: Child,
    pub address: String,
    data: PathBuf,
}

impl Served {
    pub fn start(data: &Path) -> Result<Self> {
        Self::with(data, &NO_BUDGETS)
    }

    pub fn with(data: &Path, options: &[&str]) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_velu"));
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--open-registration", "--data"])
            .arg(data);
        command.args(options);
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().context("a pipe")?).lines();
        let first: serde_json::Value = serde_json::from_str(&lines.next().context("no event")??)?;
        thread::spawn(|| lines.count());
        let address = first["address"].as_str().context("no address")?.into();
        Ok(Self { child, address, data: data.into() })
    }

    /// Runs one of the operator's commands.
    pub fn operate(&self, arguments: &[&str]) -> Result<()> {
        let output = Command::new(env!("CARGO_BIN_EXE_velu"))
            .args(arguments)
            .arg("--data")
            .arg(&self.data)
            .output()?;
        ensure!(output.status.success(), "{output:?}");
        Ok(())
    }

    /// Connects from 127.0.0.2, which the server takes for another client.
    fn connect_as_another(&self) -> Result<velu_net::Connection> {
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        net::bind(&socket, &SocketAddr::from(([127, 0, 0, 2], 0)))?;
        net::connect(&socket, &self.address.parse::<SocketAddr>()?)?;
        Ok(velu_net::Connection::accept(TcpStream::from(socket))?)
    }

    pub fn kill(&self) {
        let _ = kill_process(Pid::from_child(&self.child), Signal::KILL);
    }

    pub fn open_files(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.child.id()))?.count())
    }

    fn proc(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{file}", self.child.id()))?)
    }

    /// Its processor time so far.
    pub fn seconds(&self) -> Result<f64> {
        let stat = self.proc("stat")?;
        let ticks = stat.split(' ').skip(13).take(2).map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / 100.0)
    }

    /// The same once it is idle, so that refilling the pool is counted.
    pub fn settled_seconds(&self) -> Result<f64> {
        let mut before = -1.0;
        loop {
            let now = self.seconds()?;
            if std::mem::replace(&mut before, now) == now {
                return Ok(now);
            }
            thread::sleep(Duration::from_millis(400));
        }
    }

    /// What some work costs it, in seconds and over the peer. The peer is timed between the rounds, so
    /// that both meet the same machine.
    pub fn cost(
        &self,
        each_round: u32,
        peer: &mut Peer,
        mut work: impl FnMut() -> velu::Result<()>,
    ) -> Result<(f64, f64)> {
        let (before, mut peer_nanoseconds) = (self.settled_seconds()?, 0.0);
        for _ in 0..ROUNDS {
            (0..each_round).try_for_each(|_| work())?;
            peer_nanoseconds += peer.time()?;
        }
        let seconds = (self.settled_seconds()? - before) / f64::from(ROUNDS * each_round);
        Ok((seconds, seconds * 1e9 * f64::from(ROUNDS) / peer_nanoseconds))
    }

    pub fn peak_mebibytes(&self) -> Result<u64> {
        let status = self.proc("status")?;
        let field = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(field.context("no VmHWM")?.parse::<u64>()? / 1024)
    }

    pub fn register(&self, suite: Suite, user: &str) -> velu::Result<()> {
        let (cx, credentials) =
            (&mut velu::context()?, Credentials::for_suite(suite, user, b"secret")?);
        let registration = &mut Registration::new(&credentials, Evaluator::Ot, cx)?;
        link::run(registration, &mut Connection::open(&self.address)?, cx).map(drop)
    }

    pub fn log_in(&self, suite: Suite, user: &str, password: &str) -> velu::Result<()> {
        let (cx, credentials) =
            (&mut velu::context()?, Credentials::for_suite(suite, user, password.as_bytes())?);
        let login = &mut Login::new(&credentials, Evaluator::Ot, cx)?;
        link::run(login, &mut Connection::open(&self.address)?, cx).map(drop)
    }

    /// In milliseconds, and paced.
    pub fn time(&self, suite: Suite, user: &str, password: &str) -> f64 {
        thread::sleep(PACE);
        let start = Instant::now();
        let result = self.log_in(suite, user, password);
        assert!(result.as_ref().err().is_none_or(velu::Error::is_denied), "{result:?}");
        start.elapsed().as_secs_f64() * 1e3
    }

    /// The seconds that a login from another address takes.
    pub fn time_another(&self, suite: Suite) -> Result<f64> {
        let (start, cx) = (Instant::now(), &mut velu::context()?);
        let credentials = Credentials::for_suite(suite, suite.name(), b"secret")?;
        let login = &mut Login::new(&credentials, Evaluator::Ot, cx)?;
        velu_net::run(login, &mut self.connect_as_another()?, cx)?;
        Ok(start.elapsed().as_secs_f64())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
