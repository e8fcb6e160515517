//! The invitation that keys an enrolment.

use core::fmt;
use core::str::FromStr;

use base64ct::{Base64UrlUnpadded, Encoding};

use crate::hash::kmac;
use crate::opaque::{Realm, Suite};
use crate::{Context, Error, Secret};

/// The start of the text, with the format's version.
const PREFIX: &str = "velu1-";

/// A one-time code that lets one name [enrol](crate::opaque::Enrolment) in one suite.
///
/// It never crosses the link, so it cannot be made into an [`Invitation`](crate::opaque::Invitation).
/// Its text is `velu1-`, the suite, `-` and 24 random bytes in base64url.
#[derive(Clone)]
pub struct EnrolmentCode {
    suite: Suite,
    pub(crate) secret: Secret<24>,
}

impl EnrolmentCode {
    /// A new code. Fails unless the suite is `hybrid` or `compact`.
    pub fn random(suite: Suite, cx: &mut Context) -> Result<Self, Error> {
        Self::new(suite, cx.secret())
    }

    pub(crate) fn new(suite: Suite, secret: Secret<24>) -> Result<Self, Error> {
        let unsupported = Error::Unsupported("enrolment in a suite other than hybrid or compact");
        suite.has_realm().then_some(Self { suite, secret }).ok_or(unsupported)
    }

    /// The suite that its account will have.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// The text, which is as secret as a password until the code is spent.
    #[cfg(feature = "server")]
    pub fn expose(&self) -> zeroize::Zeroizing<String> {
        let mut digits = Secret::<32>::zero();
        let digits = Base64UrlUnpadded::encode(self.secret.expose(), digits.expose_mut());
        [PREFIX, self.suite.name(), "-", digits.expect("24 bytes make 32 digits")].concat().into()
    }

    /// What a server keeps of it, sealed. An invitation is made without knowing the realm.
    pub(in crate::opaque) fn key_for(&self, user: &[u8]) -> Secret<32> {
        kmac(self.secret.expose(), "velu enrolment key 1", &[&[self.suite as u8], user])
    }
}

/// The handshake's pre-shared key, from the key of a code and a name.
pub(in crate::opaque) fn pre_shared_key(key: &Secret<32>, realm: &Realm) -> Secret<32> {
    kmac(key.expose(), "velu enrolment psk 1", &[&realm.0])
}

impl FromStr for EnrolmentCode {
    type Err = Error;

    /// The text that `velu user invite --suite` prints.
    fn from_str(text: &str) -> Result<Self, Error> {
        let fields = text.strip_prefix(PREFIX).and_then(|rest| rest.split_once('-'));
        let (suite, digits) = fields.ok_or(Error::EnrolmentCode)?;
        let mut secret = Secret::zero();
        let decoded = Base64UrlUnpadded::decode(digits, secret.expose_mut()).map(<[u8]>::len);
        let suite = suite.parse().ok().filter(|_| decoded == Ok(secret.expose().len()));
        suite.and_then(|suite| Self::new(suite, secret).ok()).ok_or(Error::EnrolmentCode)
    }
}

impl fmt::Debug for EnrolmentCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnrolmentCode").field("suite", &self.suite).finish_non_exhaustive()
    }
}
