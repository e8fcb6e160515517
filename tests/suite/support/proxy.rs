//! A link to a server that is recorded, and that can lose a message.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use velu_core::wire::{Decoder, Encoder, Kind};

/// What becomes of a message. `None` cuts the link in its place.
pub type Fate = fn(&[u8]) -> Option<Vec<u8>>;

pub const CARRIED: Fate = |message| Some(message.into());
pub const RECEIPT_LOST: Fate = |message| (!is_receipt(message)).then(|| message.into());
/// For `compact` and `hybrid`, whose upload is the only sealed message of its size.
pub const UPLOAD_LOST: Fate = |message| {
    (Kind::of(message) != Some(Kind::Sealed) || message.len() < 1300).then(|| message.into())
};

/// A receipt is one byte, whether or not it is sealed.
pub fn is_receipt(message: &[u8]) -> bool {
    message == [Kind::Registered as u8] || (message[0], message.len()) == (Kind::Sealed as u8, 30)
}

/// Each message, after whether the client sent it.
type Recording = Vec<(bool, Vec<u8>)>;

pub struct Proxy {
    pub address: String,
    /// Each message, and whether a client sent it.
    recording: Arc<Mutex<Recording>>,
}

impl Proxy {
    pub fn start(server: &str, fate: Fate) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
        let proxy =
            Self { address: listener.local_addr().unwrap().to_string(), recording: Arc::default() };
        let recording = proxy.recording.clone();
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let server = TcpStream::connect(&server).unwrap();
                for (upward, ends) in [(true, [&client, &server]), (false, [&server, &client])] {
                    let ([from, to], recording) =
                        (ends.map(|end| end.try_clone().unwrap()), recording.clone());
                    thread::spawn(move || {
                        let _ = carry(&from, &to, |message| {
                            recording.lock().unwrap().push((upward, message.into()));
                            fate(message)
                        });
                        let _ = to.shutdown(Shutdown::Write);
                    });
                }
            }
        });
        proxy
    }

    pub fn sent_by(&self, client: bool) -> Vec<Vec<u8>> {
        let recording = self.recording.lock().unwrap();
        recording.iter().filter(|entry| entry.0 == client).map(|entry| entry.1.clone()).collect()
    }
}

fn carry(
    from: &TcpStream,
    mut to: &TcpStream,
    fate: impl Fn(&[u8]) -> Option<Vec<u8>>,
) -> io::Result<()> {
    let (mut decoder, mut encoder) = (Decoder::new(), Encoder::new());
    to.set_nodelay(true)?;
    for byte in io::BufReader::new(from).bytes() {
        if decoder.feed(&mut &[byte?][..]).is_some() {
            let Some(message) = fate(decoder.message()) else { break };
            to.write_all(encoder.encode(&message).unwrap())?;
        }
    }
    Ok(())
}
