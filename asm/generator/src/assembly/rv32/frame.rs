//! RV32's calling convention, and chains of carries.

use crate::assembly::listing::Listing;

/// Every register but the arguments a0 to a2, and ra. Those from s0 on must be saved.
pub(in crate::assembly) const REGISTERS: [&str; 24] = [
    "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a3", "a4", "a5", "a6", "a7", "s0", "s1", "s2", "s3",
    "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11",
];

/// Some words of the stack, with the saved registers above them.
pub(in crate::assembly) struct Frame {
    pub words: usize,
    /// How many of [`REGISTERS`] the routine uses.
    pub registers: usize,
}

impl Frame {
    fn saved(&self) -> &'static [&'static str] {
        &REGISTERS[12..self.registers.max(12)]
    }

    fn bytes(&self) -> usize {
        (4 * (self.words + self.saved().len())).next_multiple_of(16)
    }

    fn transfer(&self, s: &mut Listing, op: &str) {
        for (index, register) in (self.words..).zip(self.saved()) {
            emit!(s, "{op} {register}, {}(sp)", 4 * index);
        }
    }

    pub fn enter(&self, summary: &str) -> Listing {
        let mut s = Listing::new(summary);
        if self.bytes() > 0 {
            emit!(s, "addi sp, sp, -{}", self.bytes());
        }
        self.transfer(&mut s, "sw");
        s
    }

    pub fn leave(&self, mut s: Listing) -> Listing {
        self.transfer(&mut s, "lw");
        if self.bytes() > 0 {
            emit!(s, "addi sp, sp, {}", self.bytes());
        }
        emit!(s, "ret");
        s
    }
}

/// Loads or stores registers, from a pointer's word `start` on.
pub(in crate::assembly) fn transfer(
    s: &mut Listing,
    op: &str,
    words: &[&str],
    base: &str,
    start: usize,
) {
    for (index, word) in (start..).zip(words) {
        emit!(s, "{op} {word}, {}({base})", 4 * index);
    }
}

/// `words = [a1] op [a2]`, for `add` or `sub`. It leaves the carry or borrow in t0, and uses t1
/// and t2.
pub(in crate::assembly) fn chain(s: &mut Listing, op: &str, words: &[&str]) {
    for (i, word) in words.iter().enumerate() {
        emit!(s, "lw {word}, {}(a1)", 4 * i);
        emit!(s, "lw t1, {}(a2)", 4 * i);
        if i > 0 {
            emit!(s, "add t1, t1, t0");
            emit!(s, "sltu t0, t1, t0");
        }
        let carry = if i == 0 { "t0" } else { "t2" };
        if op == "add" {
            emit!(s, "add {word}, {word}, t1");
            emit!(s, "sltu {carry}, {word}, t1");
        } else {
            emit!(s, "sltu {carry}, {word}, t1");
            emit!(s, "sub {word}, {word}, t1");
        }
        if i > 0 {
            emit!(s, "add t0, t0, t2");
        }
    }
}
