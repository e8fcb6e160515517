//! What a client does once it has logged in.

use crate::Error;
use crate::opaque::Credentials;

/// The next thing to do in a session.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum FollowUp<'a> {
    /// End the conversation.
    End,
    /// Send up to [`MAX_DATA`](crate::channel::MAX_DATA) bytes, and wait for the reply.
    Send(&'a [u8]),
    /// Give the account these credentials, which must have its name. That ends the conversation.
    ChangePassword(&'a Credentials),
}

/// The application's part in a [`Client`](super::Client)'s session.
pub trait Script {
    /// Says what to do next. It is asked after the login, and after each reply.
    fn follow_up(&mut self) -> FollowUp<'_>;

    /// Whether the first follow-up will be something other than [`FollowUp::End`]. In the `hybrid`
    /// and `compact` suites it then travels with the login's last message, which saves a round trip.
    fn has_follow_up(&self) -> bool {
        false
    }

    /// Takes the server's reply to the data that was sent last. An error ends the conversation.
    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error>;
}

impl<S: Script + ?Sized> Script for &mut S {
    fn follow_up(&mut self) -> FollowUp<'_> {
        (**self).follow_up()
    }

    fn has_follow_up(&self) -> bool {
        (**self).has_follow_up()
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        (**self).accept_reply(reply)
    }
}

/// A script with one follow-up.
pub struct Once<'a> {
    follow_up: FollowUp<'a>,
    buffer: &'a mut [u8],
    reply_length: usize,
}

impl<'a> Once<'a> {
    /// A reply goes to `buffer`. One that is longer ends the conversation with an error.
    pub fn new(follow_up: FollowUp<'a>, buffer: &'a mut [u8]) -> Self {
        Self { follow_up, buffer, reply_length: 0 }
    }

    /// The server's reply, which is empty until one has come.
    pub fn reply(&self) -> &[u8] {
        &self.buffer[..self.reply_length]
    }
}

impl Script for Once<'_> {
    fn follow_up(&mut self) -> FollowUp<'_> {
        core::mem::replace(&mut self.follow_up, FollowUp::End)
    }

    fn has_follow_up(&self) -> bool {
        !matches!(self.follow_up, FollowUp::End)
    }

    fn accept_reply(&mut self, reply: &[u8]) -> Result<(), Error> {
        let kept = self.buffer.get_mut(..reply.len()).ok_or(Error::TooLong("sealed message"))?;
        kept.copy_from_slice(reply);
        self.reply_length = reply.len();
        Ok(())
    }
}
