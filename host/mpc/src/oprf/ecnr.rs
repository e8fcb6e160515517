//! The elliptic-curve Naor-Reingold OPRF, F(k, x) = (k0 · Π ki^xi)·G on ristretto255, as a baseline.
//!
//! **It is not post-quantum**: a client with a quantum computer learns the key.

use curve25519_dalek::ristretto::CompressedRistretto;
use curve25519_dalek::{RistrettoPoint, Scalar};
use velu_asm::ct::Mask;
use velu_core::internal::aborted;
use velu_core::internal::hash::Xof;
use velu_core::internal::prf::bit;
use velu_core::prf::{Input, Length};
use velu_core::{Context, Error, Secret};
use zeroize::Zeroizing;

use super::{Allowance, ExtensionReceiver, ExtensionSender, Request, on_every_core, transfers};
use crate::ot::Offer;
use crate::{Link, Routine};

/// The length of every input.
pub const LENGTH: Length = Length::BITS_128;

const METHOD: u8 = 4;
const BITS: usize = LENGTH.bits();
/// The paper's Appendix A indexes tables of 2^16 products by the input. To read a whole table for
/// each look-up, as constant time needs, they must be small.
const BLOCK_BITS: usize = 4;

/// k0 … kn, and the products of every subset within each block of them.
pub struct Key {
    parts: Zeroizing<Vec<Scalar>>,
    tables: Zeroizing<Vec<[Scalar; 1 << BLOCK_BITS]>>,
}

impl Key {
    /// The key that a seed stands for. Stored data depends on this map, so it never changes.
    pub fn new(seed: &Secret<32>) -> Self {
        let mut stream = Xof::new("velu ecnr key 1").and(seed.expose()).stream();
        let parts: Vec<_> =
            (0..=BITS).map(|_| Scalar::from_bytes_mod_order_wide(stream.take().expose())).collect();
        let table = |block: &[Scalar]| {
            let subset = |set: usize| (0..BLOCK_BITS).filter(move |i| set >> i & 1 == 1);
            std::array::from_fn(|set| subset(set).map(|i| block[i]).product())
        };
        Self {
            tables: parts[1..].chunks(BLOCK_BITS).map(table).collect::<Vec<_>>().into(),
            parts: parts.into(),
        }
    }

    /// The output at each input, on every core.
    pub fn evaluate_each(
        &self,
        inputs: &[Input],
        cx: &mut Context,
    ) -> Result<Vec<Secret<64>>, Error> {
        on_every_core(inputs, cx, |input, _| {
            if input.length() != LENGTH {
                return Err(Error::InputLength);
            }
            let mut product = Zeroizing::new(self.parts[0]);
            for (block, table) in self.tables.iter().enumerate() {
                let index = (0..BLOCK_BITS)
                    .fold(0, |index, i| index | bit(input, block * BLOCK_BITS + i) << i);
                let mut entry = Secret::zero();
                for (set, candidate) in (0..).zip(table) {
                    Mask::equal(set, index).copy(entry.expose_mut(), candidate.as_bytes());
                }
                *product *= Scalar::from_bytes_mod_order(*entry.expose());
            }
            Ok(output(input, &RistrettoPoint::mul_base(&product)))
        })
    }
}

fn output(input: &Input, point: &RistrettoPoint) -> Secret<64> {
    let bytes = (0..BITS / 8)
        .map(|byte| (0..8).fold(0, |all, i| all | (bit(input, 8 * byte + i) as u8) << i));
    let input = bytes.fold(Xof::new("velu ecnr output"), |xof, byte| xof.and(&[byte]));
    input.and(point.compress().as_bytes()).finish()
}

/// Transfer i offers r_i and r_i·k_i.
struct BlindedKeys(Zeroizing<Vec<[Scalar; 2]>>);

impl Offer for BlindedKeys {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        message.copy_from_slice(self.0[transfer][choice as usize].as_bytes());
    }
}

/// The client, which learns the output at each input.
pub fn client<'a>(inputs: &'a [Input], cx: &mut Context) -> Routine<'a, Vec<Secret<64>>> {
    let finish = |input: &Input, messages: &[u8], last: &[u8; 32], _: &mut Context| {
        let point = CompressedRistretto(*last).decompress();
        let point = point.ok_or(aborted("the server's point is not in ristretto255"))?;
        let factors =
            messages.as_chunks().0.iter().map(|&bytes| Scalar::from_bytes_mod_order(bytes));
        Ok(output(input, &(point * *Zeroizing::new(factors.product::<Scalar>()))))
    };
    Routine::new(cx, async move |link| {
        let request = Request::send(METHOD, inputs, link).await?;
        transfers::query::<ExtensionReceiver, _, _>(request, 32, inputs, finish, link).await
    })
}

/// The server, as in [`oprf::server`](super::server).
pub fn server<'a>(key: &'a Key, limit: usize, cx: &mut Context) -> Routine<'a, usize> {
    Routine::new(cx, async move |link| serve(key, (limit, &|_| Ok(())), link).await)
}

/// The protocol of [`server`], for a caller that has a link.
pub(crate) async fn serve(
    key: &Key,
    (limit, pay): Allowance<'_>,
    link: &mut Link,
) -> Result<usize, Error> {
    let blind = |_, cx: &mut Context| {
        let pair = |part| {
            let blind = Scalar::from_bytes_mod_order_wide(cx.secret().expose());
            [blind, blind * part]
        };
        let offer = BlindedKeys(key.parts[1..].iter().map(pair).collect::<Vec<_>>().into());
        let blinds = Zeroizing::new(offer.0.iter().map(|[blind, _]| blind).product::<Scalar>());
        (offer, RistrettoPoint::mul_base(&(key.parts[0] * blinds.invert())).compress().to_bytes())
    };
    let request = Request::receive(METHOD, LENGTH, limit, link).await?;
    let prepare = |inputs: usize, cx: &mut Context| on_every_core(0..inputs, cx, blind);
    transfers::answer::<ExtensionSender, _, _>(request, 32, prepare, pay, link).await?;
    Ok(request.inputs)
}
