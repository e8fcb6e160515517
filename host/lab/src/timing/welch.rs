//! Welch's t-test on two classes of counts.

/// The customary bound on |t|. Equal classes exceed it about once in 100,000 large tests.
pub const THRESHOLD: f64 = 4.5;

/// The test is repeated on these fastest shares of all counts, because a few interrupts can
/// drown a small difference.
const CROPS: [f64; 2] = [0.9, 0.5];
/// With fewer counts of a class left than this, a crop's t is too erratic to use.
const FEWEST: f64 = 20.0;

/// The outcome of the test.
#[derive(Clone, Copy)]
pub struct Comparison {
    /// The mean count of each class.
    pub means: [f64; 2],
    /// The largest |t| of the whole and the crops.
    pub t: f64,
    /// The difference of means at which the whole reaches the threshold.
    pub resolution: f64,
}

impl Comparison {
    /// Compares two classes, each of at least two counts.
    pub fn of(classes: &[Vec<u64>; 2]) -> Self {
        let up_to = |limit| classes.each_ref().map(|counts| Moments::of(counts, limit));
        let mut all = classes.concat();
        all.sort_unstable();
        let crops = CROPS.iter().map(|share| up_to(all[(share * all.len() as f64) as usize]));
        let whole = up_to(u64::MAX);
        Self {
            means: whole.map(|class| class.mean),
            t: crops
                .filter(|crop| crop.iter().all(|class| class.size >= FEWEST))
                .fold(t(whole), |largest, crop| largest.max(t(crop))),
            resolution: THRESHOLD * standard_error(whole),
        }
    }

    /// Whether the difference is significant.
    pub fn differs(&self) -> bool {
        self.t > THRESHOLD
    }
}

#[derive(Clone, Copy)]
struct Moments {
    size: f64,
    mean: f64,
    variance: f64,
}

impl Moments {
    fn of(counts: &[u64], limit: u64) -> Self {
        let kept = || counts.iter().filter(|&&count| count <= limit);
        let size = kept().count() as f64;
        let mean = kept().map(|&count| u128::from(count)).sum::<u128>() as f64 / size;
        let squares: f64 = kept().map(|&count| (count as f64 - mean).powi(2)).sum();
        Self { size, mean, variance: squares / (size - 1.0) }
    }
}

fn standard_error([a, b]: [Moments; 2]) -> f64 {
    (a.variance / a.size + b.variance / b.size).sqrt()
}

/// Welch's |t|. It is zero or infinite for counts that do not vary, as a microcontroller's may not.
fn t(classes @ [a, b]: [Moments; 2]) -> f64 {
    if a.mean == b.mean { 0.0 } else { (a.mean - b.mean).abs() / standard_error(classes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn t_is_welchs() {
        // The means are 2 and 8, and the variances 1 and 20/3.
        let comparison = Comparison::of(&[vec![1, 2, 3], vec![5, 7, 9, 11]]);
        assert!((comparison.t - 6.0 / 2f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn without_noise_one_cycle_is_a_leak() {
        let against = |count| Comparison::of(&[vec![1000; 50], vec![count; 50]]);
        assert_eq!(against(1000).t, 0.0);
        assert!(against(1001).differs());
    }
}
