//! The name of a service.

use super::limits::check_name;
use crate::Error;
use crate::hash::Xof;

/// Names the service that an account belongs to, in the `hybrid` and `compact` suites. Both sides
/// are configured with it, so a login cannot be rerouted to another service where the same password
/// works. The default is the empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Realm(pub(crate) [u8; 32]);

impl Realm {
    /// A name has at most 255 bytes and no control characters, and is used byte for byte.
    pub fn new(name: &str) -> Result<Self, Error> {
        if name.is_empty() {
            return Ok(Self::default());
        }
        check_name(name.as_bytes()).or(Err(Error::Realm))?;
        Ok(Self(*Xof::new("velu realm").and(name.as_bytes()).finish().expose()))
    }
}

#[cfg(feature = "server")]
impl core::str::FromStr for Realm {
    type Err = Error;

    /// A name as people type it, which is first brought to Unicode's normal form C.
    fn from_str(name: &str) -> Result<Self, Error> {
        Self::new(&unicode_normalization::UnicodeNormalization::nfc(name).collect::<String>())
    }
}
