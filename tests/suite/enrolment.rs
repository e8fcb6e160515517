//! Registration without TLS, keyed by an invitation. `scripts/checks/66-namespaces` runs one from another machine.

use std::collections::HashSet;
use std::sync::Barrier;
use std::sync::mpsc::channel;
use std::{fs, thread};

use base64ct::{Base64UrlUnpadded, Encoding};
use velu::link::{self, Connection, Transport};
use velu::store::Store;
use velu_core::channel::Channel;
use velu_core::internal::xwing;
use velu_core::opaque::{Credentials, EnrolmentCode, Login, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::Kind;
use velu_core::{Error, Refusal};

use crate::support::*;

fn random_part(code: &str) -> Vec<u8> {
    Base64UrlUnpadded::decode_vec(code.strip_prefix("velu1-compact-").unwrap()).unwrap()
}

/// Suite 6 is `compact`.
fn key_of(code: &str, user: &str) -> [u8; 32] {
    outside_kmac(&random_part(code), "velu enrolment key 1", &[&[6], user.as_bytes()])
}

#[test]
fn a_code_enrols_its_name_once_in_its_suite_and_realm() {
    let folder = tempfile::tempdir().unwrap();
    let (data, realm) = (folder.path(), ["--realm", "example"]);
    let served = Served::start(data, &realm);
    let register = |user, code: &str, options: &[&str]| {
        served.client("register", user, "secret", &[&["--invitation", code], options].concat())
    };
    let invited = |user, options: &[&str]| {
        admin(data, &[&["user", "invite", user, "--suite", "hybrid"], options].concat())
    };
    let (replaced, code) = (invited("alice", &[]), invited("alice", &[]));
    let (expired, code) = (invited("bob", &["--expires", "0s"]), code.text());
    let in_other_suite = code.replace("hybrid", "compact");
    for (user, code) in [
        ("alice", replaced.text()),
        ("alice", &in_other_suite),
        ("bob", expired.text()),
        ("bob", code),
        ("eve", code),
    ] {
        register(user, code, &realm).fails(2, "used, expired or not for this name");
        assert_eq!(served.event()["event"], "register");
    }
    register("alice", code, &[]).fails(2, "another realm");
    register("alice", code, &COMPACT).fails(2, "for the hybrid suite");
    for mistyped in [
        &code[1..],
        &code[..code.len() - 1],
        &format!("{code}A"),
        &code.replace("hybrid", "default"),
    ] {
        register("alice", mistyped, &realm).fails(2, "an invitation is");
    }

    admin(data, &["seed", "rotate"]).text();
    assert_eq!(register("alice", &format!(" {code}\r\n"), &realm).json()["suite"], "hybrid");
    served.log_in(&["--suite", "hybrid", "--realm", "example"]);
    register("alice", code, &realm).fails(2, "used, expired");
    invited("alice", &[]).fails(2, "\"alice\" is taken");
    admin(data, &["user", "remove", "alice"]).text();
    register("alice", code, &realm).fails(2, "used, expired");
}

#[test]
fn neither_a_recording_nor_the_database_holds_the_code() {
    let folder = tempfile::tempdir().unwrap();
    let (served, code) = (Served::start(folder.path(), &[]), invite(folder.path(), "alice", &[]));
    let (database, proxy) = (
        fs::read(folder.path().join("accounts.sqlite")).unwrap(),
        Proxy::start(&served.address, CARRIED),
    );

    // No part of it passes in a registration's own message.
    let (cx, key) = (&mut seeded(1), key_of(&code, "alice"));
    for part in [&random_part(&code)[..16], &random_part(&code)[8..], &key[..16]] {
        let registration =
            Registration::new(&compact("alice", "secret"), Evaluator::Ot, cx).unwrap();
        let mut registration = registration.invited(&<[u8; 16]>::try_from(part).unwrap().into());
        assert_refused(
            link::run(&mut registration, &mut served.connect(), cx),
            Refusal::BadInvitation,
        );
    }

    let enrolled =
        enrol(&mut Connection::open(&proxy.address).unwrap(), "alice", "secret", &code).unwrap();
    let mut login = Login::new(&compact("alice", "secret"), Evaluator::Ot, cx).unwrap();
    let (_, export_key) = link::run(&mut login, &mut served.connect(), cx).unwrap().into_keys();
    assert_eq!(enrolled.export_key.expose(), export_key.expose());

    let messages = [proxy.sent_by(true), proxy.sent_by(false)].concat();
    let kinds: Vec<_> = messages.iter().map(|message| Kind::of(message).unwrap()).collect();
    assert_eq!(
        kinds,
        [
            Kind::Enrol,
            Kind::EnrolCiphertext,
            Kind::Sealed,
            Kind::Sealed,
            Kind::EnrolKey,
            Kind::Sealed,
            Kind::Sealed
        ]
    );
    assert!(messages.iter().all(|message| message.len() < 1400));
    let psk = outside_kmac(&key, "velu enrolment psk 1", &[&[0; 32]]);
    for seen in [messages.concat(), database] {
        let seen: HashSet<_> = seen.windows(8).collect();
        for secret in [&code.as_bytes()[14..], &random_part(&code), &key, &psk] {
            assert!(!secret.windows(8).any(|part| seen.contains(part)));
        }
    }
}

/// A client written from docs/protocol.md, which then registers whatever it likes.
fn enrol_with_snow(served: &Served, code: &str, credentials: &Credentials) -> velu::Result<()> {
    let (server, cx, mut buffer) = (&mut served.connect(), &mut seeded(2), [0; 1300]);
    let prologue = [&[0x35, 6, 5][..], b"alice", &[0; 32]].concat();
    let psk = outside_kmac(&key_of(code, "alice"), "velu enrolment psk 1", &[&[0; 32]]);
    let builder = snow::Builder::new("Noise_NNpsk0_25519_ChaChaPoly_SHA256".parse().unwrap());
    let mut noise =
        builder.prologue(&prologue).unwrap().psk(0, &psk).unwrap().build_initiator().unwrap();
    let length = noise.write_message(&[], &mut buffer).unwrap();
    server.send(&[&prologue, &buffer[..length]].concat())?;
    let length =
        noise.read_message(server.receive()?.strip_prefix(&[0x36]).unwrap(), &mut buffer).unwrap();
    let (ciphertext, shared) = xwing::encapsulate(buffer[..length].try_into().unwrap(), cx)?;
    server.send(&[&[0x37], &ciphertext[..]].concat())?;
    let mut channel =
        Channel::client(&noise_key(noise, "velu enrolment session key 1", shared.expose()));
    link::run(
        &mut channel.tunnel(&mut Registration::new(credentials, Evaluator::Ot, cx)?),
        server,
        cx,
    )
    .map(drop)
}

#[test]
fn snow_enrols_but_only_the_invited_name_in_the_invited_suite() {
    let folder = tempfile::tempdir().unwrap();
    let (served, code) = (
        Served::start(folder.path(), &["--open-registration"]),
        invite(folder.path(), "alice", &[]),
    );
    invite(folder.path(), "bob", &[]);
    for other in [compact("bob", "secret"), quick("alice", "secret")] {
        assert_refused(enrol_with_snow(&served, &code, &other), Refusal::BadInvitation);
    }
    enrol_with_snow(&served, &code, &compact("alice", "secret")).unwrap();
    served.log_in(&COMPACT);
    assert_eq!(admin(folder.path(), &["user", "list"]).text(), "alice");
}

/// Enrols, and calls a function just before the upload leaves.
fn enrol_pausing(
    served: &str,
    user: &str,
    password: &str,
    code: &str,
    mut pause: impl FnMut(),
) -> velu::Result<()> {
    let meddler = &mut |message: &mut Vec<u8>| UPLOAD_LOST(message).map_or_else(&mut pause, drop);
    let transport = Connection::open(served)?;
    enrol(&mut Meddled { transport, meddler, trace: Vec::new() }, user, password, code).map(drop)
}

/// Two servers of one database have each admitted the same code, and get their uploads at once.
pub fn race(servers: [&Served; 2], user: &str, code: &str) {
    let (barrier, addresses) = (&Barrier::new(2), servers.map(|served| &served.address));
    let results = thread::scope(|scope| {
        let racer =
            |address| move || enrol_pausing(address, user, address, code, || _ = barrier.wait());
        addresses.map(|address| scope.spawn(racer(&**address))).map(|racer| racer.join().unwrap())
    });
    assert_eq!(results.iter().flatten().count(), 1);
    for (result, password) in results.into_iter().zip(addresses) {
        assert_eq!(
            get_ticket(&mut servers[0].connect(), &compact(user, password)).is_ok(),
            result.is_ok()
        );
        if result.is_err() {
            assert_refused(result, Refusal::NameTaken);
        }
    }
}

#[test]
fn a_code_is_spent_once_in_a_race_and_not_after_it_is_withdrawn() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| Served::start(folder.path(), &[]));
    for user in ["a", "b", "c"] {
        race([&first, &second], user, &invite(folder.path(), user, &[]));
    }
    let code = invite(folder.path(), "alice", &[]);
    let replace = || drop(invite(folder.path(), "alice", &[]));
    assert_refused(
        enrol_pausing(&first.address, "alice", "secret", &code, replace),
        Refusal::BadInvitation,
    );
    assert_eq!(admin(folder.path(), &["user", "list"]).text(), "a\nb\nc");
}

