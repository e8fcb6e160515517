//! `velu serve --forward`, against backends in Python.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use serde_json::Value;
use velu::link;
use velu_core::channel::MAX_DATA;
use velu_core::conversation::{FollowUp, Once, Resumption};
use velu_core::opaque::{SessionKey, Ticket};
use velu_core::{MAX_MESSAGE, Refusal};

use crate::support::*;

fn send(served: &Served, ticket: &Ticket, data: &[u8]) -> velu::Result<(Vec<u8>, SessionKey)> {
    let mut buffer = [0; MAX_MESSAGE];
    let mut script = Once::new(FollowUp::Send(data), &mut buffer);
    let resumed = link::run(
        &mut Resumption::new(ticket, &mut script),
        &mut served.connect(),
        &mut velu::context()?,
    )?;
    Ok((script.reply().into(), resumed.session_key))
}

#[test]
fn the_backend_gets_the_bytes_the_name_and_an_exported_key() {
    let backend = Backend::start(&[]);
    let url = format!("http://velu:hunter2@127.0.0.1:{}/readings?site=7", backend.1);
    let (served, folder) = Served::enrolled(&["--forward", &url, "--forward-key", "tls-psk"]);
    let ticket = served.ticket();
    for data in [Vec::new(), (0..=255).cycle().take(MAX_DATA).collect()] {
        assert_eq!(send(&served, &ticket, &data).unwrap().0, data);
    }

    let user = "Zo\u{eb} \u{2028}a+b%41: \"c\"/\u{1f511}~";
    enrol(&mut served.connect(), user, "secret", &invite(folder.path(), user, &[])).unwrap();
    let ticket = get_ticket(&mut served.connect(), &compact(user, "secret")).unwrap();
    let (reply, key) = send(&served, &ticket, b"headers").unwrap();
    let headers: Value = serde_json::from_slice(&reply).unwrap();
    assert_eq!(headers["velu-user"], "Zo%C3%AB%20%E2%80%A8a%2Bb%2541%3A%20%22c%22%2F%F0%9F%94%91~");
    assert_eq!(
        [&headers["path"], &headers["authorization"]],
        ["/readings?site=7", "Basic dmVsdTpodW50ZXIy"]
    );
    assert_eq!(headers["velu-session"], hex::encode(key.fingerprint()));
    let exported = *key.export::<32>("tls-psk", b"").expose();
    assert_eq!(headers["velu-key"], hex::encode(exported));
    assert_eq!(
        exported,
        outside_kmac(key.expose(), "velu exporter 1", &[&7u64.to_le_bytes(), b"tls-psk"])
    );
    assert_ne!(&exported, key.export("tls-", b"psk").expose());
    assert_ne!(exported[..16], *key.export::<16>("tls-psk", b"").expose());
}

#[test]
fn a_backend_that_fails_gets_a_clear_error_and_the_server_goes_on() {
    let backend = Backend::start(&[]);
    let url = format!("http://velu:hunter2@127.0.0.1:{}/", backend.1);
    let (served, folder) = Served::enrolled(&[
        "--forward",
        &url,
        "--forward-timeout",
        "2",
        "--forward-limit",
        "100",
        "--max-tickets",
        "1",
    ]);
    let (ticket, file) = (served.ticket(), &format!("{}/ticket", folder.path().display()));
    for (data, refusal) in [
        (&b"silence"[..], Refusal::BackendSlow),
        (b"trickle", Refusal::BackendSlow),
        (b"flood", Refusal::BackendTooLong),
        (&[7; 101], Refusal::BackendTooLong),
        (b"error", Refusal::BackendFailed),
        (b"redirect", Refusal::BackendFailed),
        (b"truncate", Refusal::BackendFailed),
        (b"nonsense", Refusal::BackendFailed),
    ] {
        assert_refused(send(&served, &ticket, data), refusal);
        let event = served.event_of("forward");
        assert!(
            event["user"] == "alice"
                && event["ok"] == false
                && !event.to_string().contains("hunter2")
        );
        assert_eq!(send(&served, &ticket, &[7; 100]).unwrap().0, [7; 100]);
    }

    fs::write(file, ticket.to_bytes().expose()).unwrap();
    for board in boards().iter().take(1) {
        let device = |data| served.resume(file, &["--device", board.name, "--send", data]);
        device("flood").fails(2, "reply is too long");
        assert_eq!(device("21.5").json()["reply"], "21.5");
        let options = [
            "--suite",
            "compact",
            "--device",
            board.name,
            "--send",
            "hello",
            "--save-ticket",
            file,
        ];
        assert_eq!(served.log_in(&options)["reply"], "hello");
    }
    drop(backend);
    served.resume(file, &["--send", "21.5"]).fails(2, "backend cannot be reached");

    // A login whose data fails gets no ticket, which would end the one in the file.
    let devices = boards().iter().take(1).map(|board| vec!["--device", board.name]);
    for device in [vec![]].into_iter().chain(devices) {
        let options = [&COMPACT[..], &["--send", "21.5", "--save-ticket", file], &device].concat();
        served.client("login", "alice", "secret", &options).fails(2, "backend cannot be reached");
        served.resume(file, &[]).json();
    }
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let (served, folder) = Served::enrolled(&[]);
    let (data, ticket) = (folder.path(), served.ticket());
    let (identity, [other, _]) = (certificate(data, "backend"), certificate(data, "other"));
    let backend = Backend::start(&identity);
    let forward = ["--forward", &format!("https://localhost:{}/", backend.1)];
    let trusting = |file| Served::start(data, &[&forward[..], &["--forward-ca", file]].concat());
    assert_eq!(send(&trusting(&identity[0]), &ticket, b"21.5").unwrap().0, b"21.5");
    assert_refused(send(&trusting(&identity[0]), &ticket, b"nonsense"), Refusal::BackendFailed);
    let wary = trusting(&other);
    assert_refused(send(&wary, &ticket, b"21.5"), Refusal::BackendDown);
    assert_says(&wary.event_of("forward")["error"], "certificate");

    // The system's authorities serve too, and a proxy in the environment is not used.
    let (mut command, proxy) = (Command::new(VELU), TcpListener::bind("127.0.0.1:0").unwrap());
    command
        .env("SSL_CERT_FILE", &identity[0])
        .env("ALL_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    assert_eq!(
        send(&Served::start_by(command, data, &forward), &ticket, b"21.5").unwrap().0,
        b"21.5"
    );

    for url in
        ["localhost:8000", "ftp://localhost/", "http://", "http://localhost:99999/", "http://a b/"]
    {
        refuses_to_serve(data, &["--forward", url], "takes a URL");
    }
    refuses_to_serve(
        data,
        &["--forward", "http://backend.invalid/", "--forward-key", "psk"],
        "could read the keys",
    );
}
