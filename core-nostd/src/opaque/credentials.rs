//! A user's name and password.

use core::fmt;

use super::limits::{MAX_NAME, check_name, check_password};
#[cfg(feature = "rfc9807")]
use super::rfc9807::{Config, Group, Profile};
use super::suite::{Protocol, UNSUPPORTED};
use super::{Realm, Stretch, Suite};
use crate::Error;
use crate::hash::Xof;
use crate::oprf::HAS_EVALUATOR;
use crate::prf::Input;
#[cfg(feature = "rfc9807")]
use crate::ristretto_oprf::Prehashed;

/// A name, a hash of the password, and the account's suite. The password itself is not kept.
///
/// Both are used byte for byte. The `velu` crate and command bring typed text to Unicode's normal
/// form C first, so firmware that takes text beyond ASCII must supply that form too.
#[derive(Clone)]
pub struct Credentials {
    name: [u8; MAX_NAME],
    name_length: u8,
    pub(super) suite: Suite,
    pub(super) stretch: Stretch,
    #[cfg(feature = "compact")]
    pub(super) realm: Realm,
    #[cfg(feature = "rfc9807")]
    profile: &'static Profile,
    pub(super) password: Hashed,
}

/// A password, as its suite's OPRF takes it.
#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "there is no allocator")]
pub(super) enum Hashed {
    Prf(Input),
    #[cfg(feature = "rfc9807")]
    Rfc9807(Group, Prehashed),
    #[cfg(feature = "compact")]
    Pake(crate::Secret<64>),
}

impl Credentials {
    /// For the `default` suite. Fails if the name or the password is outside its limits.
    pub fn new(name: &str, password: &[u8]) -> Result<Self, Error> {
        Self::for_suite(Suite::Default, name, password)
    }

    /// For any suite that this build has, in the empty realm.
    pub fn for_suite(suite: Suite, name: &str, password: &[u8]) -> Result<Self, Error> {
        Self::in_realm(suite, Realm::default(), name, password)
    }

    /// For the service that `realm` names. Unless that is empty, the suite must
    /// [have a realm](Suite::has_realm).
    pub fn in_realm(
        suite: Suite,
        realm: Realm,
        name: &str,
        password: &[u8],
    ) -> Result<Self, Error> {
        let (name, password) = (check_name(name.as_bytes())?.as_bytes(), check_password(password)?);
        if realm != Realm::default() && !suite.has_realm() {
            return Err(Error::NoRealm);
        }
        let name_length = name.len() as u8;
        // With the name, so that one forged response cannot test a password for many users.
        let prf_input = || {
            let length = suite.prf_length().filter(|_| HAS_EVALUATOR).ok_or(UNSUPPORTED)?;
            let xof = Xof::new("velu opaque password").and(&[name_length]).and(name);
            Ok::<_, Error>(Hashed::Prf(Input::from_bytes(length, xof.and(password).finish())))
        };
        let password = match suite.protocol()? {
            Protocol::Kems => prf_input()?,
            #[cfg(feature = "isogeny")]
            Protocol::Signed => prf_input()?,
            #[cfg(feature = "rfc9807")]
            Protocol::ThreeDh(group) => Hashed::Rfc9807(group, Prehashed::new(password)),
            #[cfg(feature = "compact")]
            Protocol::Pake => {
                let xof = Xof::new("velu pake password").and(&[suite as u8]).and(&realm.0);
                Hashed::Pake(xof.and(&[name_length]).and(name).and(password).finish())
            }
        };
        let mut credentials = Self {
            name: [0; MAX_NAME],
            name_length,
            suite,
            stretch: Stretch::DEVICE,
            #[cfg(feature = "compact")]
            realm,
            #[cfg(feature = "rfc9807")]
            profile: &Profile::DEFAULT,
            password,
        };
        credentials.name[..name.len()].copy_from_slice(name);
        Ok(credentials)
    }

    /// Replaces [`Stretch::DEVICE`]. The `velu` crate has larger presets, for hosts.
    #[must_use]
    pub fn stretched(self, stretch: Stretch) -> Self {
        Self { stretch, ..self }
    }

    /// Replaces [`Profile::DEFAULT`], which only RFC 9807's suites use. It fails if a string is too long.
    #[cfg(feature = "rfc9807")]
    pub fn in_profile(self, profile: &'static Profile) -> Result<Self, Error> {
        profile.check()?;
        Ok(Self { profile, ..self })
    }

    #[cfg(feature = "rfc9807")]
    pub(super) fn config(&self, group: Group) -> Config<'_> {
        Config { stretch: self.stretch, ..self.profile.config(group, self.name()) }
    }

    pub(super) fn name(&self) -> &[u8] {
        &self.name[..self.name_length.into()]
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Credentials(..)")
    }
}
