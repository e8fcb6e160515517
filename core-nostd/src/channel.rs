//! An encrypted channel under a session key: ChaCha20-Poly1305, with a key for each direction.
//!
//! Messages must arrive whole, once each and in order. Their lengths are not hidden.
//!
//! ```
//! use velu_core::channel::Channel;
//! use velu_core::{MAX_MESSAGE, Outbox};
//! # let mut cx = velu_core::Context::from_seed(&[7; 32].into());
//! # let session_key = velu_core::opaque::Key::new(&cx.secret::<32>());
//!
//! let (mut device, mut server) = (Channel::client(&session_key), Channel::server(&session_key));
//! let (mut outbox, mut buffer) = (Outbox::new(), [0; MAX_MESSAGE]);
//! device.seal(b"21.5", &mut outbox, &mut cx)?;
//! assert_eq!(server.open(outbox.message(), &mut buffer)?, b"21.5");
//! # Ok::<(), velu_core::Error>(())
//! ```

use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use velu_asm::ct::{Mask, Public, declassify};

use crate::hash::kmac;
use crate::opaque::Key;
use crate::wire::{Compose, Kind, Reader};
use crate::{Context, Error, MAX_MESSAGE, Outbox, Party, Secret, Step};

const NONCE_BYTES: usize = 12;
const TAG_BYTES: usize = 16;
/// What sealing adds to a message.
const OVERHEAD: usize = 1 + NONCE_BYTES + TAG_BYTES;

/// The most bytes of data in one message.
pub const MAX_DATA: usize = MAX_MESSAGE - OVERHEAD - 1;

/// One end of a channel.
pub struct Channel {
    outgoing: Direction,
    incoming: Direction,
}

struct Direction {
    key: Secret<32>,
    /// How many messages have gone this way.
    count: u32,
}

impl Direction {
    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(self.key.expose().into())
    }

    fn advance(&mut self) -> Result<(), Error> {
        self.count = self.count.checked_add(1).ok_or(Error::TooLong("session"))?;
        Ok(())
    }
}

impl Channel {
    /// The client's end.
    pub fn client(session_key: &Key) -> Self {
        let [outgoing, incoming] = [b"c", b"s"].map(|sender| Direction {
            key: kmac(session_key.expose(), "velu channel key", &[sender]),
            count: 0,
        });
        Self { outgoing, incoming }
    }

    /// The server's end.
    pub fn server(session_key: &Key) -> Self {
        let Self { outgoing, incoming } = Self::client(session_key);
        Self { outgoing: incoming, incoming: outgoing }
    }

    /// Leaves a message with up to [`MAX_DATA`] bytes in the outbox.
    pub fn seal(
        &mut self,
        data: &[u8],
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        if data.len() > MAX_DATA {
            return Err(Error::TooLong("data"));
        }
        self.seal_message(outbox.start(Kind::Data).put(data), cx)
    }

    /// The data in a message. The buffer must be at least one byte longer than the data.
    pub fn open<'b>(&mut self, message: &[u8], buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        Ok(Reader::open(self.open_message(message, buffer)?, Kind::Data)?.rest())
    }

    /// A party that sends `request` and waits for a reply. The buffer is as for [`open`](Self::open).
    pub fn call<'a, 'b>(&'a mut self, request: &'a [u8], buffer: &'b mut [u8]) -> Call<'a, 'b> {
        Call { channel: self, state: CallState::Send(request, buffer) }
    }

    /// A party that runs another inside the channel. A
    /// [`Registration`](crate::opaque::Registration) there changes the account's password.
    ///
    /// An error ends the tunnel but not the channel. Drop `party` then, and do not tunnel it again.
    pub fn tunnel<'a, P: Party>(&'a mut self, party: &'a mut P) -> Tunnel<'a, P> {
        Tunnel { channel: self, party, over: false }
    }

    /// Seals the message in the outbox, whatever its kind.
    pub(crate) fn seal_message(
        &mut self,
        outbox: &mut Outbox,
        cx: &mut Context,
    ) -> Result<(), Error> {
        if outbox.message().len() > MAX_MESSAGE - OVERHEAD {
            return Err(Error::TooLong("message"));
        }
        // The nonce is random, so that making two ends from one key cannot repeat it.
        let (nonce, count) = (cx.nonce::<NONCE_BYTES>(), self.outgoing.count.to_le_bytes());
        self.outgoing.advance()?;
        let body = outbox.nest(Kind::Sealed);
        let tag = self.outgoing.cipher().encrypt_inout_detached(&nonce.into(), &count, body.into());
        declassify(body, Public::Wire);
        outbox.put(&nonce).put(&tag.or(Err(Error::TooLong("message")))?);
        Ok(())
    }

    /// The message inside a sealed one, whatever its kind.
    pub(crate) fn open_message<'b>(
        &mut self,
        message: &[u8],
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        let (body, seal) = Seal::split(message)?;
        let opened = buffer.get_mut(..body.len()).ok_or(Error::TooLong("sealed message"))?;
        opened.copy_from_slice(body);
        self.decrypt(opened, &seal).map(|()| &*opened)
    }

    /// Replaces a sealed message with the one inside it. After an error it is as it was.
    #[cfg(any(test, feature = "tickets"))]
    pub(crate) fn open_in_place(&mut self, message: &mut Outbox) -> Result<(), Error> {
        let (body, seal) = Seal::split(message.message())?;
        let length = body.len();
        self.decrypt(&mut message.bytes[1..=length], &seal)?;
        message.bytes.copy_within(1..=length, 0);
        message.bytes.truncate(length);
        Ok(())
    }

    #[inline(never)]
    fn decrypt(&mut self, body: &mut [u8], Seal { nonce, tag }: &Seal) -> Result<(), Error> {
        let (cipher, count) = (self.incoming.cipher(), self.incoming.count.to_le_bytes());
        let opened = cipher.decrypt_inout_detached(nonce.into(), &count, body.into(), tag.into());
        if !Mask::from_bit(opened.is_ok().into()).reveal(Public::Verdict) {
            return Err(Error::DecryptionFailed);
        }
        declassify(body, Public::Wire);
        self.incoming.advance()
    }
}

