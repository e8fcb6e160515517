//! A reduced basis of the relation lattice, and what nearest-plane reduction needs from it.

use num_bigint::{BigInt, BigUint};

use crate::class_group::{self, COUNT};
use crate::files::rows;

/// The reduction tries both nearest planes in this many of its first decisions.
pub const BRANCHES: usize = 10;

/// A plan bounds the exponents of each sign over ranges of primes, and so favours a vector whose
/// neighbouring exponents cancel. The norm therefore also counts their sums, over windows this wide
/// and this far apart, at an eighth of their size.
const WINDOW: usize = 48;
const STRIDE: usize = 4;
pub const SCALE: i64 = 8;

/// The integer vectors whose inner products with some exponents are their coordinates in the norm.
/// The first are multiples of the unit vectors.
pub fn forms(weights: &[i64]) -> Vec<Vec<i64>> {
    let form = |scale: i64, start: usize, end: usize| {
        (0..COUNT).map(|i| if (start..end).contains(&i) { scale * weights[i] } else { 0 }).collect()
    };
    let ends = (STRIDE..COUNT + WINDOW).step_by(STRIDE);
    let windows = ends.map(|end| form(1, end.saturating_sub(WINDOW), end));
    (0..COUNT).map(|i| form(SCALE, i, i + 1)).chain(windows).collect()
}

pub struct Lattice {
    /// The basis is reduced for the norm of these weights' [`forms`].
    pub weights: Vec<i64>,
    pub basis: Vec<Vec<i64>>,
}

impl Lattice {
    pub fn parse(text: &str) -> Self {
        let numbers =
            |row: Vec<&str>| row.iter().map(|word| word.parse().expect("an integer")).collect();
        let mut basis: Vec<Vec<i64>> = rows(text).map(numbers).collect();
        Self { weights: basis.remove(0), basis }
    }

    pub fn to_text(&self) -> String {
        let line =
            |row: &Vec<i64>| row.iter().map(i64::to_string).collect::<Vec<_>>().join(" ") + "\n";
        format!(
            "# The weight of each exponent in the norm.\n{}# A basis of the relations, reduced for that norm.\n{}",
            line(&self.weights),
            self.basis.iter().map(line).collect::<String>()
        )
    }

    /// Gram-Schmidt: `mu[k][j]` is row k's part along the j-th orthogonal vector, which is also returned.
    pub fn orthogonalise(&self) -> (Vec<Vec<f64>>, Vec<Vec<f64>>) {
        let forms = forms(&self.weights);
        let dot = |form: &[i64], a: &[f64]| -> f64 {
            form.iter().zip(a).map(|(&f, a)| f as f64 * a).sum()
        };
        let inner = |a: &[f64], b: &[f64]| -> f64 {
            forms.iter().map(|form| dot(form, a) * dot(form, b)).sum()
        };
        let (mut mu, mut orthogonal) = (Vec::new(), Vec::<Vec<f64>>::new());
        for row in &self.basis {
            let mut rest: Vec<f64> = row.iter().map(|&entry| entry as f64).collect();
            let mut parts = Vec::new();
            for earlier in &orthogonal {
                let part = inner(&rest, earlier) / inner(earlier, earlier);
                rest.iter_mut().zip(earlier).for_each(|(rest, earlier)| *rest -= part * earlier);
                parts.push(part);
            }
            mu.push(parts);
            orthogonal.push(rest);
        }
        (mu, orthogonal)
    }

    /// The coordinates of (1, 0, …, 0) in the basis, modulo 1, as fractions of 2^`bits`.
    ///
    /// Times the class number they are integers, which elimination modulo a large prime finds.
    ///
    /// # Panics
    /// If the rows are not a basis of exactly the relation lattice.
    pub fn generator_coordinates(&self, bits: usize) -> Vec<BigUint> {
        let (order, logarithms) = class_group::structure();
        let order = BigInt::from(order);
        for row in &self.basis {
            let logarithm: BigInt =
                row.iter().zip(&logarithms).map(|(&e, l)| BigInt::from(l.clone()) * e).sum();
            assert_eq!(logarithm % &order, BigInt::ZERO, "a row is not a relation");
        }

        let prime = (BigInt::from(1) << 521) - 1;
        let modulo = |value: BigInt, modulus: &BigInt| (value % modulus + modulus) % modulus;
        let equation = |i: usize| -> Vec<BigInt> {
            let constant = if i == 0 { order.clone() } else { BigInt::ZERO };
            self.basis.iter().map(|row| modulo(row[i].into(), &prime)).chain([constant]).collect()
        };
        let mut system: Vec<_> = (0..COUNT).map(equation).collect();
        let mut determinant = BigInt::from(1);
        for j in 0..COUNT {
            let nonzero =
                (j..COUNT).find(|&i| system[i][j] != BigInt::ZERO).expect("independent rows");
            system.swap(j, nonzero);
            determinant = determinant * &system[j][j] % &prime;
            let inverse = system[j][j].modinv(&prime).expect("a unit");
            let pivot: Vec<_> = system[j].iter().map(|entry| entry * &inverse % &prime).collect();
            for equation in &mut system {
                let factor = &prime - &equation[j];
                equation
                    .iter_mut()
                    .zip(&pivot)
                    .skip(j)
                    .for_each(|(entry, p)| *entry = (&*entry + &factor * p) % &prime);
            }
            system[j] = pivot;
        }
        let centred =
            |value: &BigInt| if value.bits() > 500 { value - &prime } else { value.clone() };
        assert_eq!(
            centred(&determinant).magnitude(),
            order.magnitude(),
            "the rows span a sublattice"
        );

        let fraction =
            |equation: &Vec<BigInt>| (modulo(centred(&equation[COUNT]), &order) << bits) / &order;
        system.iter().map(|equation| fraction(equation).into_parts().1).collect()
    }
}
