//! The listener of every server: logins, PSI and metrics.
//!
//! One thread waits for all sockets and timers, on tokio. Each connection is a future of the
//! [`Handler`], which a bounded pool of other threads polls. So a handler may compute or use a
//! database in line, and holds no thread while it awaits its peer. Clients share the
//! connections and the pool's time fairly, by address.
//!
//! ```
//! use velu_net::listener::{Handler, Incoming, Limits, Listener};
//! use velu_net::{Connection, Transport};
//!
//! struct Echo;
//!
//! impl Handler for Echo {
//!     async fn serve(&self, incoming: Incoming) {
//!         let mut connection = incoming.plain();
//!         while let Ok(message) = connection.receive().await {
//!             let _ = connection.send(&message).await;
//!         }
//!     }
//! }
//!
//! let listener = Listener::bind("127.0.0.1:0", Limits::default())?;
//! let (address, control) = (listener.address().to_string(), listener.control());
//! let server = std::thread::spawn(|| listener.run(Echo));
//!
//! let mut connection = Connection::open(&address)?;
//! connection.send(b"hello")?;
//! assert_eq!(connection.receive()?, b"hello");
//! control.stop();
//! assert_eq!(server.join().unwrap(), 0);
//! # Ok::<(), velu_net::Error>(())
//! ```

// From the bottom up; each module uses only those before it.
mod cpu;
mod files;
mod foreign;
mod frames;
mod limits;
mod places;
mod proxy;

mod work;

mod control;
mod seat;

mod pool;

mod connection;

mod incoming;

mod handler;

mod door;

mod accept;

#[cfg(test)]
mod tests;

pub use accept::{Listener, bind};
pub use connection::AsyncConnection;
pub use control::{Control, InProgress};
pub use handler::Handler;
pub use incoming::Incoming;
pub use limits::Limits;
pub use pool::block_in_place;

pub(crate) mod internal {
    pub use super::control::take_place;
    pub use super::cpu::on_many_cores;
    pub use super::incoming::seat;
    pub use super::places::{Eviction, Place, Places};
    pub use super::seat::Seat;
    pub use super::work::Meter;
}
