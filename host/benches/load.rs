//! `velu serve` under load, on Linux: `scripts/load`. It prints Markdown, and takes some minutes
//! and 2 GB of disk.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use velu::link::{self, Connection, Transport};
use velu::store::Store;
use velu_bench::Peer;
use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::{Outbox, Party};
use velu_sql::{Database, Parameter};

/// The accounts that log in. The others hold copies of a record, which no password opens.
const USERS: usize = 32;
/// How often the peer is timed for each suite.
const ROUNDS: u32 = 300;

fn name(account: usize) -> String {
    format!("user-{account:07}")
}

fn user(client: usize) -> String {
    name(client % USERS * 3001)
}

struct Served {
    child: Child,
    address: String,
}

impl Served {
    fn start(data: &Path) -> Result<Self> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_velu"));
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--open-registration", "--data"])
            .arg(data);
        command.args(["--account-guesses", "100000", "--address-guesses", "100000"]);
        let mut child = command.stdout(Stdio::piped()).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().context("a pipe")?).lines();
        let first: serde_json::Value = serde_json::from_str(&lines.next().context("no event")??)?;
        thread::spawn(|| lines.count());
        Ok(Self { child, address: first["address"].as_str().context("no address")?.into() })
    }

    fn proc(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{file}", self.child.id()))?)
    }

    /// Its processor time once it is idle, so that refilling the pool is counted.
    fn settled_seconds(&self) -> Result<f64> {
        let mut before = -1.0;
        loop {
            let stat = self.proc("stat")?;
            let ticks = stat.split(' ').skip(13).take(2).map(str::parse::<f64>);
            let now = ticks.sum::<Result<f64, _>>()? / 100.0;
            if std::mem::replace(&mut before, now) == now {
                return Ok(now);
            }
            thread::sleep(Duration::from_millis(400));
        }
    }

    fn peak_mebibytes(&self) -> Result<u64> {
        let status = self.proc("status")?;
        let field = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(field.context("no VmHWM")?.parse::<u64>()? / 1024)
    }

    fn register(&self, suite: Suite, user: &str) -> velu::Result<()> {
        let (cx, credentials) =
            (&mut velu::context()?, Credentials::for_suite(suite, user, b"secret")?);
        let registration = &mut Registration::new(&credentials, Evaluator::Ot, cx)?;
        link::run(registration, &mut Connection::open(&self.address)?, cx).map(drop)
    }

    fn log_in(&self, suite: Suite, user: &str, password: &str) -> velu::Result<()> {
        let (cx, credentials) =
            (&mut velu::context()?, Credentials::for_suite(suite, user, password.as_bytes())?);
        let login = &mut Login::new(&credentials, Evaluator::Ot, cx)?;
        link::run(login, &mut Connection::open(&self.address)?, cx).map(drop)
    }

    /// In milliseconds, and paced so that the pool keeps up.
    fn time(&self, user: &str, password: &str) -> f64 {
        thread::sleep(Duration::from_millis(30));
        let start = Instant::now();
        let result = self.log_in(Suite::Default, user, password);
        assert!(result.as_ref().err().is_none_or(velu::Error::is_denied), "{result:?}");
        start.elapsed().as_secs_f64() * 1e3
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The three quartiles.
fn quartiles(samples: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4])
}

fn register_users(data: &Path) -> Result<()> {
    let served = Served::start(data)?;
    Ok((0..USERS).try_for_each(|client| served.register(Suite::Default, &user(client)))?)
}

fn fill(data: &Path, accounts: usize) -> Result<()> {
    let record = Store::open(data)?.find(&user(0))?.context("no record")?.to_bytes();
    let insert = || -> velu::Result<()> {
        let database = Database::sqlite(&data.join("accounts.sqlite"), true)?;
        let mut transaction = database.begin()?;
        for account in 0..accounts {
            let statement = "INSERT INTO velu_accounts VALUES ($1, $2) ON CONFLICT DO NOTHING";
            transaction
                .query(statement, &[Parameter::Text(&name(account)), Parameter::Bytes(&record)])?;
        }
        Ok(transaction.commit()?)
    };
    Ok(insert()?)
}

