//! What a device keeps to resume without its password, and how it asks for that.

use core::time::Duration;
use core::{fmt, mem};

use sha2::Digest;

use super::Suite;
use super::keys::{Key, SessionKey};
use super::messages::message;
use crate::hash::kmac;
use crate::noise::{self, Handshake, KeyPair};
use crate::secret::field;
use crate::sha256::Sha256;
use crate::wire::{Compose, Kind};
use crate::{Context, Error, Outbox, Party, Secret, Step, TicketFault};

const MAGIC: &[u8; 2] = b"Vt";
const FORMAT: u8 = 1;
const CHECKSUM_BYTES: usize = 8;

/// The payload of a resumption's first message, if the client wants to be told its account's name.
pub(crate) const TELL_NAME: &[u8] = &[1];

message!(TicketRequest { public_key: [u8; 32] });
message!(TicketIssued { id: [u8; 16], seconds: [u8; 4] });

/// Opens sessions of one account without its password, until it expires or is revoked, or the
/// password changes. Whoever copies it can do so too, so keep it as you would a key.
///
/// A [`conversation`](crate::conversation) gets one and resumes with it. Resuming does not change
/// it, so it is written to flash once.
#[derive(Clone)]
pub struct Ticket {
    suite: Suite,
    id: [u8; 16],
    seconds: u32,
    psk: Secret<32>,
    static_key: KeyPair,
}

/// A hash, since a CRC's table would be indexed by the keys.
fn checksum(fields: &[u8]) -> Secret<CHECKSUM_BYTES> {
    Secret::from(*field(&Sha256::digest(fields), 0))
}

impl Ticket {
    /// The length of [`to_bytes`](Self::to_bytes) in this version.
    pub const BYTES: usize = 128;
    /// The most that any version will take. Keep this much flash for it.
    pub const MAX_BYTES: usize = 160;

    /// The encoding, with a version and a checksum. Every later version reads it.
    pub fn to_bytes(&self) -> Secret<{ Self::BYTES }> {
        let fields = Secret::<{ Self::BYTES - CHECKSUM_BYTES }>::concat(&[
            MAGIC,
            &[FORMAT, self.suite as u8],
            &self.id,
            &self.seconds.to_le_bytes(),
            self.psk.expose(),
            self.static_key.expose(),
        ]);
        Secret::concat(&[fields.expose(), checksum(fields.expose()).expose()])
    }

    /// Checks and decodes what [`to_bytes`](Self::to_bytes) gave. Erased flash is
    /// [`TicketFault::Absent`], and a write that was cut short is [`TicketFault::Damaged`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, TicketFault> {
        match bytes.strip_prefix(MAGIC).ok_or(TicketFault::Absent)?.first() {
            Some(&FORMAT) if bytes.len() == Self::BYTES => {}
            Some(&format) if format > FORMAT => return Err(TicketFault::Version(format)),
            _ => return Err(TicketFault::Damaged),
        }
        let (fields, sum) = bytes.split_at(Self::BYTES - CHECKSUM_BYTES);
        checksum(fields).check_tag(sum).or(Err(TicketFault::Damaged))?;
        Ok(Self {
            suite: Suite::from_code(fields[3]).or(Err(TicketFault::Damaged))?,
            id: *field(fields, 4),
            seconds: u32::from_le_bytes(*field(fields, 20)),
            psk: Secret::from(*field(fields, 24)),
            static_key: Secret::from(*field(fields, 56)),
        })
    }

    /// Its name at the server. That is no secret: every resumption shows it on the link.
    pub fn id(&self) -> &[u8; 16] {
        &self.id
    }

    /// The suite of the login that gave it.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// How long it had left when it was issued, for a device that has a clock.
    pub fn lifetime(&self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }

    /// Writes a request for a ticket, and gives the static key that is to be that ticket's.
    pub(crate) fn request(outbox: &mut Outbox, cx: &mut Context) -> KeyPair {
        let static_key = noise::key_pair(cx);
        TicketRequest { public_key: noise::public_key(&static_key) }.write(outbox);
        static_key
    }

    /// The ticket that the server's answer to that request completes.
    pub(crate) fn issued(
        answer: &[u8],
        static_key: KeyPair,
        suite: Suite,
        session_key: &Key,
    ) -> Result<Self, Error> {
        let TicketIssued { id, seconds } = TicketIssued::read(answer)?;
        let psk = pre_shared_key(session_key, id, noise::public_key(&static_key));
        Ok(Self { suite, id: *id, seconds: u32::from_le_bytes(*seconds), psk, static_key })
    }

    /// Writes a resumption's first message.
    pub(crate) fn present(
        &self,
        payload: &[u8],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<Handshake, Error> {
        let prologue = outbox.start(Kind::Resume).put(&self.id).message();
        let mut handshake = Handshake::initiator(prologue, &self.psk, Some(&self.static_key), cx);
        handshake.write(payload, outbox).map(|()| handshake)
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Asks for a ticket, as a party whose messages go through a login's channel.
pub enum Order {
    /// With the login's suite and session key.
    Ask(Suite, Key),
    /// With the ticket's static key too.
    Wait(Suite, Key, KeyPair),
    /// The answer has come.
    Finish(Ticket),
    /// After the end, or an error.
    Over,
}

impl Party for Order {
    type Output = Ticket;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<Ticket>, Error> {
        let step;
        (*self, step) = match mem::replace(self, Self::Over) {
            Self::Ask(suite, key) => {
                (Self::Wait(suite, key, Ticket::request(outbox, cx)), Step::Send)
            }
            waiting @ Self::Wait(..) => (waiting, Step::Receive),
            Self::Finish(ticket) => (Self::Over, Step::Done(ticket)),
            Self::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        let Self::Wait(suite, session_key, static_key) = mem::replace(self, Self::Over) else {
            return Err(Error::OutOfTurn);
        };
        *self = Self::Finish(Ticket::issued(message, static_key, suite, &session_key)?);
        Ok(())
    }
}

/// The key that a ticket shares with its server. It never crosses the link.
pub(crate) fn pre_shared_key(
    session_key: &Key,
    id: &[u8; 16],
    public_key: &[u8; 32],
) -> Secret<32> {
    kmac(session_key.expose(), "velu ticket psk 1", &[id, public_key])
}

/// The key of the session that a finished handshake opens.
pub(crate) fn resumed_key(handshake: &Handshake) -> SessionKey {
    SessionKey(Key::new(&handshake.key("velu resumed session key 1", &[])))
}
