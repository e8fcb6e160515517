//! A registration and a login against a real server, framing and all.

use std::io::{Read, Write};
use std::net::TcpStream;

use cases::{Digest, Secrets, digest};
use velu_core::opaque::{Credentials, Login, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::wire::{Decoder, Encoder};
use velu_core::{Context, Outbox, Party, Step};

pub fn register(server: &str, suite: Suite, secrets: &mut Secrets) -> Digest {
    let credentials = credentials(suite, secrets);
    let cx = &mut Context::from_seed(&secrets.take());
    let registration = Registration::new(&credentials, Evaluator::Ot, cx).expect("NR-OT is built");
    digest(run(registration, server, cx).export_key.expose())
}

pub fn log_in(server: &str, suite: Suite, evaluator: Evaluator, secrets: &mut Secrets) -> Digest {
    let credentials = credentials(suite, secrets);
    let cx = &mut Context::from_seed(&secrets.take());
    let login = Login::new(&credentials, evaluator, cx).expect("both evaluators are built");
    digest(run(login, server, cx).session_key.expose())
}

fn credentials(suite: Suite, secrets: &mut Secrets) -> Credentials {
    Credentials::for_suite(suite, suite.name(), secrets.take::<16>().expose())
        .expect("within the limits")
}

pub fn run<P: Party>(mut client: P, server: &str, cx: &mut Context) -> P::Output {
    let mut stream = TcpStream::connect(server).expect("the server is running");
    let mut bytes = std::io::BufReader::new(stream.try_clone().expect("a second handle")).bytes();
    let (mut outbox, mut encoder, mut decoder) = (Outbox::new(), Encoder::new(), Decoder::new());
    loop {
        match client.next(&mut outbox, cx).expect("the exchange goes on") {
            Step::Send => {
                let frame = encoder.encode(outbox.message()).expect("the message fits");
                stream.write_all(frame).expect("the server listens");
            }
            Step::Receive => {
                let frame = bytes.find_map(|byte| decoder.feed(&mut &[byte.expect("a byte")][..]));
                frame.expect("the server answers").expect("the frame is sound");
                client.receive(decoder.message(), cx).expect("the server accepts");
            }
            Step::Done(output) => return output,
        }
    }
}
