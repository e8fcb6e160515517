//! X25519's whole ladder in AVX2, on the four coordinates at once, after Hisil, Egrice and Yassi
//! (2020) and Nath and Sarkar (2020). A step is a product, a square and a product.
//!
//! An element has ten limbs of 26 and 25 bits in turn, and a vector has one limb of four elements.
//! Sums and shuffles work on two limbs at a time. Their results are below three times a limb's
//! range, so 19 times a limb fits 32 bits, and a column of a product fits 63.

use super::curve::A24;
use crate::assembly::listing::Listing;

const LIMBS: usize = 10;
// The arrays of ten vectors at rdi. A factor is followed by 19 times itself.
const POINTS: usize = 0;
const DIFFERENCE: usize = 1;
const PRODUCTS: usize = 2;
const SQUARES: usize = 3;
const FACTOR: usize = 4;
const LAST_FACTOR: usize = 6;

/// The left operand of a product is in ymm0 to ymm9.
const SUM: &str = "ymm10";
const TERM: &str = "ymm11";
const CARRY: &str = "ymm12";
const SPARE: &str = "ymm15";
/// A product leaves its limbs from this one on in registers too, since they are made last.
const LATE: usize = 7;
/// The two limbs that are carried into once more, at a product's end.
const WAITING: [&str; 2] = ["ymm13", "ymm14"];

fn at(array: usize, limb: usize) -> String {
    format!("[rdi + {}]", 32 * (LIMBS * array + limb))
}

fn bits(limb: usize) -> usize {
    26 - limb % 2
}

/// The routine, and the vectors of constants that follow it.
struct Ladder {
    s: Listing,
    constants: Vec<[u32; 8]>,
}

impl Ladder {
    /// The address of a vector that repeats `words`.
    fn constant(&mut self, words: &[u32]) -> String {
        let vector = std::array::from_fn(|i| words[i % words.len()]);
        if !self.constants.contains(&vector) {
            self.constants.push(vector);
        }
        format!(
            "[rax + {}]",
            32 * self.constants.iter().position(|&known| known == vector).expect("it is there")
        )
    }

    /// From limbs `2 * pair` and the next of (a, b, c, d), makes those of (a + b, a − b, c + d, c − d)
    /// in `SUM`, and of (b, a, d, c) in `TERM`. Each half of those has its even limbs first.
    fn sums_and_differences(&mut self, array: usize, pair: usize) {
        let twice_p = |limb: usize| (2 << bits(limb)) - if limb == 0 { 38 } else { 2 };
        let signs = self.constant(&[1, u32::MAX]);
        let bias = self.constant(&[0, twice_p(2 * pair), 0, twice_p(2 * pair + 1)]);
        let s = &mut self.s;
        (2 * pair..LATE.min(2 * pair + 2))
            .for_each(|limb| emit!(s, "vmovdqa ymm{limb}, {}", at(array, limb)));
        emit!(s, "vshufps {SUM}, ymm{}, ymm{}, 0x88", 2 * pair, 2 * pair + 1);
        emit!(s, "vpshufd {TERM}, {SUM}, 0xb1");
        emit!(s, "vpsignd {SUM}, {SUM}, {signs}");
        emit!(s, "vpaddd {CARRY}, {TERM}, {bias}");
        emit!(s, "vpaddd {SUM}, {SUM}, {CARRY}");
    }

    /// Stores 19 times a limb of a factor.
    fn store_multiple(&mut self, register: &str, factor: usize, limb: usize) {
        let nineteen = self.constant(&[19, 0]);
        emit!(self.s, "vpmuludq {CARRY}, {register}, {nineteen}");
        emit!(self.s, "vmovdqa {}, {CARRY}", at(factor + 1, limb));
    }

    fn store_factor(&mut self, register: &str, factor: usize, limb: usize) {
        emit!(self.s, "vmovdqa {}, {register}", at(factor, limb));
        if limb > 0 {
            self.store_multiple(register, factor, limb);
        }
    }

    /// Makes `SUM` a column of a product, or of the square if there is no `factor`.
    fn column(&mut self, column: usize, factor: Option<usize>) {
        let mut terms = Vec::new();
        for (i, j) in (0..LIMBS).map(|i| (i, (LIMBS + column - i) % LIMBS)) {
            let right = match (factor, i + j >= LIMBS) {
                (None, _) if i > j => continue,
                (None, false) => format!("ymm{j}"),
                (_, wraps) => at(factor.unwrap_or(FACTOR) + usize::from(wraps), j),
            };
            terms.push((i * j % 2 + usize::from(factor.is_none() && i < j), i, right));
        }
        terms.sort_by_key(|&(doublings, ..)| std::cmp::Reverse(doublings));
        // Two short chains of sums end sooner than one.
        let (first, second) = terms.split_at(terms.len() / 2);
        for (sum, terms) in [(SUM, first), (SPARE, second)] {
            for (n, (doublings, i, right)) in terms.iter().enumerate() {
                emit!(self.s, "vpmuludq {}, ymm{i}, {right}", if n == 0 { sum } else { TERM });
                if n > 0 {
                    emit!(self.s, "vpaddq {sum}, {sum}, {TERM}");
                }
                for _ in terms.get(n + 1).map_or(0, |next| next.0)..*doublings {
                    emit!(self.s, "vpaddq {sum}, {sum}, {sum}");
                }
            }
        }
        emit!(self.s, "vpaddq {SUM}, {SUM}, {SPARE}");
    }

