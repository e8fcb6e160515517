//! The group action: CTIDH (Banegas et al., 2021) with overlapping batches and one point a round.
//!
//! A round draws a point. If it lies on the curve, each batch of the positive row tries its next
//! step; if on the twist, each batch of the negative row. What happens when is decided by the
//! points and by coins, with odds that are the same for every key and every curve.
//!
//! Several actions can run side by side, one in each SIMD lane of a vector. Each keeps its own
//! schedule; a piece of work is done if any of them needs it, and the others ignore the result.
//!
//! The walk keeps its place in a [`Position`], so it can stop between any two pieces.

use core::array;
use core::ops::Range;

use velu_asm::ct::{Mask, Public, declassify};
use velu_asm::{Arithmetic, Array, Field, FieldVector, Masks};

use super::chain;
use super::dimensions::{Bytes, Dimensions};
use super::plan::{Layout, Plan};
use super::schedule::{Step, Steps, is_unused, next_steps, succeeds};
use super::slice::Allowance;
use crate::Context;
use crate::isogeny::{MAX_PUSHED, Shape, isogeny};
use crate::montgomery::{Curve, Point};

/// How far a walk has come. All of it is public.
pub(super) struct Position<P: Dimensions, const LANES: usize> {
    piece: Piece,
    /// For each lane and row, how many steps each batch took before this round.
    done: [[P::PerBatch<u8>; 2]; LANES],
    /// The row of each lane that takes part in this round.
    rows: [Option<u8>; LANES],
    /// For each lane and batch, whether its step has succeeded in this round.
    taken: [P::PerBatch<bool>; LANES],
    /// What each saved point is for.
    waiting: heapless::Vec<Subtree, MAX_PUSHED>,
}

/// What comes next in a round, which gives at most one isogeny for each batch.
#[derive(Clone, Copy)]
enum Piece {
    Sample,
    /// Removes the j-th prime from the point's order, unless a real step needs it.
    Clear(u8),
    /// The point's order divides the product of the degrees of these batches' real steps.
    Descend(Subtree),
}

/// A node of the plan's tree, with the batches beneath it.
#[derive(Clone, Copy)]
struct Subtree {
    node: u8,
    start: u8,
    end: u8,
}

