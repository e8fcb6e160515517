//! PostgreSQL, directly or through a pooler such as PgBouncer.

// From the bottom up; each module uses only those before it.
mod error;
mod url;

mod pool;

mod connection;

pub use pool::Pool;
