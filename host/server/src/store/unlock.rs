//! An operator's hold on the count of guesses.

use std::net::IpAddr;

use velu_net::internal::Client;

use super::budget::{Budget, Counted};
use super::open::Store;
use crate::{DatabaseError, Result};

impl Store {
    /// Why the shared count of guesses could not be opened, if so. This process then keeps its own,
    /// until it can.
    pub fn guesses_fault(&self) -> Option<&DatabaseError> {
        self.guesses.opening_fault.as_ref()
    }

    /// Forgets the guesses, the OPRF answers and the run of failures at an account, on every server.
    pub fn unlock(&self, user: &str) -> Result<()> {
        let setup = self.setup()?;
        self.guesses.forget(&Counted::ALL.map(|counted| Budget::account(&setup, counted, user, 1)))
    }

    /// Forgets the guesses and the answers from an address.
    pub fn unlock_address(&self, address: IpAddr) -> Result<()> {
        let (setup, client) = (self.setup()?, Client::of(address));
        self.guesses.forget(&Counted::ALL.map(|counted| Budget::client(&setup, counted, client, 1)))
    }
}
