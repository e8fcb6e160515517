//! Exponent vectors as the reduction of uniform elements makes them, to try plans on.

use chacha20::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use crate::class_group::COUNT;
use crate::lattice::{BRANCHES, Lattice};
use crate::plan::Plan;

/// How many exponent vectors are stored side by side, so that the compiler tests them with SIMD.
const BLOCK: usize = 64;

pub struct Sample(Vec<[[i8; BLOCK]; COUNT]>);

impl Sample {
    /// Draws `count` vectors.
    ///
    /// Nearest plane leaves a part along each orthogonal vector that is uniform within ±1/2, or
    /// within ±1 where either of two planes is taken. Rounding such a point adds 1/12 to each
    /// exponent's variance, which errs on the safe side.
    pub fn new(lattice: &Lattice, count: usize) -> Self {
        let (_, orthogonal) = lattice.orthogonalise();
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut blocks = vec![[[0; BLOCK]; COUNT]; count / BLOCK];
        for block in &mut blocks {
            for column in 0..BLOCK {
                let mut vector = [0.0; COUNT];
                for (j, direction) in orthogonal.iter().enumerate() {
                    let width = if j < COUNT - BRANCHES { 1.0 } else { 2.0 };
                    let part = width * (f64::from(rng.next_u32()) / f64::from(u32::MAX) - 0.5);
                    vector.iter_mut().zip(direction).for_each(|(sum, entry)| *sum += part * entry);
                }
                block
                    .iter_mut()
                    .zip(vector)
                    .for_each(|(row, entry)| row[column] = entry.round() as i8);
            }
        }
        Self(blocks)
    }

    /// For each block, which of its vectors fit.
    fn fits(&self, plan: &Plan) -> impl Iterator<Item = [bool; BLOCK]> {
        let all_bounds = plan.bounds();
        self.0.iter().map(move |block| {
            let mut excess = [0u8; BLOCK];
            for sign in [1, -1] {
                let mut positions = [0u8; BLOCK];
                for (row, bounds) in block.iter().zip(&all_bounds) {
                    for c in 0..BLOCK {
                        let size = (sign * row[c]).max(0) as u8;
                        positions[c] = positions[c].max(bounds.floor as u8).saturating_add(size);
                        excess[c] |= size.saturating_sub(bounds.most as u8)
                            | positions[c].saturating_sub(bounds.ceiling as u8);
                    }
                }
            }
            excess.map(|excess| excess == 0)
        })
    }

    pub fn share_that_fits(&self, plan: &Plan) -> f64 {
        let fitting = self.fits(plan).flatten().filter(|&fits| fits).count();
        (fitting as f64 + 0.5) / (self.0.len() * BLOCK) as f64
    }

    /// For each exponent, its spread in all the vectors over its spread in those that fit.
    pub fn excess_spreads(&self, plan: &Plan) -> [f64; COUNT] {
        let (fits, share): (Vec<_>, _) =
            (self.fits(plan).flatten().collect(), self.share_that_fits(plan));
        std::array::from_fn(|i| {
            let squares = || self.0.iter().flat_map(|block| block[i]).map(|e| f64::from(e).powi(2));
            let fitting = squares().zip(&fits).filter_map(|(square, fits)| fits.then_some(square));
            (squares().sum::<f64>() * share / fitting.sum::<f64>()).sqrt()
        })
    }
}
