//! The PRF of [`velu_core::prf`] at many inputs: obliviously, and for the key's holder.
//!
//! ```
//! use velu_core::prf::{Input, Key, Length};
//! use velu_mpc::oprf::{self, Method};
//! # let cx = &mut velu_core::Context::from_seed(&[7; 32].into());
//!
//! let key = Key::new(cx.secret(), Length::BITS_128);
//! let inputs = [b"one", b"two"].map(|item| Input::hash(Length::BITS_128, item));
//! let client = oprf::client(Method::Ot, &inputs, cx);
//! let server = oprf::server(Method::Ot, &key, inputs.len(), cx);
//! let (values, ..) = velu_mpc::local::run(client, server, cx)?;
//! let plain = oprf::evaluate_each_vartime(&key, &inputs, cx)?;
//! assert_eq!(values[1].output().expose(), plain[1].output().expose());
//! # Ok::<(), velu_core::Error>(())
//! ```

pub mod ecnr;
mod interleaved;
mod nr_ot;
mod parallel;
mod plain;
mod request;
#[cfg(test)]
mod tests;
mod transfers;
pub mod update;

use parallel::on_every_core;
pub use plain::evaluate_each_vartime;
pub(crate) use request::Allowance;
use request::{Pay, Request};
use velu_core::prf::{Input, Key, Value};
use velu_core::{Context, Error};

use crate::ot::{self, extension, ml_kem};
use crate::{Link, Routine};

/// A protocol that evaluates the PRF at many inputs. All give the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// NR-OT on the OT extension over ML-KEM.
    Ot = 1,
    /// NR-OT on BFV, which needs the feature `seal`. **A cheating client can learn the key.**
    OtBfv = 2,
    /// OPUS at window 2, with the inputs interleaved so that they share their round trips.
    Opus = 3,
}

type ExtensionSender = extension::Sender<ml_kem::Receiver>;
type ExtensionReceiver = extension::Receiver<ml_kem::Sender>;

/// The client, which learns the PRF's value at each input. The inputs must be of one length.
pub fn client<'a>(
    method: Method,
    inputs: &'a [Input],
    cx: &mut Context,
) -> Routine<'a, Vec<Value>> {
    Routine::new(cx, async move |link| {
        let request = Request::send(method as u8, inputs, link).await?;
        match method {
            Method::Ot => nr_ot::query::<ExtensionReceiver>(request, inputs, link).await,
            #[cfg(feature = "seal")]
            Method::OtBfv => nr_ot::query::<ot::bfv::Receiver>(request, inputs, link).await,
            #[cfg(not(feature = "seal"))]
            Method::OtBfv => Err(ot::NO_SEAL),
            Method::Opus => interleaved::query(request, inputs, link).await,
        }
    })
}

/// The server, which answers a client that uses `method` for at most `limit` inputs. It listens
/// first, and learns only how many there were.
pub fn server<'a>(
    method: Method,
    key: &'a Key,
    limit: usize,
    cx: &mut Context,
) -> Routine<'a, usize> {
    Routine::new(cx, async move |link| serve(method, key, (limit, &|_| Ok(())), link).await)
}

/// The protocol of [`server`], for a caller that has a link.
pub(crate) async fn serve(
    method: Method,
    key: &Key,
    (limit, pay): Allowance<'_>,
    link: &mut Link,
) -> Result<usize, Error> {
    let request = Request::receive(method as u8, key.length(), limit, link).await?;
    match method {
        Method::Ot => nr_ot::answer::<ExtensionSender>(request, key, pay, link).await?,
        #[cfg(feature = "seal")]
        Method::OtBfv => nr_ot::answer::<ot::bfv::Sender>(request, key, pay, link).await?,
        #[cfg(not(feature = "seal"))]
        Method::OtBfv => return Err(ot::NO_SEAL),
        Method::Opus => interleaved::answer(request, key, pay, link).await?,
    }
    Ok(request.inputs)
}
