//! Other addresses, slow links, HTTP, and the programs that stand in front of a server.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::net::{self, AddressFamily, SocketType};
use velu::link::Transport;

use super::skip;

/// Connects from 127.0.0.`last`, which a server takes for a client of its own.
pub fn socket_from(last: u8, address: &str) -> TcpStream {
    let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    net::bind(&socket, &SocketAddr::from(([127, 0, 0, last], 0))).unwrap();
    net::connect(&socket, &address.parse::<SocketAddr>().unwrap()).unwrap();
    socket.into()
}

/// Messages over a socket of the test's own.
pub struct Link(pub velu_net::Connection);

impl Link {
    pub fn over(socket: TcpStream) -> Self {
        Self(velu_net::Connection::accept(socket).unwrap())
    }

    pub fn from(last: u8, address: &str) -> Self {
        Self::over(socket_from(last, address))
    }
}

impl Transport for Link {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        Ok(velu_net::Transport::send(&mut self.0, message)?)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        Ok(velu_net::Transport::receive(&mut self.0)?)
    }
}

/// Calls its second part before each answer to what it has received, as a device computes.
pub struct Thinking<T, F>(pub T, pub F, pub bool);

impl<T: Transport, F: FnMut()> Transport for Thinking<T, F> {
    fn send(&mut self, message: &[u8]) -> velu::Result<()> {
        std::mem::take(&mut self.2).then(&mut self.1);
        self.0.send(message)
    }

    fn receive(&mut self) -> velu::Result<Vec<u8>> {
        self.2 = true;
        self.0.receive()
    }
}

/// The address of a relay that takes bytes at once, and passes them on at this rate each way.
pub fn slow_relay(server: &str, bytes_per_second: u32) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
    let address = listener.local_addr().unwrap().to_string();
    let carry = move |mut from: TcpStream, mut to: TcpStream| {
        let ((buffer, buffered), mut chunk) = (mpsc::channel::<Vec<u8>>(), [0; 256]);
        thread::spawn(move || {
            while let Ok(length @ 1..) = from.read(&mut chunk) {
                let _ = buffer.send(chunk[..length].into());
            }
        });
        let mut due = Instant::now();
        for chunk in buffered {
            // It makes up for oversleeping, but not for idleness.
            due = due.max(Instant::now() - Duration::from_millis(200));
            due += Duration::from_secs(chunk.len() as u64) / bytes_per_second;
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&chunk)?;
        }
        to.shutdown(Shutdown::Write)
    };
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(&server).unwrap();
            for ends in [[&client, &server], [&server, &client]] {
                let [from, to] = ends.map(|end| end.try_clone().unwrap());
                thread::spawn(move || -> io::Result<()> { carry(from, to) });
            }
        }
    });
    address
}

/// All that a server says to these bytes.
pub fn reply_to(address: &str, request: &[u8]) -> String {
    let (mut socket, mut reply) = (TcpStream::connect(address).unwrap(), Vec::new());
    socket.write_all(request).unwrap();
    let _ = socket.read_to_end(&mut reply);
    String::from_utf8_lossy(&reply).into()
}

pub fn http_get(address: &str, path: &str) -> String {
    reply_to(address, format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())
}

/// Waits for something that must come about.
#[track_caller]
pub fn eventually(mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(50));
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A program of the system's, or else a skip.
pub fn program(name: &str) -> Option<Command> {
    let path = env::var_os("PATH").unwrap();
    let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
    let found = folders.map(|folder| folder.join(name)).find(|path| path.exists());
    found.map(Command::new).or_else(|| {
        skip(&format!("there is no {name}"));
        None
    })
}

/// A program that listens, until this is dropped.
pub struct Daemon(Child);

impl Daemon {
    pub fn start(command: &mut Command, port: u16) -> Self {
        let daemon = Self(command.spawn().unwrap());
        eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
