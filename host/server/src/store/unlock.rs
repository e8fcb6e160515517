//! An operator's hold on the count of guesses.

use std::net::IpAddr;

use velu_net::internal::Client;

use super::guesses::Budget;
use super::open::Store;
use crate::{DatabaseError, Result};

impl Store {
    /// Why the shared count of guesses could not be opened, if so. This process then keeps its own.
    pub fn guesses_fault(&self) -> Option<&DatabaseError> {
        self.guesses.fault()
    }

    /// Forgets the guesses at an account.
    pub fn unlock(&self, user: &str) -> Result<()> {
        self.guesses.forget(Budget::account(&*self.setup()?, user, 1))
    }

    /// Forgets the guesses from an address.
    pub fn unlock_address(&self, address: IpAddr) -> Result<()> {
        self.guesses.forget(Budget::client(&*self.setup()?, Client::of(address), 1))
    }
}
