//! A [`Party`] written as straight-line code.
//!
//! The protocols here are loops within loops, which a hand-written state machine would hide. Each is
//! an `async` function of a [`Link`] instead. There is no runtime and no I/O: it stops only where it
//! sends or receives, and [`Routine`] turns those stops into steps.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{self, Poll, Waker};

use velu_core::internal::wrong_length;
use velu_core::wire::Reader;
use velu_core::{Context, Error, MAX_MESSAGE, Outbox, Party, Step};

/// The most bytes in a message after its kind.
pub const MAX_BODY: usize = MAX_MESSAGE - 1;

#[derive(Default)]
enum Mail {
    #[default]
    None,
    Outgoing(u8, Vec<u8>),
    Wanted,
    Incoming(Vec<u8>),
}

/// The one place where a protocol and its driver leave things for each other.
#[derive(Clone, Default)]
struct Mailbox(Arc<Mutex<Mail>>);

impl Mailbox {
    fn replace(&self, mail: Mail) -> Mail {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), mail)
    }

    fn set(&self, mail: Mail) {
        self.replace(mail);
    }

    fn take(&self) -> Mail {
        self.replace(Mail::None)
    }
}

/// One side of one exchange, as a [`Party`]. It draws its randomness when it is made.
pub struct Routine<'a, T>(Driver<dyn Future<Output = Result<T, Error>> + 'a>);

impl<'a, T> Routine<'a, T> {
    pub(crate) fn new(
        cx: &mut Context,
        protocol: impl AsyncFnOnce(&mut Link) -> Result<T, Error> + 'a,
    ) -> Self {
        let Driver { mail, rest } = Driver::new(cx, async |mut link| protocol(&mut link).await);
        Self(Driver { mail, rest: rest.map(|rest| rest as _) })
    }
}

impl<T> Party for Routine<'_, T> {
    type Output = T;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<T>, Error> {
        self.0.next(outbox, cx)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0.receive(message, cx)
    }
}

/// A [`Routine`] that keeps the type of its future, and so can move between threads if that can.
pub struct Driver<F: ?Sized> {
    mail: Mailbox,
    /// What the protocol has still to do.
    rest: Option<Pin<Box<F>>>,
}

impl<F> Driver<F> {
    /// Draws the protocol's randomness, and does none of its work yet.
    pub fn new(cx: &mut Context, protocol: impl FnOnce(Link) -> F) -> Self {
        let mail = Mailbox::default();
        let rest = Box::pin(protocol(Link { mail: mail.clone(), cx: cx.fork() }));
        Self { mail, rest: Some(rest) }
    }
}

impl<T, F: Future<Output = Result<T, Error>> + ?Sized> Party for Driver<F> {
    type Output = T;

    fn next(&mut self, outbox: &mut Outbox, _: &mut Context) -> Result<Step<T>, Error> {
        let mut rest = self.rest.take().ok_or(Error::OutOfTurn)?;
        if let Poll::Ready(result) =
            rest.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
        {
            return result.map(Step::Done);
        }
        let step = if let Mail::Outgoing(kind, body) = self.mail.take() {
            outbox.write(kind, &[&body])?;
            Step::Send
        } else {
            self.mail.set(Mail::Wanted);
            Step::Receive
        };
        self.rest = Some(rest);
        Ok(step)
    }

    fn receive(&mut self, message: &[u8], _: &mut Context) -> Result<(), Error> {
        if let Mail::Wanted = self.mail.replace(Mail::Incoming(message.to_vec())) {
            return Ok(());
        }
        self.rest = None;
        Err(Error::OutOfTurn)
    }
}

/// What a routine has of its surroundings.
pub struct Link {
    mail: Mailbox,
    /// Its randomness.
    pub cx: Context<'static>,
}

impl Link {
    /// Sends one message, whose fields take at most [`MAX_BODY`] bytes.
    pub async fn send(&mut self, kind: impl Into<u8> + Copy, fields: &[&[u8]]) {
        let mut mail = Some(Mail::Outgoing(kind.into(), fields.concat()));
        poll_fn(|_| match mail.take() {
            Some(mail) => {
                self.mail.set(mail);
                Poll::Pending
            }
            None => Poll::Ready(()),
        })
        .await;
    }

    /// The next message, with its kind.
    pub async fn receive(&mut self) -> Vec<u8> {
        poll_fn(|_| match self.mail.take() {
            Mail::Incoming(message) => Poll::Ready(message),
            _ => Poll::Pending,
        })
        .await
    }

    /// The next message, which must be of this kind and have exactly `N` bytes after it.
    pub async fn expect<const N: usize>(
        &mut self,
        kind: impl Into<u8> + Copy,
    ) -> Result<[u8; N], Error> {
        Reader::open(&self.receive().await, kind)?.last().copied()
    }

    /// Sends what a party or an OT has written.
    pub(crate) async fn forward(&mut self, outbox: &Outbox) -> Result<(), Error> {
        let (&kind, body) = outbox.message().split_first().ok_or(Error::OutOfTurn)?;
        self.send(kind, &[body]).await;
        Ok(())
    }

    /// Runs another party as a part of this one.
    pub async fn run<P: Party>(&mut self, mut party: P) -> Result<P::Output, Error> {
        let mut outbox = Outbox::new();
        loop {
            match party.next(&mut outbox, &mut self.cx)? {
                Step::Send => self.forward(&outbox).await?,
                Step::Receive => party.receive(&self.receive().await, &mut self.cx)?,
                Step::Done(output) => return Ok(output),
            }
        }
    }

    /// Sends bytes of any length, in as few messages as hold them.
    pub async fn send_long(&mut self, kind: impl Into<u8> + Copy, bytes: &[u8]) {
        for body in bytes.chunks(MAX_BODY) {
            self.send(kind, &[body]).await;
        }
    }

    /// Receives what [`send_long`](Self::send_long) sent. Memory grows only as bytes arrive.
    pub async fn receive_long(
        &mut self,
        kind: impl Into<u8> + Copy,
        length: usize,
    ) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let message = self.receive().await;
            bytes.extend_from_slice(piece(&message, kind, length - bytes.len())?);
        }
        Ok(bytes)
    }
}

/// The next piece of a long run of bytes, of which `due` are still to come. Every piece but the
/// last is full, so a peer cannot draw an exchange out.
pub(crate) fn piece(
    message: &[u8],
    kind: impl Into<u8> + Copy,
    due: usize,
) -> Result<&[u8], Error> {
    let body = Reader::open(message, kind)?.rest();
    (body.len() == due.min(MAX_BODY)).then_some(body).ok_or_else(|| wrong_length(kind))
}
