//! All that the command line may reach beyond the public interface. It may change in any release.

use velu_core::group::Position;

use crate::group::Place;
use crate::link::Transport;
use crate::{NormalisedCredentials, Result};

/// The normalised password, for a command to a device.
pub fn password(credentials: &NormalisedCredentials) -> &[u8] {
    credentials.password.as_bytes()
}

/// Takes a place in a group for a member that runs elsewhere, such as on a device.
pub fn relay<T>(
    place: Place,
    member: impl FnOnce(Position, &mut dyn Transport) -> Result<T>,
) -> Result<T> {
    place.relay(member)
}
