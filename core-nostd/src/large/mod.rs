//! CSIDH-1024 and CSIDH-2048, each behind the feature of its name. They are highctidh's primes, so
//! public keys and shared curves cross to it. `docs/sizes.md` says which size to choose.
//!
//! Everything here takes its [`Size`] as a parameter, and is constant-time. Diffie-Hellman at these
//! sizes is in [`dh::any`](crate::dh::any). Nobody knows their class groups, so only keys act: there is
//! no `Element`, no NR-OT and no login.
//!
//! ```
//! use velu_core::Context;
//! use velu_core::large::{Curve, SecretKey, Size};
//!
//! /// Both sides of an exchange. Call it as `exchange::<Csidh2048>`.
//! fn exchange<S: Size>(cx: &mut Context) -> Result<(), velu_core::Error> {
//!     let (alice, bob) = (SecretKey::<S>::random(cx), SecretKey::<S>::random(cx));
//!     let (to_bob, to_alice) = (alice.act(&Curve::BASE, cx), bob.act(&Curve::BASE, cx));
//!
//!     let at_alice = alice.act(&Curve::validate(to_alice.as_bytes())?, cx);
//!     let at_bob = bob.act(&Curve::validate(to_bob.as_bytes())?, cx);
//!     assert_eq!(at_alice.as_bytes(), at_bob.as_bytes());
//!     Ok(())
//! }
//! # #[cfg(feature = "csidh-1024")]
//! # exchange::<velu_core::large::Csidh1024>(&mut Context::from_seed(&[7; 32].into())).unwrap();
//! ```

mod member;
#[cfg(feature = "opus")]
pub mod opus;
pub mod prf;
#[cfg(all(test, feature = "server", feature = "csidh-1024", feature = "csidh-2048"))]
mod tests;

pub use member::Member;

#[cfg(feature = "csidh-1024")]
pub use crate::csidh::large::Csidh1024;
#[cfg(feature = "csidh-2048")]
pub use crate::csidh::large::Csidh2048;
pub use crate::csidh::large::{Curve, SecretKey, Size};
