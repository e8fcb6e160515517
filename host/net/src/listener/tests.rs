use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Barrier, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use velu_core::Refusal;

use super::control::take_place;
use super::{Control, Handler, Incoming, Limits, Listener, block_in_place};
use crate::client::Client;
use crate::{Connection, Error, Peer, Transport};

/// Echoes each message, but for these.
const FLOOD: &[u8] = b"send for ever";
const HURRY: &[u8] = b"time out";
const PANIC: &[u8] = b"panic";
/// These two are echoed, and then wait at the gate: on the pool, or aside from it.
const HOLD: &[u8] = b"hold the thread";
const WAIT: &[u8] = b"wait aside";
/// This passes the gate twice, and is then echoed.
const ACT: &[u8] = b"act, and say so";

struct Echo(Control, mpsc::Sender<SocketAddr>, Arc<Barrier>);

impl Handler for Echo {
    async fn serve(&self, incoming: Incoming) {
        let (mut connection, _exchange) = (incoming.plain(), self.0.begin_exchange());
        loop {
            match connection.receive().await.as_deref() {
                Ok(FLOOD) => while connection.send(&[1; 4000]).await.is_ok() {},
                Ok(HURRY) => connection.set_timeout(Duration::from_millis(200)),
                Ok(PANIC) => panic!("as the test asked"),
                Ok(message @ (HOLD | WAIT)) => {
                    connection.send(message).await.unwrap();
                    let wait = || self.2.wait();
                    let _ = if message == HOLD { wait() } else { block_in_place(wait) };
                }
                Ok(ACT) => {
                    self.2.wait();
                    self.2.wait();
                    connection.send(ACT).await.unwrap();
                }
                Ok(message) => drop(connection.send(message).await),
                Err(error) => return connection.refuse(error).await,
            }
        }
    }

    fn turned_away(&self, peer: SocketAddr) {
        self.1.send(peer).unwrap();
    }
}

struct Running {
    address: String,
    control: Control,
    turned_away: mpsc::Receiver<SocketAddr>,
    gate: Arc<Barrier>,
    thread: JoinHandle<usize>,
}

impl Running {
    /// With one thread in its pool, and called from inside another runtime.
    fn new(limits: Limits) -> Self {
        let ((report, turned_away), (bound, listening)) = (mpsc::channel(), mpsc::channel());
        let gate = Arc::new(Barrier::new(2));
        let its_gate = gate.clone();
        let serve = async move {
            drop(Listener::bind("127.0.0.1:0", limits).unwrap());
            let listener = Listener::bind("127.0.0.1:0", Limits { max_threads: 1, ..limits });
            let listener = listener.unwrap();
            bound.send((listener.address().to_string(), listener.control())).unwrap();
            let echo = Echo(listener.control(), report, its_gate);
            listener.run(echo)
        };
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let thread = thread::spawn(move || runtime.block_on(serve));
        let (address, control) = listening.recv().unwrap();
        Self { address, control, turned_away, gate, thread }
    }

    fn send(&self, message: &[u8]) -> Connection {
        let mut connection = Connection::open(&self.address).unwrap();
        connection.send(message).unwrap();
        connection
    }

    fn echoed(&self) -> Connection {
        let mut connection = self.send(b"hello");
        assert_eq!(connection.receive().unwrap(), b"hello");
        connection
    }
}

#[test]
fn no_peer_holds_the_only_thread() {
    let server = Running::new(Limits::default());
    let [_silent, mut slow, mut padding] =
        [(); 3].map(|()| TcpStream::connect(&server.address).unwrap());
    slow.write_all(b"\0\x04Ve").unwrap();
    let mut deaf = server.send(FLOOD);
    deaf.receive().unwrap();
    let stop = padding.try_clone().unwrap();
    let padder = thread::spawn(move || while padding.write_all(&[0; 1 << 16]).is_ok() {});
    assert!(matches!(server.send(PANIC).receive(), Err(Error::Closed(Peer::Server))));
    server.echoed();
    stop.shutdown(std::net::Shutdown::Both).unwrap();
    padder.join().unwrap();
}

