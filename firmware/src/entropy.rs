//! Seeds from a hardware noise source, health-tested and conditioned after NIST SP 800-90B.

use velu_core::Secret;
use velu_core::internal::hash::Xof;

use crate::NoEntropy;

// The cutoffs are the standard's for one bit of min-entropy in a sample, with α = 2^-20.
/// The repetition count test (section 4.4.1) fails at this many equal samples in a row.
const REPETITION_CUTOFF: usize = 21;
/// The adaptive proportion test (section 4.4.2) fails when a window has this many samples equal to
/// its first.
const PROPORTION_CUTOFF: usize = 311;
const WINDOW: usize = 512;
/// The samples in a seed: as many as a start-up test takes (section 4.3), so every seed passes one.
/// They have four times the entropy that a seed holds.
const SAMPLES: usize = 2 * WINDOW;

/// Turns raw noise into seeds, for [`Board::entropy`](crate::Board::entropy).
///
/// The source must give at least one bit of min-entropy in each byte. The tests notice one that
/// sticks or becomes badly biased; they cannot show that a source is unpredictable.
#[derive(Debug, Default)]
pub struct Conditioner {
    failed: bool,
}

impl Conditioner {
    /// Has `noise` fill 1,024 bytes, tests them and hashes them into `seed`.
    ///
    /// A failure is final: a failing source that could be asked again would pass in the end.
    pub fn seed(
        &mut self,
        seed: &mut [u8; 32],
        noise: impl FnOnce(&mut [u8]) -> Result<(), NoEntropy>,
    ) -> Result<(), NoEntropy> {
        let mut samples = Secret::<SAMPLES>::zero();
        self.failed = self.failed
            || noise(samples.expose_mut()).is_err()
            || repeats(samples.expose())
            || is_biased(samples.expose());
        if self.failed {
            return Err(NoEntropy);
        }
        Xof::new("Velu entropy").and(samples.expose()).stream().fill(seed);
        Ok(())
    }
}

fn repeats(samples: &[u8]) -> bool {
    samples.windows(REPETITION_CUTOFF).any(|run| equal_to_first(run) == REPETITION_CUTOFF)
}

fn is_biased(samples: &[u8]) -> bool {
    samples.chunks(WINDOW).any(|window| equal_to_first(window) >= PROPORTION_CUTOFF)
}

/// How many samples equal the first. They are secret, so this counts without branching.
fn equal_to_first(samples: &[u8]) -> usize {
    let is_zero = |byte: u8| usize::from(byte).wrapping_sub(1) >> (usize::BITS - 1);
    samples.iter().map(|sample| is_zero(sample ^ samples[0])).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Noise that passes, and in which no sample is 0xff.
    fn healthy(samples: &mut [u8]) {
        Xof::new("test").stream().fill(samples);
        samples.iter_mut().for_each(|sample| *sample &= 0x7f);
    }

    fn seed_after(spoil: impl FnOnce(&mut [u8])) -> Result<[u8; 32], NoEntropy> {
        let mut seed = [0; 32];
        Conditioner::default().seed(&mut seed, |samples| {
            healthy(samples);
            spoil(samples);
            Ok(())
        })?;
        Ok(seed)
    }

    #[test]
    fn every_sample_reaches_the_seed() {
        let seed = seed_after(|_| ()).unwrap();
        for index in 0..SAMPLES {
            assert_ne!(seed_after(|samples| samples[index] ^= 1).unwrap(), seed);
        }
    }

    #[test]
    fn a_run_fails_at_the_cutoff_wherever_it_is() {
        for start in [0, WINDOW - 10, SAMPLES - 21] {
            assert!(seed_after(|samples| samples[start..][..20].fill(0xff)).is_ok());
            assert!(seed_after(|samples| samples[start..][..21].fill(0xff)).is_err());
        }
    }

    #[test]
    fn a_bias_fails_at_the_cutoff_in_either_window() {
        for start in [0, WINDOW] {
            let biased = |count| {
                let places = (start..).filter(|index| index % 4 != 3).take(count);
                seed_after(|samples| places.for_each(|index| samples[index] = 0xff))
            };
            assert!(biased(310).is_ok());
            assert!(biased(311).is_err());
        }
    }

    #[test]
    fn a_failure_is_final_and_gives_no_seed() {
        for outcome in [Ok(()), Err(NoEntropy)] {
            let (mut conditioner, mut seed) = (Conditioner::default(), [0; 32]);
            // Either stuck at zero, or healthy but cut short.
            let first =
                conditioner.seed(&mut seed, |samples| outcome.inspect_err(|_| healthy(samples)));
            let second = conditioner.seed(&mut seed, |samples| {
                healthy(samples);
                Ok(())
            });
            assert_eq!((first, second, seed), (Err(NoEntropy), Err(NoEntropy), [0; 32]));
        }
    }
}
