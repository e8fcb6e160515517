//! A server's seeds, in a file, and its accounts, in SQLite or PostgreSQL.

// From the bottom up; each module uses only those before it.
mod clock;
mod location;
mod seed_file;

mod guesses;
mod seeds;

mod open;

mod invitations;
mod rotation;
mod tickets;
mod unlock;

mod accounts;

mod backup;

pub(crate) use guesses::{Budget, Charge, Counted, Guesses};
pub use location::Location;
pub use open::Store;
pub use tickets::TicketEntry;
