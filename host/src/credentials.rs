//! Names and passwords as people type them.

use unicode_normalization::UnicodeNormalization;
use velu_core::opaque::{Credentials, Realm, Suite};
use zeroize::Zeroizing;

use crate::Result;

/// A name and password in Unicode's normal form C, so that every keyboard gives the same account.
pub struct NormalisedCredentials {
    name: String,
    pub(crate) password: Zeroizing<String>,
}

impl NormalisedCredentials {
    /// Normalises both, and checks their limits. The time depends on the password's characters.
    pub fn new(name: &str, password: &str) -> Result<Self> {
        // Normal form C is at most three times as long, so no copy is left behind by growing.
        let mut normal = Zeroizing::new(String::with_capacity(3 * password.len()));
        normal.extend(password.nfc());
        let credentials = Self { name: Self::normal_name(name)?, password: normal };
        credentials.credentials()?;
        Ok(credentials)
    }

    /// The normalised name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the clients take, for the `default` suite.
    pub fn credentials(&self) -> Result<Credentials> {
        self.credentials_for(Suite::Default)
    }

    /// What the clients take, for any suite.
    pub fn credentials_for(&self, suite: Suite) -> Result<Credentials> {
        self.credentials_in(suite, Realm::default())
    }

    /// The same for the service that `realm` names, in a suite that has one.
    pub fn credentials_in(&self, suite: Suite, realm: Realm) -> Result<Credentials> {
        Ok(Credentials::in_realm(suite, realm, &self.name, self.password.as_bytes())?)
    }

    /// A name alone, normalised and checked.
    pub fn normal_name(name: &str) -> Result<String> {
        Ok(velu_core::internal::opaque::normal_name(name)?)
    }
}
