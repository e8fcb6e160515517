//! CPaceOQUAKE (section 7 of the draft): CPace's key goes into OQUAKE's password, so the password
//! stays hidden while either holds. Its secret context is empty.

use super::configuration::Configuration;
use super::cpace;
use super::kdf::{Agreed, Extract, expand};
use super::oquake::{self, Randomness};
use crate::{Error, Secret};

fn combine(dst: &[u8; 32], cpace_key: &Secret<64>, oquake: &Agreed) -> Agreed {
    let prk = Extract::new(oquake.key.expose(), dst, "CPaceOQUAKE");
    let prk = prk.and(&[&oquake.th, cpace_key.expose()]).finish();
    Agreed { key: expand(&prk, dst, "key"), th: oquake.th }
}

/// The client, once it has made its share.
pub struct Initiator {
    prs: Secret<32>,
    scalar: Secret<32>,
    /// Ya, the first message.
    pub share: [u8; 32],
}

impl Initiator {
    /// `Init`. The public context is shorter than 128 bytes.
    pub fn new(prs: Secret<32>, public_context: &[u8], scalar: Secret<32>) -> Self {
        Self { share: cpace::share(prs.expose(), public_context, &scalar), prs, scalar }
    }

    /// `InitiatorFinish`, which writes OQUAKE's response. It fails only if `yb` has small order.
    pub fn finish<C: Configuration>(
        &self,
        public_context: &[u8],
        (yb, init): (&[u8; 32], &[u8]),
        m: &Secret<32>,
        response: &mut [u8],
    ) -> Result<Agreed, Error> {
        let cpace = cpace::finish(&C::DST, public_context, &self.scalar, yb, [&self.share, yb])?;
        let oquake = oquake::respond::<C>(self.prs.expose(), &cpace, init, m, response)?;
        Ok(combine(&C::DST, &cpace.key, &oquake))
    }
}

/// The server, once it has answered the client's share.
pub struct Responder {
    cpace_key: Secret<64>,
    oquake: oquake::Initiator,
}

impl Responder {
    /// `Respond`, which writes Yb and OQUAKE's first message. It fails only if `ya` has small order.
    pub fn new<C: Configuration>(
        prs: &[u8; 32],
        public_context: &[u8],
        ya: &[u8; 32],
        (scalar, randomness): (&Secret<32>, &Randomness),
        (yb, init): (&mut [u8; 32], &mut [u8]),
    ) -> Result<Self, Error> {
        *yb = cpace::share(prs, public_context, scalar);
        let cpace = cpace::finish(&C::DST, public_context, scalar, ya, [ya, yb])?;
        let oquake = oquake::Initiator::new::<C>(prs, &cpace, randomness, init);
        Ok(Self { cpace_key: cpace.key, oquake })
    }

    /// `ResponderFinish`, which tests one guess. A wrong one is [`Error::Denied`].
    pub fn finish<C: Configuration>(self, response: &[u8]) -> Result<Agreed, Error> {
        Ok(combine(&C::DST, &self.cpace_key, &self.oquake.finish::<C>(response)?))
    }
}