    /// Leaves a limb in `target`, and the rest of `SUM` in `CARRY`.
    fn split(&mut self, limb: usize, target: &str) {
        let mask = self.constant(&[(1 << bits(limb)) - 1, 0]);
        emit!(self.s, "vpsrlq {CARRY}, {SUM}, {}", bits(limb));
        emit!(self.s, "vpand {target}, {SUM}, {mask}");
    }

    /// Carries through the columns that `column` makes. It starts with the top two, so that the
    /// slow carry from there to the bottom is not the last.
    fn product(&mut self, result: usize, column: impl Fn(&mut Self, usize)) {
        for limb in (8..LIMBS).chain(0..8) {
            column(self, limb);
            if limb == 0 {
                emit!(self.s, "vpsllq {TERM}, {CARRY}, 4");
                emit!(self.s, "vpaddq {TERM}, {TERM}, {CARRY}");
                emit!(self.s, "vpaddq {CARRY}, {CARRY}, {CARRY}");
                emit!(self.s, "vpaddq {CARRY}, {CARRY}, {TERM}");
            }
            if limb != 8 {
                emit!(self.s, "vpaddq {SUM}, {SUM}, {CARRY}");
            }
            let target = match limb {
                ..LATE => SUM,
                LATE => "ymm7",
                _ => WAITING[limb - 8],
            };
            self.split(limb, target);
            if limb < LATE {
                emit!(self.s, "vmovdqa {}, {SUM}", at(result, limb));
            }
        }
        emit!(self.s, "vpaddq {SUM}, {}, {CARRY}", WAITING[0]);
        self.split(8, "ymm8");
        emit!(self.s, "vpaddq ymm9, {CARRY}, {}", WAITING[1]);
        (LATE..LIMBS).for_each(|limb| emit!(self.s, "vmovdqa {}, ymm{limb}", at(result, limb)));
    }

    fn step(&mut self) {
        self.s.comment("(A, B, C, D) times (A, B, B, A), after the swap");
        emit!(self.s, "vpbroadcastd {TERM}, dword ptr [rsi]");
        for (order, register) in
            [[0, 2, 1, 3, 4, 6, 5, 7], [0, 2, 1, 3, 1, 3, 0, 2]].iter().zip(WAITING)
        {
            let order = self.constant(order);
            emit!(self.s, "vpxor {register}, {TERM}, {order}");
        }
        for (pair, even, odd) in (0..LIMBS / 2).map(|pair| (pair, 2 * pair, 2 * pair + 1)) {
            self.sums_and_differences(POINTS, pair);
            emit!(self.s, "vpermd ymm{even}, {}, {SUM}", WAITING[0]);
            emit!(self.s, "vpermd {SUM}, {}, {SUM}", WAITING[1]);
            emit!(self.s, "vpsrlq ymm{odd}, ymm{even}, 32");
            emit!(self.s, "vpsrlq {TERM}, {SUM}, 32");
            self.store_factor(SUM, FACTOR, even);
            self.store_factor(TERM, FACTOR, odd);
        }
        self.product(PRODUCTS, |ladder, limb| ladder.column(limb, Some(FACTOR)));

        self.s.comment("(AA, BB + a24 E, (CB + DA)^2, (CB - DA)^2), where E is AA - BB");
        for pair in 0..LIMBS / 2 {
            self.sums_and_differences(PRODUCTS, pair);
            emit!(self.s, "vpblendd {TERM}, {TERM}, {SUM}, 0x0a");
            emit!(self.s, "vpblendd {TERM}, {TERM}, {}, 0xf0", at(DIFFERENCE, pair));
            for (limb, order) in [(2 * pair, 0x50), (2 * pair + 1, 0xfa)] {
                emit!(self.s, "vpshufd ymm{limb}, {SUM}, {order:#x}");
                if limb >= LIMBS / 2 {
                    self.store_multiple(&format!("ymm{limb}"), FACTOR, limb);
                }
                emit!(self.s, "vpshufd {SPARE}, {TERM}, {order:#x}");
                self.store_factor(SPARE, LAST_FACTOR, limb);
            }
        }
        let a24 = self.constant(&[0, 0, A24, 0]);
        self.product(SQUARES, |ladder, limb| {
            ladder.column(limb, None);
            emit!(ladder.s, "vpmuludq {TERM}, ymm{limb}, {a24}");
            emit!(ladder.s, "vpaddq {TERM}, {TERM}, {}", at(PRODUCTS, limb));
            emit!(ladder.s, "vpblendd {SUM}, {SUM}, {TERM}, 0x0f");
        });

        self.s.comment("those times (BB, E, 1, x)");
        (0..LATE).for_each(|limb| emit!(self.s, "vmovdqa ymm{limb}, {}", at(SQUARES, limb)));
        self.product(POINTS, |ladder, limb| ladder.column(limb, Some(LAST_FACTOR)));
    }
}

pub(super) fn ladder() -> Listing {
    let s = Listing::new("255 steps on the vectors at rdi. Each word at rsi is 4 for a swap, or 0");
    let mut ladder = Ladder { s, constants: Vec::new() };
    emit!(ladder.s, "lea rax, [rip + 9f]");
    emit!(ladder.s, "mov ecx, 255");
    (LATE..LIMBS).for_each(|limb| emit!(ladder.s, "vmovdqa ymm{limb}, {}", at(POINTS, limb)));
    ladder.s.label(2);
    ladder.step();
    let Ladder { mut s, constants } = ladder;
    for line in ["add rsi, 4", "dec ecx", "jnz 2b", "vzeroall", "ret", ".p2align 5"] {
        emit!(s, "{line}");
    }
    s.label(9);
    for vector in constants {
        emit!(s, ".long {}", vector.map(|word| format!("{word:#x}")).join(", "));
    }
    s
}
