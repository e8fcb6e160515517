//! BLAKE2b's rounds (RFC 7693), and Argon2's variant of them (RFC 9106): assembly on Cortex-M, and
//! plain Rust elsewhere.

core::cfg_select! {
    all(velu_assembly, target_arch = "arm") => {
        cortex_m! { fn argon2(block: &mut [u64; 128]); }
        cortex_m! { fn blake2b(words: &mut [[u64; 16]; 2], order: &[[u8; 16]; 12]); }
    }
    _ => {
        mod portable;
        use portable::{argon2, blake2b};
    }
}

/// The order in which each round takes the message's words, as offsets in bytes.
static ORDER: [[u8; 16]; 12] = {
    const SIGMA: [u64; 10] = [
        0x0123_4567_89ab_cdef,
        0xea48_9fd6_1c02_b753,
        0xb8c0_52fd_ae36_7194,
        0x7931_dcbe_265a_40f8,
        0x9057_24af_e1bc_683d,
        0x2c6a_0b83_4d75_fe19,
        0xc51f_ed4a_0763_928b,
        0xdb7e_c139_50f4_862a,
        0x6fe9_b308_c2d7_14a5,
        0xa284_7615_fb9e_3cd0,
    ];
    let (mut order, mut i) = ([[0; 16]; 12], 0);
    while i < 12 * 16 {
        order[i / 16][i % 16] = 8 * (SIGMA[i / 16 % 10] >> (60 - 4 * (i % 16)) & 15) as u8;
        i += 1;
    }
    order
};

/// Argon2's P, on a block's rows and then on its columns.
#[inline]
pub fn permute_argon2_block(block: &mut [u64; 128]) {
    argon2(block);
}

/// BLAKE2b's twelve rounds, given a block of the message and then the vector that they work on.
#[inline]
pub fn blake2b_rounds(message_and_vector: &mut [[u64; 16]; 2]) {
    blake2b(message_and_vector, &ORDER);
}
