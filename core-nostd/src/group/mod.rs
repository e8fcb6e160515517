//! Key agreement for a group: GDH.2 (Steiner, Tsudik and Waidner) over CSIDH-512.
//!
//! The parties stand in a line. An upflow passes from the first to the last, and each adds its
//! curves to a log. The last then broadcasts the whole log, which passes back down. That is
//! 2n − 2 messages, each sent as a header and then one frame for every curve, so a party needs the
//! same memory for any n.
//!
//! **Nobody is authenticated.** The key is safe only once all the parties have compared their
//! [fingerprints](SharedSecret::fingerprint). They match only if everyone has the same log, and
//! has found in it just what they sent.
//!
//! The `velu` crate's `group` module runs a [`Member`] over TCP. The module `large` has a member for
//! the larger primes.

mod log;
mod position;
mod rounds;
#[cfg(test)]
mod tests;

/// Another name for [`Position`].
pub use position::Position as Seat;
pub use position::{MAX_PARTIES, Position};
pub(crate) use rounds::Rounds;

use crate::csidh::Csidh512;
use crate::dh::SharedSecret;
use crate::{Context, Error, Outbox, Party, Step};

/// One party to a group key agreement.
///
/// Every message is for a neighbour. The party reads the whole upflow from the one before it and
/// the broadcast from the one after it. What it writes goes to the one after it until a
/// [`GroupBroadcast`](crate::wire::Kind::GroupBroadcast), and from then on to the one before.
pub struct Member(Rounds<Csidh512>);

impl Member {
    /// A party with a fresh secret.
    pub fn new(position: Position, cx: &mut Context) -> Self {
        Self(Rounds::new(position, cx))
    }
}

impl Party for Member {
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
