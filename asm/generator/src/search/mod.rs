//! The searches that wrote `parameters/`. They take minutes, and their results are committed.

mod anneal;
mod basis;
mod candidates;

use crate::csidh::{CSIDH_512, Csidh};
use crate::files::File;
use crate::keys;
use crate::lattice::Lattice;
use crate::plan::Plan;

/// The share of a reduction's candidates that must fit. With 1,024 of them, that leaves a miss
/// a little rarer than 2^-30; `velu-core` tests the result on the real reduction.
const FIT: f64 = 0.021;

/// The cheapest plan whose sampler has the collision entropy that is asked of it.
pub fn key_batches(csidh: &'static Csidh) -> File {
    let (starts, rounds): (&[_], _) = match csidh.bits {
        512 => (&[(12, 8), (13, 8), (14, 7), (15, 7)], 0),
        1024 => (&[(16, 3), (18, 3), (20, 3), (22, 2), (25, 2), (28, 2)], 24),
        _ => (&[(17, 2), (29, 1), (30, 1), (31, 1), (32, 1), (34, 1)], 12),
    };
    let entropy = |plan: &Plan| keys::Sampler::new(plan).quality().collision_entropy;
    // Counting is much quicker than following the sampler, so it does the rough search.
    let spare_bits = |plan: &Plan| keys::bits(plan) - csidh.key_bits - 0.5;
    let rough =
        anneal::reshape(anneal::from_scratch(csidh, starts, &spare_bits), rounds, &spare_bits);
    let plan = anneal::refine(rough, &|plan| entropy(plan) - csidh.key_bits);
    File::new(&format!("asm/generator/parameters/{}", csidh.key_batches()), plan.to_text())
}

/// A basis that suits `plan` better than `old`. An exponent gains weight if it tends to be smaller
/// in the candidates that fit.
pub fn lattice(old: &Lattice, plan: &Plan) -> std::io::Result<File> {
    let excess = candidates::Sample::new(old, 1 << 20).excess_spreads(plan);
    let mean = excess.iter().sum::<f64>() / excess.len() as f64;
    let weight =
        |(&old, excess): (&i64, f64)| (old as f64 * (excess / mean).powi(2)).round() as i64;
    let weights: Vec<_> = old.weights.iter().zip(excess).map(weight).collect();
    let share = |lattice: &Lattice| candidates::Sample::new(lattice, 1 << 18).share_that_fits(plan);
    Ok(File::new("asm/generator/parameters/lattice.txt", basis::reduce(&weights, share)?.to_text()))
}

/// The cheapest plan that holds [`FIT`] of the candidates that reduction against `lattice` makes.
pub fn element_batches(lattice: &Lattice) -> File {
    // Doubling the share costs about as much as four bits of key space.
    let margin = |sample: &candidates::Sample, plan: &Plan| {
        4.0 * (sample.share_that_fits(plan) / FIT).log2()
    };
    let starts = [(13, 12), (14, 12), (15, 11), (16, 10)];
    let small = candidates::Sample::new(lattice, 1 << 16);
    let rough = anneal::from_scratch(&CSIDH_512, &starts, &|plan| margin(&small, plan));
    let large = candidates::Sample::new(lattice, 1 << 19);
    let plan = anneal::refine(rough, &|plan| margin(&large, plan));
    File::new("asm/generator/parameters/element-batches.txt", plan.to_text())
}
