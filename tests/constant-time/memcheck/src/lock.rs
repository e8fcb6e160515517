//! A registration and a login at a device's server, with the secrets of both sides undefined.

use cases::pake::OneRecord;
use cases::{Digest, Secrets, digest};
use velu_core::opaque::compact::Server;
use velu_core::opaque::{Credentials, Login, Realm, Registration, Suite};
use velu_core::oprf::Evaluator;
use velu_core::{Context, Outbox, Party, Step};

pub fn register_and_log_in(secrets: &mut Secrets) -> Digest {
    let (cx, seed) = (&mut Context::from_seed(&secrets.take()), secrets.take());
    let credentials =
        Credentials::for_suite(Suite::Compact, "owner", secrets.take::<16>().expose());
    let (credentials, storage) =
        (credentials.expect("within the limits"), &mut OneRecord::default());
    let registration = Registration::new(&credentials, Evaluator::Ot, cx).expect("it is built");
    run(registration, Server::new(&seed, Realm::default(), storage), cx);
    let login = Login::new(&credentials, Evaluator::Ot, cx).expect("it is built");
    digest(run(login, Server::new(&seed, Realm::default(), storage), cx).session_key.expose())
}

/// The two sides take turns, with one message each.
fn run<C: Party>(mut client: C, mut server: impl Party, cx: &mut Context) -> C::Output {
    let outbox = &mut Outbox::new();
    loop {
        if let Step::Done(output) = client.next(outbox, cx).expect("the client goes on") {
            return output;
        }
        server.receive(outbox.message(), cx).expect("a message is due");
        server.next(outbox, cx).expect("the server answers");
        client.receive(outbox.message(), cx).expect("the server accepts");
    }
}
