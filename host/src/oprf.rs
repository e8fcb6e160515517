//! The server of the oblivious PRF, with or without OPAQUE around it.
//!
//! ```
//! use velu::link::{self, Loopback};
//! use velu::oprf::{Pool, Server};
//! use velu::velu_core::oprf::{Client, Evaluator};
//! use velu::velu_core::prf::{Input, Key, Length};
//!
//! let mut cx = velu::context()?;
//! let key = Key::new(cx.secret(), Length::BITS_128);
//! let input = Input::hash(Length::BITS_128, b"what the server never sees");
//!
//! let mut server = Loopback::new(Server::new(key.clone(), Pool::empty()), cx.fork());
//! let mut client = Client::new(input.clone(), Evaluator::Ot, &mut cx)?;
//! let value = link::run(&mut client, &mut server, &mut cx)?;
//! assert_eq!(value.output().expose(), key.evaluate_vartime(&input, &mut cx)?.output().expose());
//! # Ok::<(), velu::Error>(())
//! ```

pub use velu_core::oprf::Server;
use velu_core::oprf::{FinalCurve, Stock};

/// A stock of the one group action that NR-OT needs from a server. Each is handed out once, and
/// lives only in memory. Clones share the stock.
#[derive(Clone)]
pub struct Pool(velu_server::Pool);

impl Pool {
    /// A pool that is always empty: each evaluation does its own action.
    pub fn empty() -> Self {
        Self(velu_server::Pool::empty())
    }

    /// A pool that a thread keeps filled to about `size` curves, as
    /// [`velu_server::Pool::refilled`] describes.
    pub fn refilled(size: u16) -> crate::Result<Self> {
        Ok(Self(velu_server::Pool::refilled(size)?))
    }
}

impl Stock for Pool {
    fn take(&self) -> Option<Box<FinalCurve>> {
        self.0.take()
    }
}
