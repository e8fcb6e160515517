//! SHA-256's compression function (FIPS 180-4), where there is assembly for it.

/// Compresses a block into a state.
pub type Compress = fn(&mut [u32; 8], &[u8; 64]);

/// The assembly, on a Cortex-M. Elsewhere the `sha2` crate's function is the one to use.
pub const ASSEMBLY: Option<Compress> = core::cfg_select! {
    all(velu_assembly, target_arch = "arm") => Some(|state, block| compress(state, block, &CONSTANTS)),
    _ => None,
};

#[cfg(all(velu_assembly, target_arch = "arm"))]
cortex_m! { fn compress(state: &mut [u32; 8], block: &[u8; 64], constants: &[u32; 64]); }

#[cfg(all(velu_assembly, target_arch = "arm"))]
static CONSTANTS: [u32; 64] = fractions_of_roots(3);

/// The state before the first block.
pub const INITIAL: [u32; 8] = fractions_of_roots(2);

/// The first 32 bits after the point, in the square or cube roots of the first `N` primes.
const fn fractions_of_roots<const N: usize>(degree: u32) -> [u32; N] {
    let (mut fractions, mut found, mut number) = ([0; N], 0, 2u128);
    while found < N {
        let mut divisor = 2;
        while number % divisor != 0 {
            divisor += 1;
        }
        if divisor == number {
            let (mut root, mut bit) = (0u128, 1 << 35);
            while bit > 0 {
                if (root | bit).pow(degree) <= number << (32 * degree) {
                    root |= bit;
                }
                bit >>= 1;
            }
            (fractions[found], found) = (root as u32, found + 1);
        }
        number += 1;
    }
    fractions
}
