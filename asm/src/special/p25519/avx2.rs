//! X25519's ladder in AVX2. The generator's file of the same name has the method.

use core::array;

type Words = [u64; 4];

const LIMBS: usize = 10;
const STEPS: usize = 255;

/// All that the routine writes.
#[repr(C, align(32))]
struct Vectors {
    /// Each limb of X and Z for one point, and then for the other.
    points: [[u64; 4]; LIMBS],
    /// In the upper halves of the first five, two limbs each of 1 and of the difference's x.
    difference: [[u32; 8]; LIMBS],
    scratch: [[u64; 4]; 6 * LIMBS],
}

#[unsafe(naked)]
unsafe extern "sysv64" fn steps(vectors: &mut Vectors, swaps: &[u32; STEPS]) {
    core::arch::naked_asm!(include_str!("x86_64/ladder.s"), options(raw))
}

/// The bit at which a limb starts.
const fn start(limb: usize) -> usize {
    (51 * limb).div_ceil(2)
}

fn limb(value: &Words, i: usize) -> u64 {
    let (word, shift) = (start(i) / 64, start(i) % 64);
    let both = u128::from(*value.get(word + 1).unwrap_or(&0)) << 64 | u128::from(value[word]);
    (both >> shift) as u64 & ((1 << (start(i + 1) - start(i))) - 1)
}

/// Only the top limb may exceed its bits, and by less than one, so no two overlap.
fn from_limbs(limbs: [u64; LIMBS]) -> Words {
    let mut value = [0; 5];
    for (i, limb) in limbs.into_iter().enumerate() {
        let both = u128::from(limb) << (start(i) % 64);
        value[start(i) / 64] |= both as u64;
        value[start(i) / 64 + 1] |= (both >> 64) as u64;
    }
    array::from_fn(|i| value[i])
}

/// X and Z of a multiple, if the processor has AVX2. `x` is below 2^255, and so is the scalar,
/// which is even.
pub(super) fn ladder(x: &Words, scalar: &[u8; 32]) -> Option<[Words; 2]> {
    cpufeatures::new!(avx2, "avx2");
    if !avx2::get() {
        return None;
    }
    let one = |i: usize| u64::from(i == 0);
    let two_limbs = |i| [0, 0, 0, 0, one(i), limb(x, i), 0, limb(x, i + 1)].map(|limb| limb as u32);
    let mut vectors = Vectors {
        points: array::from_fn(|i| [one(i), 0, limb(x, i), one(i)]),
        difference: array::from_fn(|i| two_limbs(2 * i % LIMBS)),
        scratch: [[0; 4]; _],
    };
    let mut swaps = [0; 256];
    let mut above = 0;
    for (eight, &byte) in swaps.as_chunks_mut::<8>().0.iter_mut().zip(scalar.iter().rev()) {
        let changes = u32::from(byte) ^ (above << 8 | u32::from(byte)) >> 1;
        (*eight, above) = (array::from_fn(|i| changes << 2 >> (7 - i) & 4), byte.into());
    }
    // SAFETY: the processor has AVX2, and the routine touches only its arguments.
    unsafe { steps(&mut vectors, swaps.last_chunk()?) };
    let result = [0, 1].map(|lane| from_limbs(array::from_fn(|i| vectors.points[i][lane])));
    (vectors.points, vectors.scratch, swaps) = ([[0; 4]; _], [[0; 4]; _], [0; _]);
    core::hint::black_box((&vectors, &swaps));
    Some(result)
}
