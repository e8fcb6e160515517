//! The constants of a CSIDH field, which every back end shares.

use num_bigint::BigUint;

use super::armv8m;
use crate::csidh::Csidh;
use crate::files::{File, HEADER};

/// The bits of a limb of AVX-512 IFMA. Ten of them hold 512 bits.
const LIMB_BITS: usize = 52;

pub(super) fn file(csidh: &Csidh) -> File {
    let (p, words, limbs) = (csidh.modulus(), csidh.bits / 64, csidh.bits / 512 * 10);
    let power = |bits: usize| (BigUint::from(1u8) << bits) % &p;
    let array = |name: &str, value: BigUint, bits: usize, count: usize, in_line: usize| {
        let digit = |i: usize| (&value >> (bits * i)) % (1u128 << bits);
        let digits: Vec<_> =
            (0..count).map(|i| format!("{:#01$x},", digit(i), 2 + bits / 4)).collect();
        let lines: String =
            digits.chunks(in_line).map(|line| format!("    {}\n", line.join(" "))).collect();
        format!("pub(super) const {name}: [u64; {count}] = [\n{lines}];\n")
    };
    let narrow = |name, value| array(name, value, 64, words, 4);
    let wide = |name, value| array(name, value, LIMB_BITS, limbs, 5);

    let mut items = vec![
        format!("// {HEADER}\n"),
        narrow("P", p.clone()),
        narrow("R", power(csidh.bits)),
        narrow("R_SQUARED", power(2 * csidh.bits)),
    ];
    if csidh.bits == 512 {
        let cortex_m = "#[cfg(all(velu_assembly, target_arch = \"arm\"))]\n".to_owned();
        items.push(cortex_m.clone() + &narrow("LONG_R", power(armv8m::RADIX_BITS)));
        items.push(cortex_m + &narrow("LONG_R_SQUARED", power(2 * armv8m::RADIX_BITS)));
    }
    items.extend([
        format!("pub(super) const MINUS_P_INVERSE: u64 = {:#018x};\n", minus_inverse(&p)),
        format!("pub(super) const MAX_TERMS: usize = {};\n", csidh.limits.babies),
        wide("WIDE_P", p.clone()),
        wide("WIDE_R", power(LIMB_BITS * limbs)),
        wide("WIDE_R_SQUARED", power(2 * LIMB_BITS * limbs)),
    ]);
    File::new(&format!("asm/src/p{}/constants.rs", csidh.bits), items.join("\n"))
}

/// −1/p modulo 2^64.
pub(super) fn minus_inverse(p: &BigUint) -> u64 {
    p.modinv(&BigUint::from(1u128 << 64)).expect("p is odd").to_u64_digits()[0].wrapping_neg()
}
