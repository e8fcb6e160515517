//! Twenty of the division steps that inversion is made of, as a template for x86-64.

use super::listing::Listing;

const STEPS: usize = 20;

/// The twenty steps, unrolled.
///
/// A step adds ±f to g if g is odd, and halves it. The sign is minus if zeta is negative, and then
/// an odd g also becomes the new f.
pub(super) fn x86_64() -> Listing {
    let mut s = Listing::new("twenty division steps on f, g and zeta");
    // g moves between two registers, and an even number of steps brings it home.
    let [mut g, mut sum] = ["{g}", "{sum}"];
    for step in 0..STEPS {
        s.comment(&format!("step {step}"));
        emit!(s, "mov {{addend}}, {{f}}");
        emit!(s, "neg {{addend}}");
        emit!(s, "{}", if step == 0 { "test {zeta}, {zeta}" } else { "dec {zeta}" });
        emit!(s, "cmovns {{addend}}, {{f}}");
        emit!(s, "lea {sum}, [{g} + {{addend}}]");
        emit!(s, "mov {{swap}}, {{zeta}}");
        emit!(s, "test {g}, 1");
        emit!(s, "cmovz {sum}, {g}");
        emit!(s, "cmovz {{swap}}, {{zero}}");
        emit!(s, "sar {{swap}}, 63");
        emit!(s, "cmovs {{f}}, {g}");
        emit!(s, "xor {{zeta}}, {{swap}}");
        emit!(s, "sar {sum}, 1");
        (g, sum) = (sum, g);
    }
    emit!(s, "dec {{zeta}}");
    s
}
