//! A resumption's handshake: against `snow`, and against replays, thieves and overreaching sessions.

use std::fs;

use aws_lc_rs::{aead, digest};
use velu::link::{self, Connection, Transport};
use velu::store::Store;
use velu_core::channel::Channel;
use velu_core::conversation::{Client, FollowUp, Script};
use velu_core::opaque::{Registration, Ticket};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Error, Refusal};
use velu_sql::Database;

use crate::support::*;

/// A client written from docs/protocol.md, as far as its session key.
fn resume_with_snow(server: &mut Connection, ticket: &Ticket) -> velu_core::opaque::Key {
    let (bytes, mut buffer) = (*ticket.to_bytes().expose(), [0; 400]);
    let prologue = [&[0x32], &bytes[4..20]].concat();
    let builder = snow::Builder::new("Noise_KNpsk0_25519_ChaChaPoly_SHA256".parse().unwrap());
    let builder =
        builder.prologue(&prologue).unwrap().psk(0, bytes[24..56].try_into().unwrap()).unwrap();
    let mut noise = builder.local_private_key(&bytes[56..88]).unwrap().build_initiator().unwrap();
    let length = noise.write_message(&[1], &mut buffer).unwrap();
    server.send(&[&prologue, &buffer[..length]].concat()).unwrap();
    let response = server.receive().unwrap();
    let length = noise.read_message(response.strip_prefix(&[0x33]).unwrap(), &mut buffer).unwrap();
    assert_eq!(&buffer[..length], b"alice");
    noise_key(noise, "velu resumed session key 1", &[])
}

/// Sends one message of any kind through a channel, and gives the answer as it is on the link.
struct Raw(Option<Vec<u8>>);

impl velu_core::Party for Raw {
    type Output = ();

    fn next(
        &mut self,
        outbox: &mut velu_core::Outbox,
        _: &mut velu_core::Context,
    ) -> Result<velu_core::Step<()>, Error> {
        let Some(message) = self.0.take() else { return Ok(velu_core::Step::Receive) };
        outbox.write(message[0], &[&message[1..]]).map(|()| velu_core::Step::Send)
    }

    fn receive(&mut self, _: &[u8], _: &mut velu_core::Context) -> Result<(), Error> {
        Err(Error::Aborted("it was answered"))
    }
}

#[test]
fn snow_resumes_but_gets_neither_a_ticket_nor_a_new_password() {
    let (served, _folder) = Served::enrolled(&[]);
    let (ticket, cx) = (served.ticket(), &mut seeded(1));
    let in_session = |message: Vec<u8>, cx: &mut _| {
        let server = &mut served.connect();
        let key = resume_with_snow(server, &ticket);
        let result =
            link::run(&mut Channel::client(&key).tunnel(&mut Raw(Some(message))), server, cx);
        assert_eq!(served.event_of("resume")["session"], hex::encode(key.fingerprint()));
        result
    };
    assert_says(in_session(vec![Kind::Ping as u8], cx).unwrap_err(), "it was answered");
    assert_refused(
        in_session([&[Kind::TicketRequest as u8][..], &[9; 32]].concat(), cx),
        Refusal::NeedsLogin,
    );

    let server = &mut served.connect();
    let mut channel = Channel::client(&resume_with_snow(server, &ticket));
    let mut change = Registration::new(&compact("alice", "mine"), Evaluator::Ot, cx).unwrap();
    assert_refused(link::run(&mut channel.tunnel(&mut change), server, cx), Refusal::NeedsLogin);
    assert!(served.resumes(&ticket));
}

#[test]
fn a_replay_opens_no_session_and_logs_no_success() {
    let (served, _folder) = Served::enrolled(&[]);
    let (ticket, proxy) = (served.ticket(), Proxy::start(&served.address, CARRIED));
    resume(&mut Connection::open(&proxy.address).unwrap(), &ticket).unwrap();
    assert_eq!(served.event_of("resume")["ok"], true);
    let [first, sealed] = &proxy.sent_by(true)[..] else {
        panic!("a resumption sends two messages")
    };

    for replays_sealed in [false, true] {
        let mut server = served.connect();
        server.send(first).unwrap();
        let response = server.receive().unwrap();
        assert!(Kind::of(&response) == Some(Kind::Resumed) && response != proxy.sent_by(false)[0]);
        if replays_sealed {
            server.send(sealed).unwrap();
            assert_says(server.receive().unwrap_err(), "replayed");
        }
        drop(server);
        let event = served.event();
        assert_eq!(
            (&event["event"], &event["ok"], event.get("session")),
            (&"resume".into(), &false.into(), None)
        );
    }
    for i in 1..first.len() {
        for spoiled in [&[&first[..i], &[!first[i]], &first[i + 1..]].concat(), &first[..i]] {
            let mut server = served.connect();
            server.send(spoiled).unwrap();
            assert!(!server.receive().is_ok_and(|answer| Kind::of(&answer) != Some(Kind::Refusal)));
        }
    }
}

