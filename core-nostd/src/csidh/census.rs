//! Counts an action's field operations, for the floors in docs/performance.md.

use std::cell::Cell;

use velu_asm::ct::Mask;
use velu_asm::{Arithmetic, Field, FieldVector, p512};

use super::action::Actions;
use super::tables::KEY_PLAN;
use super::{Curve, SecretKey};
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

struct Census<'a>(Actions<'a, 'static, 1>);

impl p512::Job for Census<'_> {
    type Output = ();

    fn run<F: Field<Bytes = [u8; p512::BYTES]>>(self) {
        self.0.walk::<Counted<F>>();
    }
}

#[test]
#[ignore = "a measurement"]
fn an_action_takes_fewer_reductions_than_ctidh_takes_multiplications() {
    const RUNS: usize = 200;
    let cx = &mut Context::seeded(1);
    for _ in 0..RUNS {
        let layouts = [Some(KEY_PLAN.lay_out(SecretKey::random(cx).exponents()))];
        p512::run(Census(Actions { plan: &KEY_PLAN, layouts, curves: &mut [Curve::BASE], cx }));
    }
    let [products, squares, reductions, sums] = COUNTS.get().map(|count| count / RUNS);
    println!("{products} products, {squares} squares, {reductions} reductions, {sums} sums");
    assert!(reductions < 438_000);
}
