//! The curve −x² + y² = 1 + dx²y², in the extended coordinates of Hisil, Wong, Carter and Dawson
//! (2008). Its formulas hold for every pair of points.

use velu_asm::ct::Mask;
use velu_asm::special::Residue;
use zeroize::optimization_barrier;

use super::constants::TWO_D;

/// The bits in a digit of a scalar. A wider digit costs a device more to look up than it saves.
const WINDOW: usize = 3;

/// The point (x / z, y / z), with t = xy / z.
#[derive(Clone, Copy)]
pub struct Point<F> {
    pub x: F,
    pub y: F,
    pub z: F,
    pub t: F,
}

/// A point as a sum wants it: y + x, y − x, 2z and 2dt.
#[derive(Clone, Copy)]
pub struct Addend<F>([F; 4]);

impl<F: Residue<4>> Addend<F> {
    #[inline(never)]
    pub fn new(Point { x, y, z, t }: &Point<F>) -> Self {
        Self([y.add(x), y.sub(x), z.add(z), t.mul(&F::from_words(TWO_D))])
    }

    #[inline(never)]
    fn assign_if(&mut self, other: &Self, mask: Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.assign_if(other, mask));
    }

    #[inline(never)]
    fn negate_if(&mut self, mask: Mask) {
        let [plus, minus, _, t] = &mut self.0;
        plus.swap_if(minus, mask);
        t.assign_if(&F::ZERO.sub(t), mask);
    }
}

impl<F: Residue<4>> Point<F> {
    pub const IDENTITY: Self = Self { x: F::ZERO, y: F::ONE, z: F::ONE, t: F::ZERO };

    /// Becomes (e / g, h / f). Only a sum needs t.
    #[inline(never)]
    pub fn complete(&mut self, [e, f, g, h]: [&F; 4], with_t: bool) {
        (self.x, self.y, self.z) = (e.mul(f), g.mul(h), f.mul(g));
        if with_t {
            self.t = e.mul(h);
        }
    }

    #[inline(never)]
    fn double(&mut self, with_t: bool) {
        let (xx, yy, zz) = (self.x.square(), self.y.square(), self.z.square());
        let (g, h) = (xx.sub_product(&yy), xx.add_product(&yy));
        let (e, f) = (h.sub(&self.x.add(&self.y).square()), zz.add_product(&zz).add(&g));
        self.complete([&e, &f, &g, &h], with_t);
    }

    #[inline(never)]
    pub fn add(&mut self, Addend([plus, minus, z, t]): &Addend<F>, with_t: bool) {
        let (a, b) = (self.y.sub(&self.x).mul(minus), self.y.add(&self.x).mul(plus));
        let (c, d) = (self.t.mul(t), self.z.mul(z));
        self.complete(
            [&b.sub_product(&a), &d.sub_product(&c), &d.add_product(&c), &b.add_product(&a)],
            with_t,
        );
    }

    /// Multiplies by a little-endian scalar below 2^255.
    ///
    /// An odd scalar k is a sum of odd digits: each is 2v − 7, for three bits v of ⌊k / 2⌋ + 2^254.
    /// For an even scalar that makes one multiple too many, which is then taken off.
    #[inline(never)]
    pub fn multiply(&mut self, scalar: &[u8; 32]) {
        let mut table = [Addend::new(self); 1 << (WINDOW - 1)];
        self.double(true);
        let (mut multiple, mut addend) = (*self, table[0]);
        for i in 1..table.len() {
            multiple = *self;
            multiple.add(&table[i - 1], true);
            table[i] = Addend::new(&multiple);
        }

        let bit = |i: usize| u32::from(scalar[i / 8] >> (i % 8) & 1) | u32::from(i == 255);
        *self = Self::IDENTITY;
        for digit in (0..255 / WINDOW).rev() {
            (1..=WINDOW).for_each(|doublings| self.double(doublings == WINDOW));
            let negative = !Mask::from_bit(bit(WINDOW * (digit + 1)));
            let low = (1..WINDOW).fold(0, |low, i| low | bit(WINDOW * digit + i) << (i - 1));
            let index = low ^ negative.select(table.len() as u32 - 1, 0);
            addend = table[0];
            for (i, entry) in table.iter().enumerate().skip(1) {
                addend.assign_if(entry, Mask::equal(i as u32, index));
            }
            addend.negate_if(negative);
            self.add(&addend, digit == 0);
        }
        table[0].negate_if(Mask::TRUE);
        table[0].assign_if(&Addend::new(&Self::IDENTITY), Mask::from_bit(bit(0)));
        self.add(&table[0], true);

        // A multiple of a password's point would let whoever read it test guesses.
        multiple.wipe();
        for Addend(coordinates) in table.iter_mut().chain([&mut addend]) {
            *coordinates = [F::ZERO; 4];
            optimization_barrier(coordinates);
        }
    }

    pub fn wipe(&mut self) {
        *self = Self::IDENTITY;
        optimization_barrier(self);
    }
}
