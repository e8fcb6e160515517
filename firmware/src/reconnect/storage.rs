//! What a driver keeps between messages.

use core::time::Duration;

use velu_core::opaque::Ticket;

/// A write to a [`Storage`] has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NotStored;

/// Memory that outlasts a reset, such as flash. It is written only around a login.
pub trait Storage {
    /// The stored ticket, if there is one and it is sound.
    fn ticket(&mut self) -> Option<Ticket>;

    /// Replaces it. After a failure, the next message takes another login.
    fn store_ticket(&mut self, ticket: &Ticket) -> Result<(), NotStored>;

    /// What [`store_failures_end`](Self::store_failures_end) was given last, or else zero.
    fn failures_end(&mut self) -> Duration;

    /// Keeps the time, on the driver's clock, by which the failed logins will have been forgotten.
    /// A login counts as failed until it succeeds, and is not begun unless this has stored that.
    fn store_failures_end(&mut self, time: Duration) -> Result<(), NotStored>;
}

/// Storage in RAM. A reset loses the ticket, and lifts the limit on logins.
#[derive(Default)]
pub struct InMemory {
    ticket: Option<Ticket>,
    failures_end: Duration,
}

impl Storage for InMemory {
    fn ticket(&mut self) -> Option<Ticket> {
        self.ticket.clone()
    }

    fn store_ticket(&mut self, ticket: &Ticket) -> Result<(), NotStored> {
        self.ticket = Some(ticket.clone());
        Ok(())
    }

    fn failures_end(&mut self) -> Duration {
        self.failures_end
    }

    fn store_failures_end(&mut self, time: Duration) -> Result<(), NotStored> {
        self.failures_end = time;
        Ok(())
    }
}
