//! Counts an action's field operations, for the floors in docs/performance.md.

use std::cell::Cell;

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, Field, FieldVector, Job, Prime};

use super::action::Actions;
use super::{Bytes, Csidh512, Key, Parameters, Supersingular};
use crate::Context;

thread_local! {
    /// Products of two elements, squares, reductions, and additions or subtractions.
    static COUNTS: Cell<[usize; 4]> = const { Cell::new([0; 4]) };
}

#[derive(Clone, Copy)]
struct Counted<F>(F);

fn counted<F>(result: F, more: [usize; 4]) -> Counted<F> {
    COUNTS.set(core::array::from_fn(|i| COUNTS.get()[i] + more[i]));
    Counted(result)
}

impl<F: Field> Arithmetic for Counted<F> {
    type Masks = Mask;

    const ZERO: Self = Self(F::ZERO);
    const ONE: Self = Self(F::ONE);

    fn add(&self, other: &Self) -> Self {
        counted(self.0.add(&other.0), [0, 0, 0, 1])
    }

    fn sub(&self, other: &Self) -> Self {
        counted(self.0.sub(&other.0), [0, 0, 0, 1])
    }

    fn mul(&self, other: &Self) -> Self {
        counted(self.0.mul(&other.0), [1, 0, 1, 0])
    }

    fn square(&self) -> Self {
        counted(self.0.square(), [0, 1, 1, 0])
    }

    fn is_zero(&self) -> Mask {
        self.0.is_zero()
    }

    fn assign_if(&mut self, other: &Self, mask: Mask) {
        self.0.assign_if(&other.0, mask);
    }

    fn swap_if(&mut self, other: &mut Self, mask: Mask) {
        self.0.swap_if(&mut other.0, mask);
    }
}

impl<F: Field> FieldVector for Counted<F> {
    type Scalar = Self;

    fn gather(mut element: impl FnMut(usize) -> Self) -> Self {
        element(0)
    }

    fn extract(&self, _: usize) -> Self {
        *self
    }

    fn mul_assign(&mut self, other: &Self) {
        *self = self.mul(other);
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        let plain = |terms: &[Self]| terms.iter().map(|term| term.0).collect::<Vec<_>>();
        counted(F::dot(&plain(a), &plain(b)), [a.len(), 0, 1, 0])
    }
}

impl<F: Field> Field for Counted<F> {
    type Bytes = F::Bytes;

    const MODULUS: F::Bytes = F::MODULUS;

    fn from_bytes(bytes: &F::Bytes) -> (Self, Mask) {
        let (element, canonical) = F::from_bytes(bytes);
        (counted(element, [1, 0, 1, 0]), canonical)
    }

    fn to_bytes(&self) -> F::Bytes {
        self.0.to_bytes()
    }

    fn legendre_vartime(&self) -> i8 {
        self.0.legendre_vartime()
    }
}

struct Census<'a, P: Parameters>(Actions<'a, 'static, P, 1>);

impl<P: Parameters> Job<P::Field> for Census<'_, P> {
    type Output = ();

    fn run<F: Field<Bytes = Bytes<P>>>(self) {
        self.0.walk::<Counted<F>>();
    }
}

/// Prints the mean counts of an action, and gives that of the reductions.
fn reductions<P: Parameters>(runs: usize) -> usize {
    let (cx, plan) = (&mut Context::seeded(1), P::KEY_PLAN);
    for _ in 0..runs {
        let layouts = [Some(plan.lay_out(Key::<P>::random(cx).exponents().as_ref()))];
        P::Field::run(Census::<P>(Actions { plan, layouts, curves: &mut [P::Curve::BASE], cx }));
    }
    let [products, squares, reductions, sums] = COUNTS.take().map(|count| count / runs);
    let bits = 512 * usize::from(P::CODE);
    println!(
        "{bits} bits: {products} products, {squares} squares, {reductions} reductions, {sums} sums"
    );
    reductions
}

#[test]
#[ignore = "a measurement"]
fn an_action_takes_fewer_reductions_than_ctidh_takes_multiplications() {
    assert!(reductions::<Csidh512>(200) < 438_000);
    #[cfg(feature = "csidh-1024")]
    assert!(reductions::<super::large::Csidh1024>(100) < 375_000);
    // This count is dCTIDH's.
    #[cfg(feature = "csidh-2048")]
    assert!(reductions::<super::large::Csidh2048>(50) < 317_000);
}
