//! Servers behind Debian's HAProxy.

use std::fs;
use std::io::Write;

use velu::link::{Connection, Trust};
use velu_core::Refusal;

use crate::support::*;

/// HAProxy in front of a server, to which it connects from 127.0.0.9.
pub fn haproxy(server: &str, bind: &str, send: &str) -> Option<(Daemon, String)> {
    let (port, file) = (free_port(), tempfile::NamedTempFile::new().unwrap());
    let settings = format!(
        "global\n maxconn 100\ndefaults\n mode tcp\n timeout connect 60s\n timeout client 60s\n timeout server 60s\n\
         listen velu\n bind 127.0.0.1:{port} {bind}\n server velu {server} source 127.0.0.9 {send}\n"
    );
    fs::write(&file, settings).unwrap();
    let daemon =
        Daemon::start(program("haproxy")?.args(["-q", "-db", "-f"]).arg(file.path()), port);
    Some((daemon, format!("127.0.0.1:{port}")))
}

/// A client that has come through another proxy, from the internet.
fn from_afar(address: &str, last: u8) -> Link {
    let mut socket = socket_from(1, address);
    let header = format!("PROXY TCP4 192.0.2.{last} 198.51.100.1 4000 7000\r\n");
    socket.write_all(header.as_bytes()).unwrap();
    Link::over(socket)
}

#[test]
fn a_client_behind_haproxy_is_counted_and_trusted_as_itself() {
    for send in ["send-proxy check", "send-proxy-v2 check"] {
        let options = ["--trusted-proxy", "10.0.0.0/8,127.0.0.9", "--address-guesses", "1"];
        let (served, _folder) = Served::quick(&options);
        let Some((_haproxy, front)) = haproxy(&served.address, "accept-proxy", send) else {
            return;
        };
        assert_refused(quick_register(&mut from_afar(&front, 1), "bob"), Refusal::NeedsTls);
        // The health checks have left no line.
        assert_eq!(served.event()["peer"], "192.0.2.1:4000");
        assert!(quick_login(&mut from_afar(&front, 1), "alice", "guess").unwrap_err().is_denied());
        assert_eq!(served.event()["peer"], "192.0.2.1:4000");
        assert_refused(
            quick_login(&mut from_afar(&front, 1), "alice", "secret"),
            Refusal::Throttled,
        );
        quick_login(&mut from_afar(&front, 2), "alice", "secret").unwrap();
    }
}

#[test]
fn tls_passes_through_haproxy_and_its_header_can_vouch_for_tls() {
    let folder = tempfile::tempdir().unwrap();
    let [certificate, key] = certificate(folder.path(), "server");
    let options = ["--trusted-proxy", "127.0.0.9", "--tls-cert", &certificate, "--tls-key", &key];
    let (served, _data) = Served::quick(&options);
    let Some((_haproxy, front)) = haproxy(&served.address, "", "send-proxy-v2") else { return };
    let trust = Trust::from_pem(certificate.as_ref()).unwrap();
    let tls = Connection::open_tls(&front.replace("127.0.0.1", "localhost"), &trust);
    quick_register(&mut tls.unwrap(), "bob").unwrap();

    // What `send-proxy-v2-ssl` writes for 192.0.2.1, with and without TLS.
    for (client, is_trusted) in [(0, false), (1, true)] {
        let mut socket = socket_from(9, &served.address);
        let addresses = [192, 0, 2, 1, 198, 51, 100, 1, 15, 160, 27, 88];
        let ssl = [0x20, 0, 5, client, 0, 0, 0, 0];
        socket
            .write_all(&[&b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x14"[..], &addresses, &ssl].concat())
            .unwrap();
        assert_eq!(quick_register(&mut Link::over(socket), "carol").is_ok(), is_trusted);
    }
}

#[test]
fn only_a_trusted_proxy_is_believed_and_it_must_send_a_header() {
    let (served, _folder) = Served::quick(&["--trusted-proxy", "127.0.0.9"]);
    quick_login(&mut from_afar(&served.address, 1), "alice", "secret").unwrap_err();
    let event = served.event();
    assert_says(&event["error"], "no --trusted-proxy");
    assert_says(&event["peer"], "127.0.0.1:");

    let Some((_haproxy, front)) = haproxy(&served.address, "", "") else { return };
    quick_login(&mut Connection::open(&front).unwrap(), "alice", "secret").unwrap_err();
    assert_says(&served.event()["error"], "add `send-proxy-v2`");
    refuses_to_serve("unused".as_ref(), &["--trusted-proxy", "balancer"], "write an IP address");
}
