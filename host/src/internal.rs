//! All that the command line may reach beyond the public interface. It may change in any release.

use crate::NormalisedCredentials;

/// The normalised password, for a command to a device.
pub fn password(credentials: &NormalisedCredentials) -> &[u8] {
    credentials.password.as_bytes()
}
