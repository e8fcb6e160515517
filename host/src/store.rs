//! A server's seeds, in a file, and its accounts, in SQLite or PostgreSQL. This is
//! [`velu_server`]'s store, with this crate's [`Error`].

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use velu_core::opaque::{EnrolmentCode, Invitation, Suite};
pub use velu_server::TicketEntry;

use crate::opaque::{Record, Setup};
use crate::{Error, Result};

/// A data folder, and whatever is kept outside it.
#[derive(Clone)]
pub struct Location(velu_server::Location);

impl Location {
    /// Everything in one folder.
    pub fn new(folder: &Path) -> Self {
        Self(velu_server::Location::new(folder))
    }

    /// Keeps the accounts in PostgreSQL. Every server that shares it needs the same seed file.
    #[must_use]
    pub fn with_postgresql(self, url: &str) -> Self {
        Self(self.0.with_postgresql(url))
    }

    /// Takes the seeds from a file that exists.
    #[must_use]
    pub fn with_seed_file(self, path: &Path) -> Self {
        Self(self.0.with_seed_file(path))
    }

    /// Whether a store has been made here, as far as its files show.
    pub fn exists(&self) -> bool {
        self.0.exists()
    }
}

/// The accounts of one service, with the keys that they were made under. Any number of processes
/// may have the same store open. [`velu_server::Store`] describes each method in full.
pub struct Store {
    pub(crate) inner: Arc<velu_server::Store>,
    guesses_fault: Option<Error>,
}

/// A visitor's error, which can be made from [`velu_server`]'s.
struct VisitError<E>(E);

impl<E: From<Error>> From<velu_server::Error> for VisitError<E> {
    fn from(error: velu_server::Error) -> Self {
        Self(Error::from(error).into())
    }
}

impl Store {
    fn new(inner: velu_server::Store) -> Self {
        let guesses_fault = inner.guesses_fault().map(|fault| Error::Io(fault.to_string()));
        Self { inner: Arc::new(inner), guesses_fault }
    }

    /// Opens a data folder with its own seed file and SQLite database, and creates it on first use.
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self::new(velu_server::Store::open(folder)?))
    }

    /// Opens a store, and creates whatever it needs on first use.
    pub fn open_at(location: &Location) -> Result<Self> {
        Ok(Self::new(velu_server::Store::open_at(&location.0)?))
    }

    /// A store with a random seed, which lasts as long as this value.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::new(velu_server::Store::in_memory()?))
    }

    /// A user's record.
    pub fn find(&self, user: &str) -> Result<Option<Record>> {
        Ok(self.inner.find(user)?)
    }

    /// Stores a new account durably, and uses up the invitation if one is given.
    pub fn create(
        &self,
        user: &str,
        record: &Record,
        invitation: Option<&Invitation>,
    ) -> Result<()> {
        Ok(self.inner.create(user, record, invitation)?)
    }

    /// Stores `new` durably if the account's record is still `old`, and tells whether it was.
    pub fn replace(&self, user: &str, old: &Record, new: &Record) -> Result<bool> {
        Ok(self.inner.replace(user, old, new)?)
    }

    /// Deletes a name's account or its invitation, and tells whether it had either.
    pub fn remove(&self, user: &str) -> Result<bool> {
        Ok(self.inner.remove(user)?)
    }

    /// Visits every account in order of name. A record that cannot be read is `None`.
    pub fn each_account<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&str, Option<&Record>) -> Result<(), E>,
    ) -> Result<(), E> {
        let visited =
            self.inner.each_account(|user, record| visit(user, record).map_err(VisitError));
        visited.map_err(|error| error.0)
    }

    /// Lets a free name register once within `lifetime`. It replaces any earlier invitation.
    pub fn invite(&self, user: &str, lifetime: Duration) -> Result<Invitation> {
        Ok(self.inner.invite(user, lifetime)?)
    }

    /// Lets each of these free names enrol once within `lifetime`, or else none of them.
    pub fn invite_to_enrol(
        &self,
        users: &[impl AsRef<str>],
        suite: Suite,
        lifetime: Duration,
    ) -> Result<Vec<EnrolmentCode>> {
        Ok(self.inner.invite_to_enrol(users, suite, lifetime)?)
    }

    /// Visits the tickets that have not expired, of one account or of all.
    pub fn each_ticket<E: From<Error>>(
        &self,
        user: Option<&str>,
        mut visit: impl FnMut(&TicketEntry) -> Result<(), E>,
    ) -> Result<(), E> {
        self.inner
            .each_ticket(user, |ticket| visit(ticket).map_err(VisitError))
            .map_err(|error| error.0)
    }

    /// Ends one of an account's tickets, or all of them, and tells how many there were.
    pub fn revoke_tickets(&self, user: &str, id: Option<&[u8; 16]>) -> Result<u64> {
        Ok(self.inner.revoke_tickets(user, id)?)
    }

    /// Whether this is the name's invitation, and is still good.
    pub fn is_invited(&self, user: &str, invitation: &Invitation) -> Result<bool> {
        Ok(self.inner.is_invited(user, invitation)?)
    }

    /// Why the shared count of guesses could not be opened, if so. This process then keeps its own.
    pub fn guesses_fault(&self) -> Option<&Error> {
        self.guesses_fault.as_ref()
    }

    /// Forgets the guesses at an account.
    pub fn unlock(&self, user: &str) -> Result<()> {
        Ok(self.inner.unlock(user)?)
    }

    /// Forgets the guesses from an address.
    pub fn unlock_address(&self, address: IpAddr) -> Result<()> {
        Ok(self.inner.unlock_address(address)?)
    }

    /// Writes a new seed file with mode 0600. It never overwrites one.
    pub fn create_seed_file(path: &Path) -> Result<()> {
        Ok(velu_server::Store::create_seed_file(path)?)
    }

    /// The server's keys, as of the last rotation by any process.
    pub fn setup(&self) -> Result<Arc<Setup>> {
        Ok(self.inner.setup()?)
    }

    /// Adds a seed to the file, unless one is staged already, and returns its fingerprint.
    pub fn stage_seed(&self) -> Result<[u8; 16]> {
        Ok(self.inner.stage_seed()?)
    }

    /// Puts the staged seed, or else a new one, to use for new records, and returns its fingerprint.
    pub fn rotate_seed(&self) -> Result<[u8; 16]> {
        Ok(self.inner.rotate_seed()?)
    }

    /// Copies the seeds, accounts and invitations to a store that has no accounts, and returns how
    /// many accounts there were.
    pub fn copy_to(&self, target: &Location) -> Result<u64> {
        Ok(self.inner.copy_to(&target.0)?)
    }

    /// The same from a folder that [`copy_to`](Self::copy_to) has filled, which is only read.
    pub fn restore(backup: &Path, target: &Location) -> Result<u64> {
        Ok(velu_server::Store::restore(backup, &target.0)?)
    }
}
