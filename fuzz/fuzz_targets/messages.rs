//! Any bytes go to every parser of a message.

#![no_main]

use velu_core::channel::Channel;
use velu_core::internal::opaque::{self, default, isogeny, pake};
use velu_core::internal::oprf::Start;
use velu_core::internal::ot::branch_keys;
use velu_core::opaque::{Credentials, Key};
use velu_core::ot::Batch;
use velu_core::wire::Kind;
use velu_core::{Context, Outbox};
use velu_device::{Agreement, Command, Cost, Info, Query};

libfuzzer_sys::fuzz_target!(|message: &[u8]| {
    let _ = (Start::read(message), Info::read(message), Cost::split(message));
    let _ = (default::Response::read(message), default::ClientProof::read(message));
    let _ = (isogeny::Response::read(message), isogeny::Offer::read(message));
    let _ = (isogeny::Acceptance::read(message), isogeny::ClientProof::read(message));
    let _ = (
        pake::Evaluated::read(message),
        pake::Share::read(message),
        pake::ShareAndKey::read(message),
    );
    let _ = (
        pake::OquakeResponse::read(message),
        pake::PasswordChallenge::read(message),
        pake::Confirmation::read(message),
    );
    let _ = Channel::client(&Key::new(&[0; 32].into())).open(message, &mut [0; 100]);
    let _ = (opaque::ServerProof::read(message), opaque::read_request(message, Kind::Login));
    let batch = Batch { session: [0; 32], transfers: 1, message_bytes: 33 };
    let _ = branch_keys(&batch, 0, message);

    match Command::read(message) {
        Ok(Command::Login(account)) => drop(Credentials::in_realm(
            account.suite,
            account.realm,
            account.name,
            account.password,
        )),
        // The other queries spend their time in the action, on input that has been checked.
        Ok(Command::Query {
            query:
                query @ (Query::Field(_, 0..4, _)
                | Query::Validate(_)
                | Query::PrfKey(..)
                | Query::X25519(..)),
            ..
        }) => {
            let _ = query.answer(&mut Outbox::new(), &mut Context::from_seed(&[0; 32].into()));
        }
        Ok(Command::Agreement {
            agreement: agreement @ (Agreement::Chs(..) | Agreement::Field(..)),
            ..
        }) => {
            let _ = agreement.answer(&mut Outbox::new(), &mut Context::from_seed(&[0; 32].into()));
        }
        _ => {}
    }
});
