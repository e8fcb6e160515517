//! Inner products of 16-bit integers, which are the bulk of reducing a class-group element.

/// Eight entries of a vector.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Octet(pub [i16; 8]);

/// The inner products of `row` with four vectors, modulo 2^32, and as far as both reach.
#[inline(always)]
pub fn dots(row: &[Octet], vectors: &[[Octet; 4]]) -> [i32; 4] {
    let length = row.len().min(vectors.len());
    if length == 0 { [0; 4] } else { sum(&row[..length], &vectors[..length]) }
}

core::cfg_select! {
    all(velu_assembly, target_arch = "arm") => {
        #[inline(always)]
        fn sum(row: &[Octet], vectors: &[[Octet; 4]]) -> [i32; 4] {
            #[unsafe(naked)]
            #[cfg_attr(velu_ram_code, unsafe(link_section = ".data.velu_ram_code.dots"))]
            unsafe extern "C" fn smlad(sums: &mut [i32; 4], row: *const Octet, end: *const Octet, vectors: *const [Octet; 4]) {
                core::arch::naked_asm!(
                    ".cpu cortex-m4",
                    "push {{r0, r2, r4-r11, lr}}",
                    ".irp sum, r0, r2, r12, lr",
                    "mov \\sum, #0",
                    ".endr",
                    "2: ldm r1!, {{r4-r7}}",
                    ".irp sum, r0, r2, r12, lr",
                    "ldm r3!, {{r8-r11}}",
                    "smlad \\sum, r4, r8, \\sum",
                    "smlad \\sum, r5, r9, \\sum",
                    "smlad \\sum, r6, r10, \\sum",
                    "smlad \\sum, r7, r11, \\sum",
                    ".endr",
                    "ldr r4, [sp, #4]",
                    "cmp r1, r4",
                    "bne 2b",
                    "pop {{r1, r3}}",
                    "stm r1, {{r0, r2, r12, lr}}",
                    "pop {{r4-r11, pc}}",
                )
            }
            let (mut sums, row) = ([0; 4], row.as_ptr_range());
            // SAFETY: `dots` has given both slices one length, which is not zero.
            unsafe { smlad(&mut sums, row.start, row.end, vectors.as_ptr()) };
            sums
        }
    }
    all(target_arch = "x86_64", target_feature = "sse2") => {
        #[inline]
        fn sum(row: &[Octet], vectors: &[[Octet; 4]]) -> [i32; 4] {
            use core::arch::x86_64::{__m128i, _mm_add_epi32, _mm_madd_epi16};
            use core::mem::transmute;

            // SAFETY: the target has SSE2, and any sixteen bytes are a value of each of these types.
            core::array::from_fn(|k| unsafe {
                let lanes = |octet: &Octet| transmute::<Octet, __m128i>(*octet);
                let sums = row.iter().zip(vectors).fold(lanes(&Octet([0; 8])), |sums, (a, b)| {
                    _mm_add_epi32(sums, _mm_madd_epi16(lanes(a), lanes(&b[k])))
                });
                transmute::<__m128i, [i32; 4]>(sums).into_iter().fold(0, i32::wrapping_add)
            })
        }
    }
    _ => {
        use portable as sum;
    }
}

#[allow(dead_code, reason = "only some targets, and the test, use it")]
fn portable(row: &[Octet], vectors: &[[Octet; 4]]) -> [i32; 4] {
    let mut sums = [0i32; 4];
    for (entries, [a, b, c, d]) in row.iter().zip(vectors) {
        for (i, &entry) in entries.0.iter().enumerate() {
            let add = |sum: i32, vector: &Octet| {
                sum.wrapping_add(i32::from(entry).wrapping_mul(vector.0[i].into()))
            };
            sums = [add(sums[0], a), add(sums[1], b), add(sums[2], c), add(sums[3], d)];
        }
    }
    sums
}

#[test]
fn this_processor_agrees_with_the_portable_twin() {
    let mut state = 1u32;
    let mut octet = || {
        Octet([0; 8].map(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            [i16::MIN, i16::MAX, (state >> 8) as i16, (state >> 12) as i16][(state >> 30) as usize]
        }))
    };
    let (row, vectors) = ([(); 10].map(|()| octet()), [(); 9].map(|()| [(); 4].map(|()| octet())));
    for length in 0..=row.len() {
        assert_eq!(dots(&row[..length], &vectors), portable(&row[..length], &vectors));
    }
}
