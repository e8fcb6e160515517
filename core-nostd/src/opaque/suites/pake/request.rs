//! What these suites put in a registration or a login request, after the fields of every suite.

use crate::opaque::{Realm, Suite};
use crate::oprf::Evaluator;
use crate::wire::{Compose, Reader};
use crate::{Error, Outbox, Refusal};

/// How a `hybrid` client will evaluate the isogeny OPRF.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// From the start.
    Fresh(Evaluator),
    /// By NR-OT, on the OTs that this connection has prepared.
    Prepared,
}

const PREPARED: u8 = 0x11;

pub struct Request<'a> {
    /// The blinded element of RFC 9497's OPRF. It also names the OTs that follow it.
    pub blinded: &'a [u8; 32],
    /// `None` in the `compact` suite.
    pub method: Option<Method>,
}

impl<'a> Request<'a> {
    pub fn append(&self, outbox: &mut Outbox) {
        outbox.put(self.blinded);
        match self.method {
            Some(Method::Fresh(evaluator)) => outbox.put(&[evaluator.code()]),
            Some(Method::Prepared) => outbox.put(&[PREPARED]),
            None => outbox,
        };
    }

    pub fn read(suite: Suite, mut reader: Reader<'a>) -> Result<Self, Error> {
        let blinded = reader.array()?;
        let method = match suite.prf_length().map(|_| reader.u8()).transpose()? {
            Some(PREPARED) => Some(Method::Prepared),
            Some(code) => Some(Method::Fresh(Evaluator::from_code(code)?)),
            None => None,
        };
        reader.end().map(|()| Self { blinded, method })
    }
}

/// Checks the realm with which a registration's fields start. An account that was made for another
/// could be reached by rerouting.
pub fn check_realm(reader: &mut Reader, realm: &Realm) -> Result<(), Error> {
    (*reader.array()? == realm.0).then_some(()).ok_or(Error::Refused(Refusal::OtherRealm))
}