#[test]
fn a_changed_message_stores_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (served, code) = (Served::start(folder.path(), &[]), invite(folder.path(), "alice", &[]));
    // All but the receipt, at three places in each.
    for (spoiled, third) in (0..6).flat_map(|message| (1..=3).map(move |third| (message, third))) {
        let mut count = 0..;
        let meddler = &mut |message: &mut Vec<u8>| {
            let place = (message.len() - 1) * third / 3;
            message[place] ^= u8::from(count.next() == Some(spoiled));
        };
        let mut link = Meddled { transport: served.connect(), meddler, trace: Vec::new() };
        assert!(enrol(&mut link, "alice", "secret", &code).is_err());
        drop(link);
        assert_eq!(served.event()["ok"], false);
    }
    enrol(&mut served.connect(), "alice", "secret", &code).unwrap();
}

#[test]
fn kill_9_loses_no_acknowledged_enrolment_or_ticket() {
    let folder = tempfile::tempdir().unwrap();
    let users: Vec<_> = (0..3000).map(|number| format!("device-{number}")).collect();
    let lifetime = std::time::Duration::from_secs(3600);
    let codes = Store::open(folder.path())
        .unwrap()
        .invite_to_enrol(&users, Suite::Compact, lifetime)
        .unwrap();
    let (invited, (acknowledge, acknowledged)) =
        (users.iter().zip(&codes).collect::<Vec<_>>(), channel());
    let mut kept = Vec::new();
    for (round, fleet) in invited.chunks(600).enumerate() {
        let served = Served::start(folder.path(), &[]);
        let (address, acknowledge) = (&served.address.clone(), &acknowledge);
        let work = |&(user, code): &(&String, &EnrolmentCode)| -> velu::Result<()> {
            enrol(&mut Connection::open(address)?, user, "secret", &code.expose())?;
            acknowledge.send((user.clone(), None)).unwrap();
            let ticket = get_ticket(&mut Connection::open(address)?, &compact(user, "secret"))?;
            acknowledge.send((user.clone(), Some(ticket))).unwrap();
            Ok(())
        };
        thread::scope(|scope| {
            fleet.chunks(200).for_each(|part| _ = scope.spawn(|| part.iter().try_for_each(work)));
            let next = |_| acknowledged.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
            kept.extend((0..7 + round).map(next));
            drop(served);
        });
    }
    kept.extend(acknowledged.try_iter());
    let served = Served::start(folder.path(), &[]);
    assert!(kept.iter().any(|(_, ticket)| ticket.is_some()));
    for (user, ticket) in kept {
        let ticket = ticket.unwrap_or_else(|| {
            get_ticket(&mut served.connect(), &compact(&user, "secret")).unwrap()
        });
        assert!(served.resumes(&ticket), "{user}");
    }
}

