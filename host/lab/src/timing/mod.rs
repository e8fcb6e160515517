//! Timing a fixed secret against random ones, after dudect (Reparaz, Balasch and
//! Verbauwhede, 2017). The device times itself, so the link adds no noise.

mod welch;

use velu_core::Context;
use velu_core::csidh::Curve;
use velu_device::{Command, Query};
pub use welch::{Comparison, THRESHOLD};

use crate::{Device, Error, Result};

/// What to time.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// Sampling a key from a seed.
    Key,
    /// The group action of a key.
    Action,
    /// The reduction and group action of a class-group element.
    Element,
    /// X25519.
    X25519,
}

type SecretBytes = [u8; 32];

impl Operation {
    pub(crate) const ALL: [Self; 4] = [Self::Key, Self::X25519, Self::Action, Self::Element];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Action => "action",
            Self::Element => "element",
            Self::X25519 => "x25519",
        }
    }

    /// A frame's zero bytes steer its decoder, and what that leaves in the instruction cache shows
    /// in an operation whose time is otherwise exact. So those get 0xff for each zero.
    fn as_sent(self, secret: &SecretBytes) -> SecretBytes {
        match self {
            Self::Key | Self::X25519 => secret.map(|byte| if byte == 0 { 0xff } else { byte }),
            Self::Action | Self::Element => *secret,
        }
    }

    fn query(self, secret: &SecretBytes) -> Query<'_> {
        const E0: [u8; Curve::BYTES] = [0; _];
        const BASE_POINT: [u8; 32] = {
            let mut u = [0; 32];
            u[0] = 9;
            u
        };
        match self {
            Self::Key => Query::Key(secret),
            Self::Action => Query::Dh(secret, &E0),
            Self::Element => Query::ActByElement(&E0, secret),
            Self::X25519 => Query::X25519(secret, &BASE_POINT),
        }
    }
}

/// Times `samples` runs of each class, after one that is not counted. `progress` hears of each run.
pub fn measure(
    device: &mut Device,
    operation: Operation,
    samples: u32,
    mut progress: impl FnMut(),
) -> Result<Comparison> {
    let comparison = compare(samples, &mut velu_net::context()?, |secret| {
        let secret = &operation.as_sent(secret);
        let answer =
            device.run(&Command::Query { query: operation.query(secret), portable: false })?;
        progress();
        Ok(answer.cost.count)
    })?;
    if comparison.means[0] == 0.0 {
        let cause = "the device's counter does not run, so nothing was measured";
        return Err(Error::Measurement(cause.into()));
    }
    // A counter shows nothing smaller than one unit.
    Ok(Comparison { resolution: comparison.resolution.max(1.0), ..comparison })
}

/// Times the two classes in a random order, so that drift falls on both alike.
fn compare(
    samples: u32,
    cx: &mut Context,
    mut time: impl FnMut(&SecretBytes) -> Result<u64>,
) -> Result<Comparison> {
    // The first run fills the caches.
    time(&cx.nonce())?;
    let (mut counts, mut left) = ([Vec::new(), Vec::new()], [u64::from(samples); 2]);
    while left != [0, 0] {
        let class = usize::from(u64::from_le_bytes(cx.nonce()) % (left[0] + left[1]) >= left[0]);
        counts[class].push(time(&[[0; _], cx.nonce()][class])?);
        left[class] -= 1;
    }
    Ok(Comparison::of(&counts))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device whose counts are noisy, drift upwards, and have `extra` added.
    fn differs(mut extra: impl FnMut(&SecretBytes, &mut Context) -> u64) -> bool {
        let mut cx = Context::from_seed(&[1; 32].into());
        let (mut noise, mut drift) = (cx.fork(), 1_000_000_000);
        let comparison = compare(2000, &mut cx, |secret| {
            drift += u64::from(noise.nonce::<1>()[0] < 16);
            Ok(drift + u64::from(noise.nonce::<1>()[0]) + extra(secret, &mut noise))
        });
        comparison.unwrap().differs()
    }

    fn weight(secret: &SecretBytes) -> u64 {
        secret[..8].iter().map(|byte| u64::from(byte.count_ones())).sum()
    }

    fn interrupt(noise: &mut Context) -> u64 {
        1_000_000 * u64::from(noise.nonce::<1>()[0] < 8)
    }

    #[test]
    fn noise_and_drift_are_not_a_leak() {
        assert!(!differs(|_, _| 0));
        assert!(!differs(|_, noise| interrupt(noise)));
    }

    #[test]
    fn a_planted_leak_below_the_noise_is_caught() {
        assert!(differs(|secret, _| weight(secret)));
    }

    #[test]
    fn interrupts_do_not_hide_it() {
        assert!(differs(|secret, noise| weight(secret) + interrupt(noise)));
    }
}
