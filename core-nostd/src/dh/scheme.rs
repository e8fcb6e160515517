//! The four schemes whose keys fit a [`PublicKey`](super::PublicKey).

use core::fmt;
use core::str::FromStr;

use super::table::Table;
use crate::Error;
use crate::csidh::Csidh512;

/// A kind of Diffie-Hellman.
#[derive(Clone, Copy)]
pub struct Scheme(pub(super) &'static Table);

impl Scheme {
    /// X25519 as in RFC 7748, with keys of 32 bytes. It is not post-quantum.
    pub const X25519: Self = Self(&Table::X25519);

    /// The Costello-Hisil-Smith curve, with keys of 32 bytes. It is quicker, and not post-quantum.
    pub const CHS: Self = Self(&Table::CHS);

    /// CSIDH-512, with keys of 64 bytes.
    pub const CSIDH: Self = Self(&Table::csidh::<Csidh512>(3, "csidh"));

    /// CSIDH-512 and X25519, with keys of 96 bytes. It holds for as long as either does.
    pub const HYBRID: Self = Self(&Table::hybrid::<Csidh512>(4, "hybrid"));

    pub(crate) const ALL: [Self; 4] = [Self::X25519, Self::CHS, Self::CSIDH, Self::HYBRID];

    /// The length of its public keys.
    pub fn public_key_bytes(self) -> usize {
        self.0.public_key_bytes
    }

    pub(super) fn table(self) -> &'static Table {
        self.0
    }
}

impl PartialEq for Scheme {
    fn eq(&self, other: &Self) -> bool {
        self.0.code == other.0.code
    }
}

impl Eq for Scheme {}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl fmt::Debug for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

/// Parses `x25519`, `chs`, `csidh` or `hybrid`.
impl FromStr for Scheme {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|scheme| scheme.0.name == name)
            .ok_or(Error::Unsupported("scheme"))
    }
}
