//! Issuing a ticket, and the handshake that resumes with one. Both belong to a conversation.

use std::time::{Duration, SystemTime};

use super::state::Exchange;
use crate::noise::Handshake;
use crate::opaque::server::sealed::Binding;
use crate::opaque::server::session::Origin;
use crate::opaque::server::{Accounts, Attempt, Record, Request, Session, StoredTicket, Terms};
use crate::opaque::ticket::{TELL_NAME, TicketIssued, TicketRequest, pre_shared_key, resumed_key};
use crate::opaque::{Realm, Suite};
use crate::secret::field;
use crate::wire::{Compose, Kind, Reader};
use crate::x25519::{contributory, x25519};
use crate::{Context, Error, Outbox, Refusal, Secret};

const ENDED: Error = Error::Refused(Refusal::BadTicket);

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl<A: Accounts> Exchange<A> {
    /// A ticket's keys are bound to all else that is stored of it, and to the record that its login
    /// opened. So a new password ends it, whatever becomes of its row.
    fn with_binding<T>(
        &self,
        ticket: &StoredTicket,
        record: &Record,
        work: impl FnOnce(Binding) -> T,
    ) -> T {
        let realm = if record.suite.has_realm() { self.terms.realm } else { Realm::default() };
        let (expires, user) = (ticket.expires.to_le_bytes(), ticket.user.as_bytes());
        let parts =
            [&ticket.id[..], &expires, &realm.0, &[user.len() as u8], user, &record.to_bytes()];
        work(Binding { label: "velu ticket seal 1", parts: &parts })
    }

    /// Stores a ticket for a session that has logged in, and writes the answer to its request.
    pub(crate) fn issue_ticket(
        &mut self,
        session: &Session,
        request: &[u8],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        let (user, suite) = (session.user.clone(), session.record.suite);
        self.attempt = Some(Attempt { request: Request::Ticket, user, suite, invitation: None });
        let public_key = TicketRequest::read(request)?.public_key;
        contributory(x25519(&Secret::zero(), public_key))?;
        let lifetime = self.terms.ticket_lifetime.min(Terms::MAX_TICKET_LIFETIME);
        if lifetime.is_zero() {
            return Err(Error::Refused(Refusal::TicketsOff));
        }
        let Origin::Login(time) = session.origin else {
            return Err(Error::Refused(Refusal::NeedsLogin));
        };
        let expires = milliseconds(time + lifetime);
        let left = expires.checked_sub(milliseconds(SystemTime::now()));
        let left = Duration::from_millis(left.ok_or(Error::Refused(Refusal::NeedsLogin))?);

        let (id, user) = (cx.nonce(), session.user.clone());
        let mut ticket = StoredTicket { id, user, expires, sealed: Vec::new() };
        let psk = pre_shared_key(&session.key, &id, public_key);
        let keys = Secret::<64>::concat(&[psk.expose(), public_key]);
        ticket.sealed = self.with_binding(&ticket, &session.record, |binding| {
            binding.seal(&self.setup, keys, cx)
        })?;
        if !self.accounts.store_ticket(&ticket, &session.record).map_err(Error::Refused)? {
            return Err(Error::Denied);
        }
        let seconds = u32::try_from(left.as_secs()).unwrap_or(u32::MAX);
        TicketIssued { id: &id, seconds: &seconds.to_le_bytes() }.write(outbox);
        Ok(())
    }

    /// Answers a resumption's first message. Anyone can replay that, and a thief of the server can
    /// make one, so the session is nobody's until a sealed message has opened under its key.
    pub(crate) fn resume(
        &mut self,
        message: &[u8],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Session, Error> {
        let (request, user, suite) = (Request::Resume, String::new(), Suite::default());
        let attempt = self.attempt.insert(Attempt { request, user, suite, invitation: None });
        let mut reader = Reader::open(message, Kind::Resume)?;
        let id = reader.array()?;
        let (prologue, first) = message.split_at(message.len() - reader.rest().len());

        let ticket = self.accounts.find_ticket(id).map_err(Error::Refused)?.ok_or(ENDED)?;
        let record = self.accounts.find(&ticket.user).map_err(Error::Refused)?.ok_or(ENDED)?;
        (attempt.user, attempt.suite) = (ticket.user.clone(), record.suite);
        if ticket.expires <= milliseconds(SystemTime::now()) || self.terms.ticket_lifetime.is_zero()
        {
            return Err(ENDED);
        }
        let keys = self
            .with_binding(&ticket, &record, |binding| binding.open(&self.setup, &ticket.sealed));
        let keys: Secret<64> = keys.ok_or(ENDED)?;
        let (psk, public_key) = (Secret::from(*field(keys.expose(), 0)), *field(keys.expose(), 32));
        let (mut handshake, mut buffer) =
            (Handshake::responder(prologue, &psk, Some(public_key), cx), [0; TELL_NAME.len()]);
        let payload = handshake.read((Kind::Resume, first), &mut buffer);
        let tells_name =
            payload.map_err(|error| error.if_unsealed(Refusal::BadTicket))? == TELL_NAME;
        self.check_offered(record.suite)?;

        let name = if tells_name { ticket.user.as_bytes() } else { &[] };
        handshake.write(name, outbox.start(Kind::Resumed))?;
        let (key, origin) = (resumed_key(&handshake), Origin::Ticket(*id));
        Ok(Session { user: ticket.user, key, record, origin })
    }
}
