//! `velu serve` under load, on Linux: `scripts/load`. It prints Markdown, and takes half an hour
//! and 2 GB of disk.

mod abuse;
mod resumptions;
mod served;
mod sessions;

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::{env, thread};

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use velu::link::{Connection, Transport};
use velu::store::Store;
use velu_bench::Peer;
use velu_core::opaque::{Credentials, Login, Suite};
use velu_core::oprf::Evaluator;
use velu_core::{Outbox, Party};
use velu_sql::{Database, Parameter};

use crate::served::{Served, name, quartiles};

/// The accounts that log in. The others hold copies of a record, which no password opens.
const USERS: usize = 32;

fn user(client: usize) -> String {
    name(client % USERS * 3001)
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
        .map(|_| {
            cases.each_ref().map(|(user, password)| served.time(Suite::Default, user, password))
        })
        .collect();
    for (case, what) in ["Right password", "Wrong password", "Unknown name"].iter().enumerate() {
        row(what, quartiles(rounds.iter().map(|round| round[case])));
    }
    let _held = hold_connections(&served)?;
    let times = (0..21).map(|_| served.time(Suite::Default, &user(1), "secret"));
    row("Right password, beside 1,000 idle and slow connections", quartiles(times));
    Ok(())
}

/// One login at a time.
fn suites(data: &Path, peer: &mut Peer) -> Result<()> {
    println!(
        "\n| Suite, over `ot` | Server's processor time for a login, ms | Over {} |",
        peer.name
    );
    println!("| --- | ---: | ---: |");
    let served = Served::start(data)?;
    for (suite, each) in [(Suite::Hybrid, 1), (Suite::Compact, 10), (Suite::Default, 1)] {
        served.register(suite, suite.name())?;
        let (seconds, ratio) =
            served.cost(each, peer, || served.log_in(suite, suite.name(), "secret"))?;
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
    if env::args().any(|argument| argument == "crowds") {
        return sessions::table().and_then(|()| abuse::table());
    }
    if env::args().any(|argument| argument == "attacks") {
        return abuse::table();
    }
    let mut peer = Peer::start(&env::var_os("VELU_PEER").context("run this by scripts/load")?)?;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    if env::args().any(|argument| argument == "resume") {
        return resumptions::table(&mut peer);
    }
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
    suites(folder.path(), &mut peer)?;
    resumptions::table(&mut peer)?;
    sessions::table().and_then(|()| abuse::table())
}
