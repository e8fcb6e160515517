//! Sums of products, column by column, on a processor without a carry flag.
//!
//! A product costs eight instructions, of which two count the carry out of the middle word. The high
//! word of a product by a constant is at most that constant, so several can share those two.

use crate::assembly::listing::Listing;

/// Where an operand comes from.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::assembly) enum Word {
    /// A pointer's register, and an index.
    At(&'static str, usize),
    Constant(u32),
}

impl Word {
    pub fn load(self, s: &mut Listing, register: &str) {
        match self {
            Self::At(base, index) => emit!(s, "lw {register}, {}({base})", 4 * index),
            Self::Constant(value) => emit!(s, "li {register}, {value:#x}"),
        }
    }
}

pub(in crate::assembly) type Product = [Word; 2];

/// The most that a product and a carry can add to the middle word.
fn bound([_, factor]: &Product) -> u64 {
    u64::from(if let Word::Constant(value) = *factor { value } else { u32::MAX })
}

enum Step {
    Add(Word),
    /// Products whose high words have a sum that fits a word.
    Group(Vec<Product>),
    /// Stores the low word times a constant.
    Multiple(Word, usize),
    /// Ends a column, and may store its low word.
    Shift(Option<usize>),
}

/// A plan for a sum. It stores to words of the frame.
#[derive(Default)]
pub(in crate::assembly) struct Columns(Vec<Step>);

impl Columns {
    /// Adds a word, which must come before the column's products.
    pub fn add(&mut self, word: Word) {
        self.0.push(Step::Add(word));
    }

    pub fn multiply(&mut self, products: impl IntoIterator<Item = Product>) {
        let mut products: Vec<_> = products.into_iter().collect();
        products.sort_by_key(|product| u64::MAX - bound(product));
        let mut groups: Vec<Vec<Product>> = Vec::new();
        for product in products {
            let fits = |group: &&mut Vec<_>| {
                group.iter().chain([&product]).map(bound).sum::<u64>() <= u32::MAX.into()
            };
            match groups.iter_mut().find(fits) {
                Some(group) => group.push(product),
                None => groups.push(vec![product]),
            }
        }
        self.0.extend(groups.into_iter().map(Step::Group));
    }

    /// Stores the column so far, times `factor`, modulo 2^32.
    pub fn multiple(&mut self, factor: u32, index: usize) {
        self.0.push(Step::Multiple(Word::Constant(factor), index));
    }

    pub fn finish(&mut self, store: Option<usize>) {
        self.0.push(Step::Shift(store));
    }

    /// Writes the code. Five registers hold the sum, and the rest keep operands.
    pub fn write(self, s: &mut Listing, registers: &[&'static str]) {
        let (&[mut low, mut middle, mut top, group, t], rest) =
            registers.split_first_chunk().expect("five registers");
        let uses = self.0.iter().flat_map(|step| match step {
            Step::Group(products) => products.concat(),
            Step::Multiple(factor, _) => vec![*factor],
            _ => vec![],
        });
        let uses: Vec<_> = uses.collect();
        let mut cache = Cache { uses: &uses, held: rest.iter().map(|&r| (r, None)).collect() };
        // The most that `middle` and `top` can hold. At zero, `top` has not been written.
        let (mut most, mut carries) = (0, 0);
        emit!(s, "li {low}, 0");
        emit!(s, "li {middle}, 0");
        for step in &self.0 {
            match *step {
                Step::Add(word) => {
                    word.load(s, t);
                    emit!(s, "add {low}, {low}, {t}");
                    emit!(s, "sltu {t}, {low}, {t}");
                    emit!(s, "add {middle}, {middle}, {t}");
                    most += 1;
                    assert!(most <= u32::MAX.into());
                }
                Step::Group(ref products) => {
                    for i in 0..products.len() {
                        let [a, b] = cache.take(s);
                        emit!(s, "mulhu {}, {a}, {b}", if i == 0 { group } else { t });
                        if i > 0 {
                            emit!(s, "add {group}, {group}, {t}");
                        }
                        emit!(s, "mul {t}, {a}, {b}");
                        emit!(s, "add {low}, {low}, {t}");
                        emit!(s, "sltu {t}, {low}, {t}");
                        emit!(s, "add {group}, {group}, {t}");
                    }
                    emit!(s, "add {middle}, {middle}, {group}");
                    most += products.iter().map(bound).sum::<u64>();
                    if most > u32::MAX.into() {
                        emit!(s, "sltu {}, {middle}, {group}", if carries == 0 { top } else { t });
                        if carries > 0 {
                            emit!(s, "add {top}, {top}, {t}");
                        }
                        carries += 1;
                    }
                }
                Step::Multiple(_, index) => {
                    let [factor] = cache.take(s);
                    emit!(s, "mul {t}, {low}, {factor}");
                    emit!(s, "sw {t}, {}(sp)", 4 * index);
                }
                Step::Shift(store) => {
                    if let Some(index) = store {
                        emit!(s, "sw {low}, {}(sp)", 4 * index);
                    }
                    if carries == 0 {
                        emit!(s, "li {top}, 0");
                    }
                    (low, middle, top, most, carries) = (middle, top, low, carries, 0);
                }
            }
        }
    }
}

/// Operands in registers. The one that is next used last gives way.
struct Cache<'a> {
    uses: &'a [Word],
    held: Vec<(&'static str, Option<Word>)>,
}

impl Cache<'_> {
    /// The registers of the next operands.
    fn take<const N: usize>(&mut self, s: &mut Listing) -> [&'static str; N] {
        let uses = self.uses;
        self.uses = &uses[N..];
        std::array::from_fn(|i| {
            let wait = |held: Option<Word>| uses.iter().position(|&word| Some(word) == held);
            let found = self.held.iter().position(|&(_, held)| held == Some(uses[i]));
            let slot = found.unwrap_or_else(|| {
                let slots = (0..self.held.len()).rev();
                let slot = slots.max_by_key(|&slot| wait(self.held[slot].1).unwrap_or(usize::MAX));
                let slot = slot.expect("a register for operands");
                self.held[slot].1 = Some(uses[i]);
                uses[i].load(s, self.held[slot].0);
                slot
            });
            self.held[slot].0
        })
    }
}
