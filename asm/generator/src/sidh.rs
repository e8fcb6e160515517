//! Three-party SIDH's prime, and its torsion bases and strategies on y² = x³ + x.

use std::ops::{Add, Mul, Sub};
use std::sync::LazyLock;

use num_bigint::BigUint;

use crate::files::{File, HEADER};

struct Torsion {
    name: &'static str,
    prime: u32,
    exponent: u32,
    /// The degree of one isogeny.
    degree: u32,
    /// The costs, in multiplications modulo p, of multiplying a point by `degree` and of mapping one.
    costs: (usize, usize),
}

const TORSIONS: [Torsion; 3] = [
    Torsion { name: "A", prime: 2, exponent: 260, degree: 4, costs: (32, 22) },
    Torsion { name: "B", prime: 3, exponent: 153, degree: 3, costs: (32, 16) },
    Torsion { name: "C", prime: 5, exponent: 105, degree: 5, costs: (48, 28) },
];

static P: LazyLock<BigUint> = LazyLock::new(modulus);

pub fn modulus() -> BigUint {
    TORSIONS.iter().map(Torsion::order).product::<BigUint>() - 1u8
}

/// Twelve words as an array, whose closing bracket is indented by `indent`.
pub fn words(value: &BigUint, indent: usize) -> String {
    let mut words: Vec<_> = value.iter_u64_digits().map(|word| format!("{word:#018x},")).collect();
    words.resize(12, "0,".into());
    let lines = words.chunks(4).map(|line| format!("{:indent$}    {}\n", "", line.join(" ")));
    format!("[\n{}{:indent$}]", lines.collect::<String>(), "")
}

/// An element of F(p²): its real part, and its imaginary one.
#[derive(Clone, PartialEq)]
struct Complex(BigUint, BigUint);

impl Add for &Complex {
    type Output = Complex;
    fn add(self, other: Self) -> Complex {
        Complex((&self.0 + &other.0) % &*P, (&self.1 + &other.1) % &*P)
    }
}

impl Sub for &Complex {
    type Output = Complex;
    fn sub(self, other: Self) -> Complex {
        self + &Complex(&*P - &other.0, &*P - &other.1)
    }
}

impl Mul for &Complex {
    type Output = Complex;
    fn mul(self, other: Self) -> Complex {
        let re = &self.0 * &other.0 + &self.1 * (&*P - &other.1);
        Complex(re % &*P, (&self.0 * &other.1 + &self.1 * &other.0) % &*P)
    }
}

impl Complex {
    fn small(re: u32, im: u32) -> Self {
        Self(re.into(), im.into())
    }

    fn square(&self) -> Self {
        self * self
    }

    fn norm(&self) -> BigUint {
        (&self.0 * &self.0 + &self.1 * &self.1) % &*P
    }

    /// 1 / self, or `None` for zero.
    fn inverse(&self) -> Option<Self> {
        Some(&Self(self.0.clone(), &*P - &self.1) * &Self(self.norm().modinv(&P)?, BigUint::ZERO))
    }

    /// A square root, if there is one.
    ///
    /// With n² the norm, (self + n)² = self · 2(re + n), and that last factor is real.
    fn sqrt(&self) -> Option<Self> {
        let real_root = |value: BigUint| value.modpow(&((&*P + 1u8) / 4u8), &P);
        let shifted = self + &Self(real_root(self.norm()), BigUint::ZERO);
        let root = &shifted * &Self(real_root(&shifted.0 * 2u8), BigUint::ZERO).inverse()?;
        [&root * &Self::small(0, 1), root].into_iter().find(|root| root.square() == *self)
    }

    /// The x of a multiple of the point that has this x; `None` at infinity.
    fn times(&self, scalar: &BigUint) -> Option<Self> {
        let (zero, one) = (Self::small(0, 0), Self::small(1, 0));
        let mut pair = [(one.clone(), zero), (self.clone(), one)];
        for bit in (0..scalar.bits()).rev().map(|i| usize::from(scalar.bit(i))) {
            let [(x, z), (u, w)] = [&pair[bit], &pair[1 - bit]];
            let sum = ((&(x * u) - &(z * w)).square(), self * &(&(x * w) - &(z * u)).square());
            let (xx, zz) = (x.square(), z.square());
            let twice = ((&xx - &zz).square(), &(&(x * z) * &Self::small(4, 0)) * &(&xx + &zz));
            (pair[bit], pair[1 - bit]) = (twice, sum);
        }
        Some(&pair[0].0 * &pair[0].1.inverse()?)
    }
}

