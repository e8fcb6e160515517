//! Logins over links of 9,600 bit/s and from devices that compute for minutes.

use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use velu::link::{self, Connection, Transport, Trust};
use velu_core::opaque::{Credentials, Login, Preparation, Registration, Suite};
use velu_core::oprf::{Evaluator, Window};
use velu_core::{Outbox, Party, Step};

use crate::support::*;

/// With a start bit and a stop bit.
const BYTES_PER_SECOND: u32 = 960;

/// Everything happens `speed` times as fast as it would, but for the clients' own timeouts.
fn log_in_slowly(speed: u32, options: &[&str], cases: &[(Suite, Evaluator)]) {
    let keys = tempfile::tempdir().unwrap();
    let [chain, key] = certificate(keys.path(), "server");
    let (served, _folder) =
        Served::quick(&[options, &["--tls-cert", &chain, "--tls-key", &key]].concat());
    let (direct, relay) = (&served.address, &slow_relay(&served.address, BYTES_PER_SECOND * speed));
    let trust = &Trust::from_pem(chain.as_ref()).unwrap();
    // It computes for two and a half minutes after each of the first two answers.
    let device = |server| {
        let mut pauses = [Duration::from_secs(150) / speed; 2].into_iter();
        Thinking(server, move || thread::sleep(pauses.next().unwrap_or_default()), false)
    };
    let register = |suite, user: &str| -> velu::Result<_> {
        let (cx, credentials) =
            (&mut velu::context()?, Credentials::for_suite(suite, user, b"secret")?);
        // The others would make this test half as long again.
        let mut server = match suite {
            Suite::Default | Suite::Isogeny => Connection::open(direct)?,
            _ => Connection::open_tls(&relay.replace("127.0.0.1", "localhost"), trust)?,
        };
        link::run(&mut Registration::new(&credentials, Evaluator::Ot, cx)?, &mut server, cx)?;
        Ok(credentials)
    };
    let log_in = |suite, evaluator| {
        let credentials = register(suite, &format!("{suite} over {evaluator}"))?;
        let (cx, server) = (&mut velu::context()?, &mut device(Connection::open(relay)?));
        link::run(&mut Login::new(&credentials, evaluator, cx)?, server, cx).map(drop)
    };
    let prepare = || {
        let credentials = register(Suite::Hybrid, "prepared")?;
        let (cx, mut server) = (&mut velu::context()?, Connection::open(relay)?);
        let prepared = link::run(&mut Preparation::new(cx), &mut server, cx)?;
        link::run(&mut Login::prepared(&credentials, prepared, cx)?, &mut device(server), cx)
            .map(drop)
    };
    // This one has its answer, and says no more.
    let (cx, outbox, mut stalled) = (&mut seeded(1), &mut Outbox::new(), served.connect());
    let mut login = Login::new(&quick("alice", "secret"), Evaluator::Ot, cx).unwrap();
    while let Step::Send = login.next(outbox, cx).unwrap() {
        stalled.send(outbox.message()).unwrap();
    }
    stalled.receive().unwrap();

    thread::scope(|scope| {
        let logins = cases
            .iter()
            .map(|&(suite, evaluator)| (suite, scope.spawn(move || log_in(suite, evaluator))));
        let logins: Vec<_> = logins.chain([(Suite::Hybrid, scope.spawn(prepare))]).collect();
        for (suite, login) in logins {
            login.join().unwrap().unwrap_or_else(|error| panic!("{suite}: {error}"));
        }
    });
    assert_says(
        stalled.receive().unwrap_err(),
        &format!("did not answer within {} seconds", 300 / speed),
    );
}

#[test]
fn the_server_allows_for_the_link_and_the_device_in_proportion_to_its_timeout() {
    log_in_slowly(15, &["--idle-timeout", "4"], &[(Suite::Default, Evaluator::Ot)]);
}

#[test]
#[ignore = "a quarter of an hour; run scripts/test slow-links"]
fn in_real_time_every_suite_logs_in_and_stalled_peers_are_dropped() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let client =
        thread::spawn(move || quick_login(&mut Connection::open(&address)?, "alice", "secret"));
    let all = Suite::ALL.iter().map(|&suite| (suite, Evaluator::Ot));
    let over_opus =
        [Suite::Hybrid, Suite::Default].map(|suite| (suite, Evaluator::Opus(Window::Two)));
    log_in_slowly(1, &[], &all.chain(over_opus).collect::<Vec<_>>());
    assert_says(client.join().unwrap().unwrap_err(), "the server did not answer within 60 seconds");
}
