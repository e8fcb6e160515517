//! A server's seeds, in a file, and its accounts, in SQLite or PostgreSQL.

// From the bottom up; each module uses only those before it.
mod budget;
mod clock;
mod location;
mod refunds;
mod seed_file;

mod failures;
mod seeds;
mod shared_table;

mod guesses;

mod open;

mod invitations;
mod rotation;
mod tickets;
mod unlock;

mod accounts;

mod backup;

pub(crate) use budget::{Budget, Counted, Scope};
pub(crate) use guesses::{Charge, Guesses};
pub use location::Location;
pub use open::Store;
pub use tickets::TicketEntry;