#[test]
fn ten_thousand_names_are_invited_together_or_not_at_all() {
    let (served, folder) = Served::enrolled(&[]);
    let (list, names) =
        (folder.path().join("names.txt"), (0..10_000).map(|number| format!("n{number}")));
    let invite_all = |bytes: &[u8]| {
        fs::write(&list, bytes).unwrap();
        admin(
            folder.path(),
            &["user", "invite", "--from", list.to_str().unwrap(), "--suite", "compact"],
        )
    };
    let names: Vec<_> =
        names.chain(["zoe\u{308}", "Smith, \"J\"", "=cmd"].map(String::from)).collect();
    let utf16: Vec<_> = format!("\u{feff}{}\r\n", names.join("\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let csv = invite_all(&utf16);
    let rows: Vec<_> = csv.text().lines().map(|row| row.rsplit_once(',').unwrap()).collect();
    assert_eq!((rows[0], rows.len()), (("user", "invitation"), 10_004));
    assert_eq!(
        rows[10_000..].iter().map(|row| row.0).collect::<Vec<_>>(),
        ["n9999", "zo\u{eb}", "\"Smith, \"\"J\"\"\"", "'=cmd"]
    );
    assert_eq!(rows.iter().map(|row| row.1).collect::<HashSet<_>>().len(), rows.len());

    // These would replace n0's code.
    for (text, phrase) in [
        (&b"n0\nalice\n"[..], "\"alice\" is taken"),
        (b"n0\n\nzo\xeb\n", "line 3"),
        (b"", "no names"),
    ] {
        let failed = invite_all(text);
        failed.fails(2, phrase);
        assert_eq!(failed.stdout, "");
    }
    for (user, row) in [("n0", 1), ("zo\u{eb}", 10_001), ("Smith, \"J\"", 10_002), ("=cmd", 10_003)]
    {
        enrol(&mut served.connect(), user, "secret", rows[row].1).unwrap();
    }
}

#[test]
fn a_code_suits_only_its_own_suite() {
    let cx = &mut seeded(3);
    let code = EnrolmentCode::random(Suite::Hybrid, cx).unwrap();
    let other =
        velu_core::opaque::Enrolment::new(&compact("alice", "secret"), &code, Evaluator::Ot, cx);
    assert_eq!(other.err(), Some(Error::EnrolmentSuite));
    assert!(EnrolmentCode::random(Suite::Default, cx).is_err());
    assert!(!format!("{code:?}").contains(&code.expose()[13..]));
}
