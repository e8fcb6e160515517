//! A device's way to a server.

use velu_net::Transport;

use crate::{Error, Result};

/// A transport of `velu-net` with this crate's error, which can also tell of the device's faults.
pub struct Relay<'a, T>(pub &'a mut T);

impl<T: Transport<Error = velu_net::Error>> Transport for Relay<'_, T> {
    type Error = Error;

    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(self.0.send(message)?)
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        Ok(self.0.receive()?)
    }
}
