//! Bernstein and Yang's division steps on single words, for a back end without assembly for them.

use crate::ct::Mask;

/// The most division steps whose matrix fits into one word beside the bits that they look at.
pub(super) const PACKED: usize = 20;

/// Twenty division steps on packed words.
#[inline(always)]
pub(super) fn division_steps(zeta: &mut isize, [mut f, mut g]: [i64; 2]) -> [i64; 2] {
    for _ in 0..PACKED {
        let positive = Mask::negative_word(*zeta).word64() as i64;
        let odd = Mask::from_bit(g as u32).word64() as i64;
        let swap = positive & odd;
        g += ((f ^ positive) - positive) & odd;
        f += g & swap;
        g >>= 1;
        *zeta = (*zeta ^ swap as isize) - 1;
    }
    [f, g]
}
