//! One address's logins, while another does its worst with each kind of request.
//!
//! The attacker replays recorded requests without waiting for answers, so they cost it next to nothing.
//! Its threads have the lowest priority, since a real one would bring its own processor.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};
use velu::link::{self, Connection, Transport};
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::{Credentials, Login, Preparation, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Encoder;
use velu_core::{Context, Party};

use crate::resumptions::get_ticket;
use crate::served::{NO_BUDGETS, Served, quartiles};

const AT_ONCE: usize = 64;
const VICTIMS: [Suite; 2] = [Suite::Hybrid, Suite::Compact];
const ROUNDS: usize = 25;
/// Long enough for the server to have given the attacker the whole machine back.
const PAUSE: Duration = Duration::from_millis(300);

/// What an attacker does, over and over, on each of its threads, until the flag is set.
type Attack = Box<dyn Fn(&Served, &AtomicBool) + Sync>;

/// Keeps the frames that a client sends.
struct Recorder(Connection, Encoder, Vec<Vec<u8>>);

impl Transport for Recorder {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        self.2.push(self.1.encode(message)?.to_vec());
        self.0.send(message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.0.receive()
    }
}

fn record<P: Party>(
    served: &Served,
    party: impl FnOnce(&mut Context) -> Result<P, velu_core::Error>,
) -> Result<Vec<Vec<u8>>> {
    let mut recorder = Recorder(Connection::open(&served.address)?, Encoder::new(), Vec::new());
    let cx = &mut velu::context()?;
    link::run(&mut party(cx)?, &mut recorder, cx)?;
    Ok(recorder.2)
}

/// Sends these bytes, and reads until the server has finished with them.
fn replay(bytes: Vec<u8>) -> Attack {
    let attack = move |mut socket: TcpStream| {
        socket.write_all(&bytes).and_then(|()| socket.shutdown(Shutdown::Write))?;
        io::copy(&mut socket, &mut io::sink())
    };
    Box::new(move |served, _| drop(TcpStream::connect(&served.address).and_then(&attack)))
}

fn attacks(served: &Served) -> Result<Vec<(String, Attack)>> {
    let mut attacks = Vec::new();
    let opus = Evaluator::Opus(Window::Four);
    for (suite, evaluator) in [
        (Suite::Hybrid, Evaluator::Ot),
        (Suite::Hybrid, opus),
        (Suite::Default, Evaluator::Ot),
        (Suite::Default, opus),
        (Suite::Isogeny, Evaluator::Ot),
        (Suite::Compact, Evaluator::Ot),
        (Suite::Rfc9807, Evaluator::Ot),
    ] {
        let user = format!("{suite} over {evaluator}");
        served.register(suite, &user)?;
        let credentials = Credentials::for_suite(suite, &user, b"secret")?;
        let frames = record(served, |cx| Login::new(&credentials, evaluator, cx))?;
        let over =
            if suite.prf_length().is_some() { format!(" over `{evaluator}`") } else { "".into() };
        attacks.push((format!("Logins, `{suite}`{over}"), replay(frames.concat())));
        if suite == Suite::Isogeny {
            attacks.push(("Only their first message".into(), replay(frames[0].clone())));
        }
    }
    let credentials = Credentials::new("recorded", b"secret")?;
    let frames = record(served, |cx| Registration::new(&credentials, Evaluator::Ot, cx))?;
    let opening = frames[0].clone();
    served.operate(&["user", "remove", "recorded"])?;
    attacks.push(("Registrations".into(), replay(frames.concat())));

    let frames = record(served, |cx| Ok(Preparation::new(cx)))?;
    attacks.push(("Prepared OTs".into(), replay(frames.concat())));

    let ticket = get_ticket(served, "resumer")?;
    let frames =
        record(served, |_| Ok(Resumption::new(&ticket, Once::new(FollowUp::End, &mut []))))?;
    attacks.push(("Resumptions".into(), replay(frames.concat())));
    attacks.push(("HTTP requests".into(), replay(b"GET / HTTP/1.1\r\n\r\n".into())));
    attacks.push(("Padding without end".into(), replay(vec![0; 1 << 24])));

    let log_in = |served: &Served, _: &_| drop(served.log_in(Suite::Compact, "resumer", "secret"));
    attacks.push(("Logins that succeed".into(), Box::new(log_in)));
    let hold = move |served: &Served, is_over: &AtomicBool| {
        let open = |_| {
            let mut socket = TcpStream::connect(&served.address)?;
            socket.write_all(&opening).map(|()| socket)
        };
        let _held: Vec<_> = (0..4100_usize.div_ceil(AT_ONCE)).map(open).collect();
        while !is_over.load(Ordering::SeqCst) {
            thread::sleep(PAUSE);
        }
    };
    attacks.push(("Holding 4,100 connections, with a message on each".into(), Box::new(hold)));
    Ok(attacks)
}

/// Each victim's median.
fn medians(served: &Served) -> Result<[f64; 2]> {
    let time = |suite| {
        thread::sleep(PAUSE);
        served.time_another(suite)
    };
    let round = |_| Ok([time(VICTIMS[0])?, time(VICTIMS[1])?]);
    let rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|victim| quartiles(rounds.iter().map(|round| round[victim]))[1]))
}

/// The same under an attack, and how many cores the server used in its first 2 s.
fn attacked(served: &Served, attack: &Attack) -> Result<([f64; 2], f64)> {
    let (before, start) = (served.settled_seconds()?, Instant::now());
    let is_over = AtomicBool::new(false);
    let measure = || {
        thread::sleep(Duration::from_secs(2));
        let cores = (served.seconds()? - before) / start.elapsed().as_secs_f64();
        ensure!(cores > 0.0, "the attack does not reach the server");
        Ok((medians(served)?, cores))
    };
    thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                let _ = rustix::process::nice(19);
                while !is_over.load(Ordering::SeqCst) {
                    attack(served, &is_over);
                }
            });
        }
        let measured = measure();
        is_over.store(true, Ordering::SeqCst);
        served.kill();
        measured
    })
}

pub fn table() -> Result<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let served = Served::start(folder.path())?;
    VICTIMS.iter().try_for_each(|&suite| served.register(suite, suite.name()))?;
    let attacks = attacks(&served)?;
    drop(served);
    // Each attacker starts with its budgets whole.
    let start = |options: &[&str]| {
        for name in ["guesses.sqlite", "guesses.sqlite-wal", "guesses.sqlite-shm"] {
            let _ = std::fs::remove_file(folder.path().join(name));
        }
        Served::with(folder.path(), options)
    };

    println!(
        "\n| The attacker repeats | Cores at first | `hybrid` | `compact` | Without budgets: `hybrid` | `compact` |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let only = env::var("VELU_ATTACK").unwrap_or_default();
    for (name, attack) in attacks.iter().filter(|(name, _)| name.contains(&only)) {
        let served = start(&[])?;
        let idle = served.settled_seconds().and_then(|_| medians(&served))?;
        let (limited, cores) = attacked(&served, attack)?;
        drop(served);
        let (unlimited, _) = attacked(&start(&NO_BUDGETS)?, attack)?;
        print!("| {name} | {cores:.1} |");
        for [hybrid, compact] in [limited, unlimited] {
            print!(" {:.2} | {:.2} |", hybrid / idle[0], compact / idle[1]);
        }
        println!();
    }
    Ok(())
}
