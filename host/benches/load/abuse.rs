//! One address's logins, while another does its worst with each kind of request.
//!
//! The attacker replays recorded requests without waiting for answers, so they cost it next to nothing.
//! Its threads have the lowest priority, since a real one would bring its own processor.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use velu::link::{self, Connection, Transport};
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::{Credentials, Login, Preparation, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::wire::Encoder;
use velu_core::{Context, Party};

use crate::resumptions::get_ticket;
use crate::served::{NO_BUDGETS, Served};

const ATTACKER: u8 = 2;
const AT_ONCE: usize = 64;
const VICTIMS: [Suite; 2] = [Suite::Hybrid, Suite::Compact];

/// What an attacker does, over and over, on each of its threads.
type Attack = Box<dyn Fn(&Served) + Sync>;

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
    Box::new(move |served| drop(served.connect_from(ATTACKER).and_then(&attack)))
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

    let credentials = Credentials::for_suite(Suite::Compact, "resumer", b"secret")?;
    let log_in = move |served: &Served| -> Result<()> {
        let (cx, link) = (&mut velu::context()?, &mut served.link_from(ATTACKER)?);
        Ok(velu_net::run(&mut Login::new(&credentials, Evaluator::Ot, cx)?, link, cx).map(drop)?)
    };
    attacks.push(("Logins that succeed".into(), Box::new(move |served| drop(log_in(served)))));
    let hold = |served: &Served| {
        let _held: Vec<_> =
            (0..4100_usize.div_ceil(AT_ONCE)).map(|_| served.connect_from(ATTACKER)).collect();
        thread::sleep(Duration::from_secs(9));
    };
    attacks.push(("Holding 4,100 connections".into(), Box::new(hold)));
    Ok(attacks)
}

fn medians(served: &Served) -> [f64; 2] {
    VICTIMS.map(|suite| served.median_login(suite, suite.name()))
}

/// Each victim's median under the attack, over that just before it.
fn slowdown(served: &Served, attack: &Attack) -> Result<[f64; 2]> {
    served.settled_seconds()?;
    let (idle, is_over) = (medians(served), AtomicBool::new(false));
    let attacked = thread::scope(|scope| {
        for _ in 0..AT_ONCE {
            scope.spawn(|| {
                let _ = rustix::process::nice(19);
                while !is_over.load(Ordering::SeqCst) {
                    attack(served);
                }
            });
        }
        thread::sleep(Duration::from_secs(2));
        let attacked = medians(served);
        is_over.store(true, Ordering::SeqCst);
        served.kill();
        attacked
    });
    Ok([0, 1].map(|victim| attacked[victim] / idle[victim]))
}

pub fn table() -> Result<()> {
    println!(
        "\n| The attacker's {AT_ONCE} threads repeat | `hybrid` | `compact` | Without budgets: `hybrid` | `compact` |"
    );
    println!("| --- | ---: | ---: | ---: | ---: |");
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let served = Served::start(folder.path())?;
    VICTIMS.iter().try_for_each(|&suite| served.register(suite, suite.name()))?;
    let attacks = attacks(&served)?;
    drop(served);
    for (name, attack) in attacks {
        print!("| {name} |");
        for options in [&[][..], &NO_BUDGETS] {
            // Each attacker starts with its budgets whole.
            for name in ["guesses.sqlite", "guesses.sqlite-wal", "guesses.sqlite-shm"] {
                let _ = std::fs::remove_file(folder.path().join(name));
            }
            let [hybrid, compact] = slowdown(&Served::with(folder.path(), options)?, &attack)?;
            print!(" {hybrid:.2} | {compact:.2} |");
        }
        println!();
    }
    Ok(())
}
