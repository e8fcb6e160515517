//! A group's key agreement at a larger size.

use super::Size;
use crate::dh::SharedSecret;
use crate::group::{Position, Rounds};
use crate::{Context, Error, Outbox, Party, Step};

/// As [`group::Member`](crate::group::Member). Every party must use the same size.
pub struct Member<S: Size>(Rounds<S>);

impl<S: Size> Member<S> {
    /// A party with a fresh secret.
    pub fn new(position: Position, cx: &mut Context) -> Self {
        Self(Rounds::new(position, cx))
    }
}

impl<S: Size> Party for Member<S> {
    type Output = SharedSecret;

    fn next(&mut self, outbox: &mut Outbox, cx: &mut Context) -> Result<Step<SharedSecret>, Error> {
        self.0.next(outbox, cx)
    }

    fn receive(&mut self, message: &[u8], cx: &mut Context) -> Result<(), Error> {
        self.0.receive(message, cx)
    }

    fn work(&mut self, cx: &mut Context) -> Result<bool, Error> {
        Ok(self.0.work(cx))
    }
}
