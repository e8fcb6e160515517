//! The same keys for every scheme of this build, CSIDH-1024 and CSIDH-2048 among them.
//!
//! Those two need the features of their names. Their keys do not fit
//! [`dh::PublicKey`](super::PublicKey), and these types are as long as the build's longest.
//!
//! ```
//! use velu_core::dh::any::{EphemeralSecret, PublicKey, Scheme};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//! # #[cfg(feature = "csidh-1024")] {
//!
//! let [alice, bob] = [(); 2].map(|()| EphemeralSecret::random(Scheme::HYBRID_1024, cx));
//! let to_bob = PublicKey::new(Scheme::HYBRID_1024, alice.public_key().as_bytes())?;
//! let at_alice = alice.agree(bob.public_key(), cx)?;
//! assert_eq!(at_alice.fingerprint(), bob.agree(&to_bob, cx)?.fingerprint());
//!
//! let smaller = PublicKey::new(Scheme::HYBRID_1024, &[9; 96]);
//! assert_eq!(smaller, Err(velu_core::KeyFault::OtherPrime.into()));
//! # }
//! # Ok::<(), velu_core::Error>(())
//! ```

use core::fmt;
use core::str::FromStr;

use super::SharedSecret;
use super::table::{Inputs, Table};
#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
use crate::csidh::large;
use crate::{Context, Error, KeyFault, Secret};

/// A kind of Diffie-Hellman. Each [`dh::Scheme`](super::Scheme) converts to one, with the same keys
/// and secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scheme(super::Scheme);

impl Scheme {
    /// CSIDH-1024, with keys of 128 bytes.
    #[cfg(feature = "csidh-1024")]
    pub const CSIDH_1024: Self =
        Self(super::Scheme(&Table::csidh::<large::Csidh1024>(5, "csidh-1024")));
    /// CSIDH-1024 and X25519, with keys of 160 bytes. It holds for as long as either does.
    #[cfg(feature = "csidh-1024")]
    pub const HYBRID_1024: Self =
        Self(super::Scheme(&Table::hybrid::<large::Csidh1024>(6, "hybrid-1024")));
    /// CSIDH-2048, with keys of 256 bytes.
    #[cfg(feature = "csidh-2048")]
    pub const CSIDH_2048: Self =
        Self(super::Scheme(&Table::csidh::<large::Csidh2048>(7, "csidh-2048")));
    /// CSIDH-2048 and X25519, with keys of 288 bytes. It holds for as long as either does.
    #[cfg(feature = "csidh-2048")]
    pub const HYBRID_2048: Self =
        Self(super::Scheme(&Table::hybrid::<large::Csidh2048>(8, "hybrid-2048")));

    pub(crate) const ALL: &[Self] = &[
        Self(super::Scheme::X25519),
        Self(super::Scheme::CHS),
        Self(super::Scheme::CSIDH),
        Self(super::Scheme::HYBRID),
        #[cfg(feature = "csidh-1024")]
        Self::CSIDH_1024,
        #[cfg(feature = "csidh-1024")]
        Self::HYBRID_1024,
        #[cfg(feature = "csidh-2048")]
        Self::CSIDH_2048,
        #[cfg(feature = "csidh-2048")]
        Self::HYBRID_2048,
    ];

    /// The length of its public keys.
    pub fn public_key_bytes(self) -> usize {
        self.0.public_key_bytes()
    }

    /// What is wrong with a key of another length.
    fn length_fault(self, length: usize) -> KeyFault {
        let lengths = match self.table().code {
            3 | 5 | 7 => [64, 128, 256],
            4 | 6 | 8 => [96, 160, 288],
            _ => return KeyFault::Length,
        };
        if lengths.contains(&length) { KeyFault::OtherPrime } else { KeyFault::Length }
    }

    pub(crate) fn table(self) -> &'static Table {
        self.0.0
    }

    pub(crate) fn find(wanted: impl Fn(&Table) -> bool) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|scheme| wanted(scheme.table()));
        found.copied().ok_or(Error::Unsupported("scheme"))
    }
}

impl From<super::Scheme> for Scheme {
    fn from(scheme: super::Scheme) -> Self {
        Self(scheme)
    }
}

impl PartialEq<super::Scheme> for Scheme {
    fn eq(&self, other: &super::Scheme) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

/// Parses a [`dh::Scheme`](super::Scheme)'s name, `csidh-1024`, `hybrid-1024`, `csidh-2048` or `hybrid-2048`.
impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::find(|table| table.name == name)
    }
}

const LONGEST: usize = match (cfg!(feature = "csidh-2048"), cfg!(feature = "csidh-1024")) {
    (true, _) => 288,
    (_, true) => 160,
    _ => super::PublicKey::MAX_BYTES,
};

keys!(LONGEST, Scheme::length_fault);