/// What follows the body of a sealed message.
struct Seal {
    nonce: [u8; NONCE_BYTES],
    tag: [u8; TAG_BYTES],
}

impl Seal {
    fn split(message: &[u8]) -> Result<(&[u8], Self), Error> {
        let mut reader = Reader::open(message, Kind::Sealed)?;
        let body = reader.bytes(message.len().saturating_sub(OVERHEAD))?;
        Ok((body, Self { nonce: *reader.array()?, tag: *reader.last()? }))
    }
}

/// See [`Channel::call`].
pub struct Call<'a, 'b> {
    channel: &'a mut Channel,
    state: CallState<'a, 'b>,
}

enum CallState<'a, 'b> {
    Send(&'a [u8], &'b mut [u8]),
    ExpectReply(&'b mut [u8]),
    Finish(&'b [u8]),
    Over,
}

impl<'b> Party for Call<'_, 'b> {
    type Output = &'b [u8];

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<&'b [u8]>, Error> {
        let step;
        (self.state, step) = match core::mem::replace(&mut self.state, CallState::Over) {
            CallState::Send(request, buffer) => {
                self.channel.seal(request, outbox, cx)?;
                (CallState::ExpectReply(buffer), Step::Send)
            }
            waiting @ CallState::ExpectReply(_) => (waiting, Step::Receive),
            CallState::Finish(reply) => (CallState::Over, Step::Done(reply)),
            CallState::Over => return Err(Error::OutOfTurn),
        };
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        let CallState::ExpectReply(buffer) = core::mem::replace(&mut self.state, CallState::Over)
        else {
            return Err(Error::OutOfTurn);
        };
        self.state = CallState::Finish(self.channel.open(message, buffer)?);
        Ok(())
    }
}

/// See [`Channel::tunnel`].
pub struct Tunnel<'a, P> {
    channel: &'a mut Channel,
    party: &'a mut P,
    over: bool,
}

impl<P> Tunnel<'_, P> {
    /// Counts the exchange as over until the step that this begins has succeeded.
    fn begin_step(&mut self) -> Result<(), Error> {
        if core::mem::replace(&mut self.over, true) { Err(Error::OutOfTurn) } else { Ok(()) }
    }
}

impl<P: Party> Party for Tunnel<'_, P> {
    type Output = P::Output;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<P::Output>, Error> {
        self.begin_step()?;
        let step = self.party.next(outbox, cx)?;
        match step {
            Step::Send => self.channel.seal_message(outbox, cx)?,
            Step::Receive => {}
            Step::Done(_) => return Ok(step),
        }
        self.over = false;
        Ok(step)
    }

    #[inline(never)]
    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.begin_step()?;
        let mut buffer = Secret::<MAX_MESSAGE>::zero();
        self.party.receive(self.channel.open_message(message, buffer.expose_mut())?, cx)?;
        self.over = false;
        Ok(())
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        self.begin_step()?;
        self.party.work(cx).inspect(|_| self.over = false)
    }

    /// Anyone can forge a refusal that is not sealed, so such a one leaves the outcome unknown.
    fn outcome_is_unknown(&self) -> bool {
        self.party.outcome_is_unknown()
    }
}

#[test]
fn only_the_next_message_of_the_other_end_opens() {
    let (cx, outbox, buffer) = (&mut Context::seeded(1), &mut Outbox::new(), &mut [0; MAX_MESSAGE]);
    let key = Key::new(&cx.secret::<32>());
    let (mut client, mut server) = (Channel::client(&key), Channel::server(&key));
    assert_eq!(client.seal(&[0; MAX_DATA + 1], outbox, cx), Err(Error::TooLong("data")));
    let [empty, full] = [&[][..], &[7; MAX_DATA]].map(|data| {
        client.seal(data, outbox, cx).unwrap();
        outbox.message().to_vec()
    });
    assert!(full.len() == MAX_MESSAGE && !full.windows(4).any(|bytes| bytes == [7; 4]));

    assert_eq!(client.open(&empty, buffer), Err(Error::DecryptionFailed), "reflected");
    assert_eq!(server.open(&full, buffer), Err(Error::DecryptionFailed), "reordered");
    for i in 0..empty.len() {
        let mut changed = empty.clone();
        changed[i] ^= 0x80;
        assert!(
            server.open(&changed, buffer).is_err() && server.open(&empty[..i], buffer).is_err()
        );
    }
    assert_eq!(server.open(&empty, buffer), Ok(&[][..]));
    assert_eq!(server.open(&empty, buffer), Err(Error::DecryptionFailed), "replayed");
    assert_eq!(server.open(&full, &mut [0; MAX_DATA]), Err(Error::TooLong("sealed message")));
    assert_eq!(server.open(&full, buffer), Ok(&[7; MAX_DATA][..]));

    server.seal(b"reply", outbox, cx).unwrap();
    assert_eq!(server.open_in_place(outbox), Err(Error::DecryptionFailed), "reflected");
    assert_eq!((client.open_in_place(outbox), outbox.message()), (Ok(()), &b"\x0dreply"[..]));
}