fn crowd(data: &Path, accounts: usize, clients: usize, peer: &mut Peer) -> Result<()> {
    let (served, each) = (&Served::start(data)?, 300_usize.div_ceil(clients));
    let before = served.settled_seconds()?;
    let mut exchanges = (0..20).map(|_| peer.time()).collect::<Result<Vec<_>, _>>()?;
    thread::scope(|scope| {
        let client = |client| {
            move || {
                (0..each).try_for_each(|_| served.log_in(Suite::Default, &user(client), "secret"))
            }
        };
        let threads: Vec<_> = (0..clients).map(|index| scope.spawn(client(index))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a client does not panic"))
    })?;
    let seconds = (served.settled_seconds()? - before) / (clients * each) as f64;
    exchanges.extend((0..20).map(|_| peer.time()).collect::<Result<Vec<_>, _>>()?);
    let (ratio, memory) = (seconds * 1e9 / quartiles(exchanges)[1], served.peak_mebibytes()?);
    println!("| {accounts} | {clients} | {:.1} | {ratio:.2} | {memory} |", 1.0 / seconds);
    Ok(())
}

/// A third each of connections that are silent, stop inside a frame, and stop inside the OPRF.
fn hold_connections(served: &Served) -> Result<(Vec<TcpStream>, Vec<Connection>)> {
    let (cx, outbox, mut held) =
        (&mut velu::context()?, &mut Outbox::new(), (Vec::new(), Vec::new()));
    for index in 0..1000 {
        if index < 333 {
            let mut connection = Connection::open(&served.address)?;
            let mut login =
                Login::new(&Credentials::new(&user(index), b"slow")?, Evaluator::Ot, cx)?;
            for _ in 0..3 {
                login.next(outbox, cx)?;
                connection.send(outbox.message())?;
            }
            held.1.push(connection);
        } else {
            let mut stream = TcpStream::connect(&served.address)?;
            stream.write_all(&b"\0\x04Ve"[..index % 2 * 4])?;
            held.0.push(stream);
        }
    }
    Ok(held)
}

fn latencies(data: &Path) -> Result<()> {
    let served = Served::start(data)?;
    served.settled_seconds()?;
    let row = |what: &str, [low, median, high]: [f64; 3]| {
        println!("| {what} | {median:.0} | {low:.0} to {high:.0} |");
    };
    println!("\n| One client's login | Median, ms | Middle half |\n| --- | ---: | ---: |");
    let cases = [(user(1), "secret"), (user(1), "wrong"), ("user-unknown".into(), "wrong")];
    let rounds: Vec<_> = (0..60)
        .map(|_| cases.each_ref().map(|(user, password)| served.time(user, password)))
        .collect();
    for (case, what) in ["Right password", "Wrong password", "Unknown name"].iter().enumerate() {
        row(what, quartiles(rounds.iter().map(|round| round[case])));
    }
    let _held = hold_connections(&served)?;
    let times = (0..21).map(|_| served.time(&user(1), "secret"));
    row("Right password, beside 1,000 idle and slow connections", quartiles(times));
    Ok(())
}

/// One login at a time, with the peer timed between them, so that both meet the same machine.
fn suites(data: &Path, peer: &mut Peer) -> Result<()> {
    println!(
        "\n| Suite, over `ot` | Server's processor time for a login, ms | Over {} |",
        peer.name
    );
    println!("| --- | ---: | ---: |");
    let served = Served::start(data)?;
    for (suite, each) in [(Suite::Hybrid, 1), (Suite::Compact, 10), (Suite::Default, 1)] {
        served.register(suite, suite.name())?;
        let (before, mut exchanges) = (served.settled_seconds()?, Vec::new());
        for _ in 0..ROUNDS {
            (0..each).try_for_each(|_| served.log_in(suite, suite.name(), "secret"))?;
            exchanges.push(peer.time()?);
        }
        let seconds = (served.settled_seconds()? - before) / f64::from(ROUNDS * each);
        let ratio = seconds * 1e9 * f64::from(ROUNDS) / exchanges.iter().sum::<f64>();
        println!("| `{suite}` | {:.1} | {ratio:.3} |", seconds * 1e3);
    }
    Ok(())
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without that flag.
    if !env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let mut peer = Peer::start(&env::var_os("VELU_PEER").context("run this by scripts/load")?)?;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    register_users(folder.path())?;

    println!(
        "| Accounts | Clients at once | Logins a second for each core | Over {} | Peak memory, MiB |",
        peer.name
    );
    println!("| ---: | ---: | ---: | ---: | ---: |");
    for accounts in [100_000, 1_000_000] {
        fill(folder.path(), accounts)?;
        [100, 1000]
            .into_iter()
            .try_for_each(|clients| crowd(folder.path(), accounts, clients, &mut peer))?;
    }
    latencies(folder.path())?;
    suites(folder.path(), &mut peer)
}
