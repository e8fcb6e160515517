//! An operator's hold on the count of guesses.

use std::net::IpAddr;

use velu_net::internal::Client;

use super::guesses::{Budget, Counted};
use super::open::Store;
use crate::{DatabaseError, Result};

impl Store {
    /// Why the shared count of guesses could not be opened, if so. This process then keeps its own.
    pub fn guesses_fault(&self) -> Option<&DatabaseError> {
        self.guesses.fault()
    }

    /// Forgets the guesses and the OPRF answers at an account.
    pub fn unlock(&self, user: &str) -> Result<()> {
        let setup = self.setup()?;
        Counted::ALL
            .iter()
            .try_for_each(|&counted| self.guesses.forget(Budget::account(&setup, counted, user, 1)))
    }

    /// Forgets those from an address.
    pub fn unlock_address(&self, address: IpAddr) -> Result<()> {
        let (setup, client) = (self.setup()?, Client::of(address));
        Counted::ALL.iter().try_for_each(|&counted| {
            self.guesses.forget(Budget::client(&setup, counted, client, 1))
        })
    }
}
