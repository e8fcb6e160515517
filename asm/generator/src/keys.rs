//! The keys that a plan holds: how many there are, and a sampler that is close to uniform on them.
//!
//! A key is read prime by prime. The state is the pair of positions that its positive and its
//! negative exponents have reached in the batches.

use crate::plan::{Bounds, Plan};

/// A number for each pair of positions from a prime's floor to its ceiling.
struct Grid {
    floor: usize,
    side: usize,
    cells: Vec<f64>,
}

impl Grid {
    fn new(bounds: Bounds) -> Self {
        let side = bounds.ceiling - bounds.floor + 1;
        Self { floor: bounds.floor, side, cells: vec![0.0; side * side] }
    }

    /// The cell for a pair of positions. One that is below the floor counts as the floor.
    fn at(&mut self, state: [usize; 2]) -> &mut f64 {
        let [a, b] = state.map(|position| position.saturating_sub(self.floor));
        &mut self.cells[a * self.side + b]
    }

    fn iter(&self) -> impl Iterator<Item = ([usize; 2], f64)> {
        let state = |i: usize| [self.floor + i / self.side, self.floor + i % self.side];
        self.cells.iter().enumerate().map(move |(i, &value)| (state(i), value))
    }
}

/// The states that follow this one, one for each exponent that fits.
fn moves(bounds: Bounds, [up, down]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    let reach = move |position: usize| 1..=bounds.most.min(bounds.ceiling - position);
    let positive = reach(up).map(move |size| [up + size, down]);
    let negative = reach(down).map(move |size| [up, down + size]);
    [[up, down]].into_iter().chain(positive).chain(negative)
}

/// For each prime, the number of ways to finish a key from each state before that prime.
fn completions(all_bounds: &[Bounds]) -> Vec<Grid> {
    let end = all_bounds[all_bounds.len() - 1].ceiling;
    let mut later = Grid { floor: end, side: 1, cells: vec![1.0] };
    let mut grids = Vec::new();
    for &bounds in all_bounds.iter().rev() {
        let mut grid = Grid::new(bounds);
        let count = |(state, _)| moves(bounds, state).map(|next| *later.at(next)).sum();
        grid.cells = grid.iter().map(count).collect();
        grids.push(std::mem::replace(&mut later, grid));
    }
    grids.push(later);
    grids.reverse();
    grids
}

/// The base-2 logarithm of the number of keys.
pub fn bits(plan: &Plan) -> f64 {
    completions(&plan.bounds())[0].cells[0].log2()
}

/// Picks each exponent with odds `weight[up] * weight[down]` at the state that it leads to.
///
/// Odds equal to the number of completions would be exactly uniform, but their table would not
/// fit a device. The weights are those numbers' marginals.
pub struct Sampler {
    all_bounds: Vec<Bounds>,
    /// For each prime, a weight for each position from its floor to its ceiling. Each is at most
    /// 2^24, and never zero.
    pub weights: Vec<Vec<u32>>,
}

/// How close a [`Sampler`] is to uniform.
pub struct Quality {
    /// −log₂ of the chance that two sampled keys are equal.
    pub collision_entropy: f64,
    /// −log₂ of the chance of the likeliest key.
    pub min_entropy: f64,
}

impl Sampler {
    pub fn new(plan: &Plan) -> Self {
        let all_bounds = plan.bounds();
        let mut completions = completions(&all_bounds);
        let mut prefixes = Grid::new(all_bounds[0]);
        prefixes.cells[0] = 1.0;
        let mut weights = Vec::new();
        for (i, &bounds) in all_bounds.iter().enumerate() {
            let mut reached = Grid::new(bounds);
            for (state, count) in prefixes.iter() {
                moves(bounds, state).for_each(|next| *reached.at(next) += count);
            }
            let later = &mut completions[i + 1];
            let mut likelihood = vec![0.0; reached.side];
            for (state, count) in reached.iter() {
                likelihood[state[1] - bounds.floor] += count * *later.at(state);
            }
            let mut marginal = |up: usize| -> f64 {
                let typical = likelihood.iter().enumerate();
                typical
                    .map(|(down, l)| {
                        l / *later.at([bounds.floor, bounds.floor + down])
                            * *later.at([up, bounds.floor + down])
                    })
                    .sum()
            };
            let top = marginal(bounds.floor);
            let scaled =
                (bounds.floor..=bounds.ceiling).map(|up| marginal(up) / top * f64::from(1 << 24));
            weights.push(scaled.map(|weight| weight.round().max(1.0) as u32).collect());

            prefixes = Grid::new(*all_bounds.get(i + 1).unwrap_or(&bounds));
            reached.iter().for_each(|(state, count)| *prefixes.at(state) += count);
        }
        Self { all_bounds, weights }
    }

    /// Follows the sampler's exact distribution through every state.
    pub fn quality(&self) -> Quality {
        let mut quality = Quality { collision_entropy: 0.0, min_entropy: 0.0 };
        // Over the prefixes that reach a state: the sum of their chances, of its squares, and the largest.
        let [mut mass, mut squares, mut likeliest] = [self.all_bounds[0]; 3].map(Grid::new);
        (mass.cells[0], squares.cells[0], likeliest.cells[0]) = (1.0, 1.0, 1.0);
        for (i, &bounds) in self.all_bounds.iter().enumerate() {
            let next_bounds = *self.all_bounds.get(i + 1).unwrap_or(&bounds);
            let [mut next_mass, mut next_squares, mut next_likeliest] =
                [next_bounds; 3].map(Grid::new);
            let odds = |state: [usize; 2]| -> f64 {
                state
                    .iter()
                    .map(|position| f64::from(self.weights[i][position - bounds.floor]))
                    .product()
            };
            for (state, reach) in mass.iter() {
                let total: f64 = moves(bounds, state).map(odds).sum();
                for next in moves(bounds, state) {
                    let chance = odds(next) / total;
                    *next_squares.at(next) += *squares.at(state) * chance * chance;
                    *next_mass.at(next) += reach * chance;
                    let best = next_likeliest.at(next);
                    *best = best.max(*likeliest.at(state) * chance);
                }
            }
            (mass, squares, likeliest) = (next_mass, next_squares, next_likeliest);
        }
        quality.collision_entropy = -squares.cells.iter().sum::<f64>().log2();
        quality.min_entropy = -likeliest.cells.iter().copied().fold(0.0, f64::max).log2();
        quality
    }
}