impl Subtree {
    fn batches(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

impl<P: Dimensions, const LANES: usize> Position<P, LANES> {
    pub fn start() -> Self {
        Self {
            piece: Piece::Sample,
            done: [[Array::splat(0); 2]; LANES],
            rows: [None; LANES],
            taken: [Array::splat(false); LANES],
            waiting: heapless::Vec::new(),
        }
    }
}

#[cfg(any(feature = "csidh-1024", feature = "csidh-2048"))]
impl<P: Dimensions> Position<P, 1> {
    /// Counts a batch as done if its first step is a dummy, as its others then are.
    pub fn skip_dummies_vartime(&mut self, plan: &Plan, layout: &Layout<P>) {
        for (row, done) in self.done[0].iter_mut().enumerate() {
            let mut start = 0;
            for (batch, done) in plan.batches.iter().zip(done.as_mut()) {
                if !layout.step(row, batch, start).1.reveal(Public::Wire) {
                    *done = batch.steps;
                }
                start += u32::from(batch.steps);
            }
        }
    }
}

/// The field elements that a walk holds.
pub(super) struct Values<F> {
    pub curve: Curve<F>,
    point: Point<F>,
    /// Points that wait for later batches. Until then each step takes its degree out of their orders:
    /// by its isogeny, or by a multiplication if it fails. A dummy's degree was never in them.
    saved: [Point<F>; MAX_PUSHED],
}

/// How many those are.
pub(super) const VALUES: usize = 4 + 2 * MAX_PUSHED;

impl<F: Arithmetic> Values<F> {
    /// The walk writes each point before it reads it.
    pub const EMPTY: Self = {
        let point = Point { y: F::ZERO, t: F::ZERO };
        Self { curve: Curve { a: F::ZERO, d: F::ZERO }, point, saved: [point; MAX_PUSHED] }
    };

    pub fn start_at(&mut self, coefficient: &F) {
        self.curve = Curve::from_coefficient(coefficient);
    }

    pub fn each(&mut self) -> [&mut F; VALUES] {
        let Self { curve: Curve { a, d }, point: p, saved: [q, r, s] } = self;
        [a, d, &mut p.y, &mut p.t, &mut q.y, &mut q.t, &mut r.y, &mut r.t, &mut s.y, &mut s.t]
    }
}

fn random_element<F: Field>(cx: &mut Context) -> F {
    let top = F::Bytes::LEN - 1;
    loop {
        let mut bytes = cx.coins::<F::Bytes>();
        bytes[top] &= u8::MAX >> F::MODULUS.as_ref()[top].leading_zeros();
        let (element, canonical) = F::from_bytes(&bytes.0);
        if canonical.reveal(Public::RejectedDraw) {
            return element;
        }
    }
}

/// A uniform secret x for one of the wanted rows, and that row: 0 for the curve, 1 for its twist.
fn sample<F: Field>(curve: &Curve<F>, wanted: [bool; 2], cx: &mut Context) -> (F, usize) {
    loop {
        let x = random_element::<F>(cx);
        let mut blinded = curve.equation(&x).mul(&random_element::<F>(cx).square());
        declassify(&mut blinded, Public::BlindedSide);
        let symbol = blinded.legendre_vartime();
        let row = usize::from(symbol < 0);
        if symbol != 0 && wanted[row] {
            return (x, row);
        }
    }
}

/// An action in each SIMD lane that has a layout.
pub(super) struct Walk<'a, 'hook, P: Dimensions, F, const LANES: usize> {
    plan: &'a Plan,
    layouts: &'a [Option<Layout<P>>; LANES],
    position: &'a mut Position<P, LANES>,
    values: &'a mut Values<F>,
    steps: [Steps<P>; LANES],
    cx: &'a mut Context<'hook>,
}

impl<'a, 'hook, P: Dimensions, F, const LANES: usize> Walk<'a, 'hook, P, F, LANES>
where
    F: FieldVector<Scalar: Field<Bytes = Bytes<P>>>,
{
    /// Goes on while the allowance lasts, and says whether the curve has arrived.
    #[inline(never)]
    pub fn advance(
        (plan, layouts): (&'a Plan, &'a [Option<Layout<P>>; LANES]),
        (position, values): (&'a mut Position<P, LANES>, &'a mut Values<F>),
        allowance: &mut Allowance,
        cx: &'a mut Context<'hook>,
    ) -> bool {
        let mut walk = Self { plan, layouts, position, values, steps: [Array::splat(None); _], cx };
        walk.find_steps();
        while allowance.spend(walk.weight()) {
            let piece = walk.position.piece;
            walk.position.piece = match piece {
                Piece::Sample if walk.begin_round() => Piece::Clear(0),
                Piece::Sample => return true,
                Piece::Clear(j) => walk.clear(j),
                Piece::Descend(subtree) => walk.descend(subtree),
            };
        }
        false
    }

    /// About how many primes could be removed in the time of the next piece.
    fn weight(&self) -> usize {
        match self.position.piece {
            Piece::Clear(_) => 1,
            Piece::Descend(subtree) if subtree.batches().len() > 1 => subtree.batches().len(),
            Piece::Descend(leaf) => {
                let batch = &self.plan.batches[usize::from(leaf.start)];
                2 + usize::from(P::PRIMES[usize::from(batch.last)].value) / 10
            }
            // The last of these is followed by an inversion.
            Piece::Sample => 12,
        }
    }

    #[inline(never)]
    fn find_steps(&mut self) {
        for (lane, steps) in self.steps.iter_mut().enumerate() {
            *steps = match (&self.layouts[lane], self.position.rows[lane].map(usize::from)) {
                (Some(layout), Some(row)) => {
                    next_steps(self.plan, layout, row, self.position.done[lane][row].as_ref())
                }
                _ => Array::splat(None),
            };
        }
    }

    /// Counts the last round's steps, and draws a point in each lane that has any left.
    #[inline(never)]
    fn begin_round(&mut self) -> bool {
        let (Position { done, rows, taken, .. }, curve) = (&mut *self.position, &self.values.curve);
        let x = F::gather(|lane| {
            if let Some(row) = rows[lane].take() {
                let counts =
                    done[lane][usize::from(row)].as_mut().iter_mut().zip(taken[lane].as_mut());
                counts.for_each(|(done, taken)| *done += u8::from(core::mem::take(taken)));
            }
            let unfinished = done[lane].map(|row| {
                self.plan.batches.iter().zip(row.as_ref()).any(|(batch, &done)| done < batch.steps)
            });
            if self.layouts[lane].is_none() || !unfinished.contains(&true) {
                return Arithmetic::ONE;
            }
            let (x, row) = sample(&curve.extract(lane), unfinished, self.cx);
            rows[lane] = Some(row as u8);
            x
        });
        self.values.point = curve.double(&curve.double(&Point::from_xz(&x, &F::ONE)));
        self.find_steps();
        self.position.rows.iter().any(Option::is_some)
    }

    fn clear(&mut self, j: u8) -> Piece {
        let unused = Masks::from_fn(|lane| is_unused(self.steps[lane].as_ref(), j.into()));
        let Values { curve, point, .. } = &mut *self.values;
        chain::remove_known(curve, point, &P::PRIMES[usize::from(j)], unused);
        self.cx.report_progress();
        if usize::from(j) + 1 < P::PRIMES.len() {
            return Piece::Clear(j + 1);
        }
        Piece::Descend(Subtree { node: 0, start: 0, end: self.plan.batches.len() as u8 })
    }

    /// Takes a leaf's step and turns to the last point that was saved, or goes down one node.
    fn descend(&mut self, subtree: Subtree) -> Piece {
        let Subtree { node, start, end } = subtree;
        if end - start == 1 {
            self.take_step(start.into());
            let Some(next) = self.position.waiting.pop() else { return Piece::Sample };
            self.values.point = self.values.saved[self.position.waiting.len()];
            return Piece::Descend(next);
        }
        let split = self.plan.splits[usize::from(node)];
        let first = Subtree { node: node + 1, start, end: split };
        let second = Subtree { node: node + (split - start), start: split, end };
        let idle = |subtree: Subtree| {
            self.steps
                .iter()
                .flat_map(|steps| &steps.as_ref()[subtree.batches()])
                .all(Option::is_none)
        };
        if idle(second) {
            return Piece::Descend(first);
        }
        if idle(first) {
            return Piece::Descend(second);
        }
        let Values { curve, point, saved } = &mut *self.values;
        saved[self.position.waiting.len()] = *point;
        for k in second.batches() {
            let degrees = self.steps.each_ref().map(|steps| Some(steps.as_ref()[k]?.degree));
            chain::remove_hidden(curve, point, &degrees);
        }
        assert!(self.position.waiting.push(second).is_ok(), "the plans' trees are no deeper");
        Piece::Descend(first)
    }

    /// Takes the isogeny of batch `k` in each lane where the point has the degree as its order.
    #[inline(never)]
    fn take_step(&mut self, k: usize) {
        let Values { curve, point: kernel, saved } = &mut *self.values;
        let (batch, depth) = (&self.plan.batches[k], self.position.waiting.len());
        let primes = &P::PRIMES[batch.primes()];
        let (smallest, at_infinity) = (primes[0].value.into(), kernel.z().is_zero());
        let tried: [Option<Step>; LANES] = self.steps.each_ref().map(|steps| steps.as_ref()[k]);
        let steps: [_; LANES] = array::from_fn(|lane| {
            let (step, taken) = (tried[lane]?, &mut self.position.taken[lane].as_mut()[k]);
            let found = succeeds(&step, smallest, !at_infinity.get(lane), self.cx);
            *taken = found.reveal(Public::StepOutcome);
            taken.then_some(step)
        });
        let failed: [_; LANES] =
            array::from_fn(|lane| Some(tried[lane].filter(|_| steps[lane].is_none())?.degree));
        saved[..depth].iter_mut().for_each(|point| chain::remove_hidden(curve, point, &failed));
        if steps.iter().all(Option::is_none) {
            return;
        }
        let shape = Shape::new(primes.iter().map(|prime| prime.value.into()), batch.babies.into());
        let degrees = steps.map(|step| step.map_or(smallest, |step| step.degree.value));
        let real = Masks::from_fn(|lane| steps[lane].map_or(Mask::FALSE, |step| step.real));

        let mut images = *saved;
        let codomain =
            isogeny::<_, P::SqrtVelu, _>(curve, kernel, degrees, shape, &mut images[..depth]);
        curve.a.assign_if(&codomain.a, real);
        curve.d.assign_if(&codomain.d, real);
        for (point, image) in saved.iter_mut().zip(&images[..depth]) {
            point.assign_if(image, real);
        }
        self.cx.report_progress();
    }
}
