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

mod pool;

pub use pool::Pool;
pub use velu_core::oprf::Server;
