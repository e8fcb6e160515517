//! The rounds as loops over a table, which keeps them small.

/// For each mixing of P on the rows and then on the columns, which words it takes.
static MIXES: [[u8; 4]; 128] = {
    let (mut mixes, mut n) = ([[0; 4]; 128], 0);
    while n < 4 * 128 {
        let (p, mix, input) = (n / 32, n / 4 % 8, n % 4);
        let v = 4 * input + (mix + mix / 4 * input) % 4;
        let word = if p < 8 { 16 * p + v } else { 2 * (p - 8) + v / 2 * 16 + v % 2 };
        mixes[n / 4][input] = word as u8;
        n += 1;
    }
    mixes
};

/// Mixes four words. Each of the four sums also takes what `further` makes of its number and terms.
#[inline(always)]
fn mix<const N: usize>(words: &mut [u64; N], at: &[u8; 4], further: impl Fn(usize, u64, u64) -> u64) {
    let sum = |step, a: u64, b: u64| a.wrapping_add(b).wrapping_add(further(step, a, b));
    let index = |input: usize| usize::from(at[input]) % N;
    let (i, j, k, l) = (index(0), index(1), index(2), index(3));
    let a = sum(0, words[i], words[j]);
    let d = (words[l] ^ a).rotate_right(32);
    let c = sum(1, words[k], d);
    let b = (words[j] ^ c).rotate_right(24);
    let a = sum(2, a, b);
    let d = (d ^ a).rotate_right(16);
    let c = sum(3, c, d);
    (words[i], words[j], words[k], words[l]) = (a, (b ^ c).rotate_right(63), c, d);
}

#[inline(never)]
pub(super) fn argon2(block: &mut [u64; 128]) {
    for at in &MIXES {
        mix(block, at, #[inline(always)] |_, a, b| u64::from(a as u32).wrapping_mul((b as u32).into()) << 1);
    }
}

#[inline(never)]
pub(super) fn blake2b([message, vector]: &mut [[u64; 16]; 2], order: &[[u8; 16]; 12]) {
    for (i, &[first, second]) in order.as_flattened().as_chunks().0.iter().enumerate() {
        let word = |offset: u8| message[usize::from(offset) / 8 % 16];
        let addends = [word(first), 0, word(second), 0];
        mix(vector, &MIXES[i % 8], |step, _, _| addends[step]);
    }
}
