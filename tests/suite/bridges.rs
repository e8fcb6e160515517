//! `--device PORT`, behind models of the USB bridges on real boards.

use std::process::Command;

use velu_core::opaque::Suite;
use velu_core::oprf::Evaluator;
use velu_device::Account;
use velu_lab::Device;
use velu_lab::internal::LocalServer;
use velu_net::{Connection, Transport};

use crate::support::{Bridge, Flaw, Run, Terminal, VELU, boards, velu};

const J_LINK: &str = "1366:1051";

/// A `compact` login, with a bridge that `velu` takes for the one of this USB identity.
fn demo(port: &str, identity: &str) -> Run {
    let mut command = Command::new(VELU);
    command.args(["demo", "--suite", "compact", "--device", port]).env("VELU_BRIDGE", identity);
    Run::of(&mut command, "")
}

#[test]
fn a_j_link_gets_its_bytes_in_pieces() {
    let Some(board) = boards().first() else { return };
    demo(&Bridge::plug_in(board, Flaw::LongWrites).port, J_LINK).text();
}

#[test]
fn corrupt_bytes_come_with_their_bridges_cure() {
    let Some(board) = boards().first() else { return };
    let bridge = Bridge::plug_in(board, Flaw::CorruptBytes);
    for (identity, cure) in [(J_LINK, "`MSDDisable`"), ("2e8a:000c:0221", "firmware 2.2.1")] {
        let run = demo(&bridge.port, identity);
        let error = run.stderr.lines().last().unwrap();
        assert!(run.status == 2 && error.contains("frame") && error.contains(cure), "{run:?}");
    }
}

/// Takes no message until the device has sent its whole first flight.
struct SlowUplink<'a> {
    bridge: &'a Bridge,
    address: &'a str,
    server: Option<Connection>,
}

impl Transport for SlowUplink<'_> {
    type Error = velu_lab::Error;

    fn send(&mut self, message: &[u8]) -> velu_lab::Result<()> {
        let connect = || {
            self.bridge.requests.recv().unwrap();
            Connection::open(self.address).unwrap()
        };
        Ok(self.server.get_or_insert_with(connect).send(message)?)
    }

    fn receive(&mut self) -> velu_lab::Result<Vec<u8>> {
        Ok(self.server.as_mut().unwrap().receive()?)
    }
}

#[test]
fn a_debug_probe_loses_nothing_behind_a_slow_uplink() {
    let Some(board) = boards().first() else { return };
    let (bridge, local) =
        (Bridge::plug_in(board, Flaw::Overruns), LocalServer::start(Suite::Default).unwrap());
    let mut device = Device::open(&bridge.port).unwrap();
    let account =
        Account::new(local.suite, Evaluator::Ot, LocalServer::USER, local.password.as_bytes());
    let uplink = &mut SlowUplink { bridge: &bridge, address: &local.address, server: None };
    let answer = device.relay(&velu_device::Command::Login(account), uplink).unwrap();
    assert_eq!(answer.result, local.next_session().unwrap());
}

#[test]
fn a_port_that_cannot_be_had_says_why() {
    let (terminal, file) = (Terminal::open(), tempfile::NamedTempFile::new().unwrap());
    let _other_program = serialport::new(&terminal.port, 9600).open().unwrap();
    let path = file.path().to_str().unwrap();
    for (port, phrase) in [
        (&*terminal.port, "ModemManager"),
        (path, "it is not a serial port"),
        (&format!("{path}-missing"), "USB serial port"),
    ] {
        velu(&["eval", "--device", port], "").fails(2, phrase);
    }
    demo(&terminal.port, "j-link").fails(2, "VELU_BRIDGE must be");
}