#[test]
fn the_database_and_the_seeds_do_not_let_a_thief_resume() {
    let (served, folder) = Served::enrolled(&[]);
    let (genuine, path) =
        (*served.ticket().to_bytes().expose(), folder.path().join("accounts.sqlite"));
    let stolen = fs::read(&path).unwrap();
    for secret in [&genuine[24..56], &genuine[56..88]] {
        assert!(!stolen.windows(32).any(|bytes| bytes == secret));
    }

    // All that the row holds, opened as docs/protocol.md says.
    let rows = Database::sqlite_read_only(&path)
        .unwrap()
        .query("SELECT id, expires, sealed FROM velu_tickets", &[]);
    let [row] = &rows.unwrap()[..] else { panic!("there is one ticket") };
    let seed = fs::read_to_string(folder.path().join("seed")).unwrap();
    let record = Store::open(folder.path()).unwrap().find("alice").unwrap().unwrap().to_bytes();
    let parts = [
        row.bytes(0).unwrap(),
        &row.integer(1).unwrap().to_le_bytes(),
        &[0; 32],
        b"\x05alice",
        &record,
    ];
    let key = outside_kmac(&hex::decode(&seed[12..76]).unwrap(), "velu ticket seal 1", &parts);
    let key =
        aead::LessSafeKey::new(aead::UnboundKey::new(&aead::CHACHA20_POLY1305, &key).unwrap());
    let mut sealed = row.bytes(2).unwrap().to_vec();
    let nonce = aead::Nonce::try_assume_unique_for_key(&sealed[17..29]).unwrap();
    let (psk, public_key) =
        key.open_in_place(nonce, aead::Aad::empty(), &mut sealed[29..]).unwrap().split_at(32);

    let with_static_key = |scalar: &[u8]| {
        let fields = [&genuine[..24], psk, scalar, public_key].concat();
        let checksum = digest::digest(&digest::SHA256, &fields);
        let ticket = Ticket::from_bytes(&[&fields, &checksum.as_ref()[..8]].concat()).unwrap();
        let result = resume(&mut served.connect(), &ticket).map(drop);
        (result, served.event_of("resume")["ok"] == true)
    };
    // The server answers the thief's first message, and the answer does not open.
    for guess in [psk, public_key] {
        assert!(matches!(
            with_static_key(guess),
            (Err(velu::Error::Protocol(Error::Unsealed)), false)
        ));
    }
    assert!(matches!(with_static_key(&genuine[56..88]), (Ok(()), true)));
}

#[test]
fn a_row_serves_only_its_own_name_time_and_record() {
    let (served, folder) = Served::enrolled(&[]);
    enrol(&mut served.connect(), "bob", "secret", &invite(folder.path(), "bob", &[])).unwrap();
    let database = Database::sqlite(&folder.path().join("accounts.sqlite"), true).unwrap();
    let sql = |statement: &str| database.query(statement, &[]).map(drop).unwrap();
    for change in ["name = 'bob'", "expires = expires + 1", "sealed = substr(sealed, 1, 99)"] {
        let ticket = served.ticket();
        sql(&format!("UPDATE velu_tickets SET {change}"));
        assert!(!served.resumes(&ticket), "{change}");
    }
    // An older server changes a password without deleting any row.
    let ticket = served.ticket();
    sql("CREATE TABLE kept AS SELECT * FROM velu_tickets");
    served.client("passwd", "alice", "secret\nsecret", &COMPACT).json();
    sql("INSERT INTO velu_tickets SELECT * FROM kept WHERE name = 'alice'");
    assert!(!served.resumes(&ticket));
}

/// Asks for tickets for ever, and calls a function before each request.
struct Greedy<F>(F, usize);

impl<F: FnMut()> Script for Greedy<F> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        self.0();
        FollowUp::GetTicket
    }

    fn accept_reply(&mut self, _: &[u8]) -> Result<(), Error> {
        unreachable!()
    }

    fn accept_ticket(&mut self, _: Ticket) -> Result<(), Error> {
        self.1 += 1;
        Ok(())
    }
}

#[test]
fn a_login_gets_one_ticket_and_none_once_its_password_has_changed() {
    let (served, folder) = Served::enrolled(&[]);
    let ask = |served: &Served, before: &mut dyn FnMut()| {
        let (cx, mut script) = (&mut seeded(2), Greedy(before, 0));
        let client = Client::new(&compact("alice", "secret"), Evaluator::Ot, &mut script, cx);
        let error = link::run(&mut client.unwrap(), &mut served.connect(), cx).unwrap_err();
        let velu::Error::Protocol(error) = error else { panic!("{error}") };
        (error, script.1)
    };
    assert_eq!(ask(&served, &mut || {}), (Error::Refused(Refusal::NeedsLogin), 1));
    let brief = Served::start(folder.path(), &["--ticket-lifetime", "50ms"]);
    let dawdle = &mut || std::thread::sleep(std::time::Duration::from_millis(500));
    assert_eq!(ask(&brief, dawdle), (Error::Refused(Refusal::NeedsLogin), 0));
    let change = &mut || drop(served.client("passwd", "alice", "secret\nnew", &COMPACT).json());
    assert_eq!(ask(&served, change), (Error::Denied, 0));
    assert_eq!(admin(folder.path(), &["user", "tickets"]).text(), "");
}