#[test]
fn an_evicted_client_hears_what_was_done_before_it_hears_busy() {
    let limits = Limits { max_connections: 2, ..Limits::default() };
    let server = Running::new(limits);
    let mut acting = server.send(ACT);
    server.gate.wait();
    let take = |address: [u8; 4]| take_place(&server.control, Client::of(address.into()), &limits);
    let _places = [[127, 0, 0, 1], [192, 0, 2, 1]].map(|address| take(address).unwrap());
    server.gate.wait();
    assert_eq!(acting.receive().unwrap(), ACT);
    assert_eq!(acting.receive().unwrap(), crate::refusal(&Refusal::Busy.into()));
}

#[test]
fn code_that_blocks_in_place_leaves_the_only_thread_to_others() {
    let server = Running::new(Limits::default());
    let mut waiting = server.send(WAIT);
    waiting.receive().unwrap();
    server.echoed();
    server.gate.wait();
    waiting.send(b"back").unwrap();
    assert_eq!(waiting.receive().unwrap(), b"back");
}

#[test]
fn a_message_that_waits_for_the_pool_is_not_late() {
    let server = Running::new(Limits::default());
    let mut holder = server.send(HOLD);
    holder.receive().unwrap();
    // Between two holds, this connection begins a short wait.
    let mut hurried = server.send(HURRY);
    holder.send(HOLD).unwrap();
    thread::sleep(Duration::from_millis(100));
    server.gate.wait();
    holder.receive().unwrap();
    hurried.send(&[7; 4096]).unwrap();
    thread::sleep(Duration::from_millis(400));
    server.gate.wait();
    assert_eq!(hurried.receive().unwrap(), [7; 4096]);
}

#[test]
fn a_panic_over_a_refused_connection_closes_the_port() {
    let server = Running::new(Limits { max_connections: 0, ..Limits::default() });
    drop(server.turned_away);
    TcpStream::connect(&server.address).unwrap();
    assert!(server.thread.join().is_err() && server.control.is_stopping());
}

#[test]
fn endless_padding_times_out() {
    let server = Running::new(Limits::default());
    let mut socket = TcpStream::connect(&server.address).unwrap();
    socket.write_all(velu_core::wire::Encoder::new().encode(HURRY).unwrap()).unwrap();
    let (mut padding, mut reply) = (socket.try_clone().unwrap(), Vec::new());
    let padder = thread::spawn(move || while padding.write_all(&[0; 1 << 16]).is_ok() {});
    socket.read_to_end(&mut reply).unwrap();
    assert!(String::from_utf8_lossy(&reply).contains("the client did not answer"));
    padder.join().unwrap();
}

#[test]
fn a_connection_beyond_the_limit_is_told_to_retry() {
    let server = Running::new(Limits { max_connections: 1, ..Limits::default() });
    let held = server.echoed();
    let reply = Connection::open(&server.address).unwrap().receive().unwrap();
    assert_eq!(reply, crate::refusal(&Refusal::Busy.into()));
    assert!(server.turned_away.recv().unwrap().ip().is_loopback());
    drop(held);
    while server.control.connections() > 0 {
        thread::sleep(Duration::from_millis(5));
    }
    server.echoed();
}

#[test]
fn a_stop_closes_the_socket_and_waits_for_exchanges() {
    for (drain, unfinished) in [(600, 0), (0, 1)] {
        let drain_timeout = Duration::from_secs(drain);
        let server = Running::new(Limits { drain_timeout, ..Limits::default() });
        let mut connection = server.echoed();
        server.control.stop();
        while TcpStream::connect(&server.address).is_ok() {
            thread::sleep(Duration::from_millis(200));
        }
        connection.send(b"still").unwrap();
        assert_eq!(connection.receive().unwrap(), b"still");
        let _held = (unfinished > 0).then_some(connection);
        assert_eq!(server.thread.join().unwrap(), unfinished);
    }
}

#[test]
fn errors_tell_whether_to_retry() {
    let server = Running::new(Limits::default());
    let taken = super::bind(&server.address).unwrap_err();
    assert!(matches!(taken, Error::Listen { .. }) && taken.is_retryable());
    let mistyped = Connection::open("no port").err().unwrap();
    assert!(matches!(mistyped, Error::Resolve { .. }) && !mistyped.is_retryable());
    assert!(server.send(PANIC).receive().unwrap_err().is_retryable());
    assert!(Error::from(Refusal::Busy).is_retryable());
    assert!(!Error::from(Refusal::NameTaken).is_retryable());
    assert!(!Error::from(velu_core::Error::Denied).is_retryable());
}
