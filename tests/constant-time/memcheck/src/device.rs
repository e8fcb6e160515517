//! A device's life against a real server: it enrols, gets a ticket, resumes and exports a key.

use cases::{Digest, Secrets};
use velu_asm::ct::classify;
use velu_core::conversation::{Client, FollowUp, Once, Resumption, WithTicket};
use velu_core::internal::opaque::{code_bytes, code_from_bytes};
use velu_core::opaque::{Credentials, Enrolment, EnrolmentCode, Ticket};
use velu_core::oprf::Evaluator;
use velu_core::{Context, Secret};

use crate::account::run;

pub fn life(server: &str, code: &EnrolmentCode, secrets: &mut Secrets) -> Digest {
    let (cx, mut secret) =
        (&mut Context::from_seed(&secrets.take()), Secret::from(*code_bytes(code)));
    classify(secret.expose_mut());
    let code = code_from_bytes(code.suite(), secret).expect("the suite can enrol");
    let credentials = Credentials::for_suite(code.suite(), "device", secrets.take::<16>().expose());
    let credentials = credentials.expect("within the limits");
    run(Enrolment::new(&credentials, &code, Evaluator::Ot, cx).expect("it is built"), server, cx);

    let mut script = WithTicket::new(Once::new(FollowUp::End, &mut []));
    run(
        Client::new(&credentials, Evaluator::Ot, &mut script, cx).expect("it is built"),
        server,
        cx,
    );
    let kept = script.ticket.expect("the server gives tickets").to_bytes();
    let ticket = Ticket::from_bytes(kept.expose()).expect("it is whole");
    let resumed = run(Resumption::new(&ticket, Once::new(FollowUp::End, &mut [])), server, cx);
    resumed.session_key.export("a label", b"")
}
