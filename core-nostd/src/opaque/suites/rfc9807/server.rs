//! The server of RFC 9807's suites.

use crate::opaque::Suite;
use crate::opaque::rfc9807::{self, Group, KE1_BYTES};
use crate::opaque::server::Setup;
use crate::opaque::server::half::{FirstStep, Next, ServerHalf, Turn};
use crate::secret::field;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, Outbox};

#[derive(Clone, Copy)]
pub struct Server {
    pub suite: Suite,
    pub group: Group,
}

impl ServerHalf for Server {
    fn answer_registration(
        &self,
        setup: &Setup,
        user: &str,
        request: Reader,
        outbox: &mut Outbox,
        _: &mut Context,
    ) -> Result<(), Error> {
        outbox.put(&self.current(setup)?.registration_response(user.as_bytes(), request.last()?)?);
        Ok(())
    }

    fn check_upload(&self, setup: &Setup, upload: &[u8]) -> Result<(), Error> {
        self.current(setup)?.check_record(field(upload, 0))
    }

    /// A fake record holds the server's own public key, whose private key no client has.
    fn fake_public_key(&self, setup: &Setup, _: &mut Context) -> Result<Vec<u8>, Error> {
        Ok(self.current(setup)?.public_key().into())
    }

    fn start_login(&self, request: Reader) -> Result<FirstStep, Error> {
        let (server, ke1) = (*self, *request.last()?);
        Ok(Box::new(move |turn| server.respond(&ke1, turn)))
    }
}

impl Server {
    /// The RFC's server under the seed that new records name.
    fn current(self, setup: &Setup) -> Result<rfc9807::Server, Error> {
        setup.rfc9807(&setup.current_seed(), self.suite, self.group)
    }

    fn respond(self, ke1: &[u8; KE1_BYTES], turn: Turn) -> Result<Next, Error> {
        let server = turn.setup.rfc9807(turn.record.seed(), self.suite, self.group)?;
        let (user, record) = (turn.user.as_bytes(), field(&turn.record.upload, 0));
        let (ke2, pending) = server.start_login(
            &turn.profile.config(self.group, user),
            user,
            record,
            ke1,
            turn.cx,
        )?;
        turn.outbox.start(Kind::Response).put(&ke2);
        Ok(turn.expect(|message, turn| {
            let key = pending.finish(Reader::open(message, Kind::ClientProof)?.last()?)?;
            turn.outbox.start(Kind::ServerProof);
            Ok(Next::Accept(key))
        }))
    }
}