/// The curve's points with x = 1 + 2i, 2 + 2i and so on, up to far more than a search needs.
fn points() -> impl Iterator<Item = (Complex, Complex)> {
    let on_curve = |x: Complex| (&(&x.square() * &x) + &x).sqrt().map(|y| (x, y));
    (1..100).map(|re| Complex::small(re, 2)).filter_map(on_curve)
}

impl Torsion {
    fn order(&self) -> BigUint {
        BigUint::from(self.prime).pow(self.exponent)
    }

    /// The x of P, Q and P − Q: multiples of the first two of `points` that give a basis.
    ///
    /// For the prime 2, Q lies above (0, 0). Then no P + kQ does, which 4-isogenies rely on.
    fn basis(&self) -> [Complex; 3] {
        let cofactor = (&*P + 1u8) / self.order();
        let lowest = |x: &Complex| x.times(&((&*P + 1u8) / self.prime));
        let fits = |low: &Complex| self.prime != 2 || *low == Complex::small(0, 0);
        let (q, low) = points()
            .find_map(|point| lowest(&point.0).filter(fits).map(|low| (point, low)))
            .expect("one point in four fits");
        let line = [low.times(&2u8.into()), Some(low), None];
        let p = points().find(|(x, _)| !line.contains(&lowest(x))).expect("most points fit");

        let slope = &(&p.1 + &q.1) * &(&p.0 - &q.0).inverse().expect("P is not ±Q");
        let difference = &(&slope.square() - &p.0) - &q.0;
        [p.0, q.0, difference].map(|x| x.times(&cofactor).expect("the points have full order"))
    }

    /// The optimal strategy (De Feo, Jao and Plût). Entry n splits a walk of n isogenies: it is how
    /// many come first, from a multiple of the kernel point.
    fn strategy(&self) -> Vec<usize> {
        let (multiply, map) = self.costs;
        let mut best = vec![(0, 0); 2];
        for steps in 2..=self.order().bits() as usize {
            if BigUint::from(self.degree).pow(steps as u32) > self.order() {
                break;
            }
            let cost = |first: usize| {
                best[first].0 + best[steps - first].0 + (steps - first) * multiply + first * map
            };
            let cheapest = (1..steps).map(|first| (cost(first), first)).min();
            best.extend(cheapest);
        }
        best.into_iter().map(|(_, first)| first).collect()
    }
}

/// The most points that wait while a strategy is followed.
fn depth(strategy: &[usize], steps: usize) -> usize {
    match strategy[steps] {
        0 => 0,
        first => depth(strategy, steps - first).max(1 + depth(strategy, first)),
    }
}

pub fn tables() -> File {
    let (mut text, mut deepest) = (format!("// {HEADER}\n\nuse super::torsion::Torsion;\n"), 0);
    for torsion in &TORSIONS {
        let strategy = torsion.strategy();
        deepest = deepest.max(depth(&strategy, strategy.len() - 1));
        text += &format!("\npub(super) const {}: Torsion = Torsion {{\n", torsion.name);
        text += &format!("    degree: {},\n", torsion.degree);
        text += &format!("    key_bits: {},\n    strategy: &[\n", torsion.order().bits() - 1);
        for line in strategy.chunks(20) {
            let entries: Vec<_> = line.iter().map(|first| format!("{first},")).collect();
            text += &format!("        {}\n", entries.join(" "));
        }
        text += "    ],\n    basis: [\n";
        for Complex(re, im) in torsion.basis() {
            text += &format!("        [{}, {}],\n", words(&re, 8), words(&im, 8));
        }
        text += "    ],\n};\n";
    }
    text += &format!("\npub(super) const MAX_WAITING: usize = {deepest};\n");
    File::new("core-nostd/src/sidh/tables.rs", text)
}
