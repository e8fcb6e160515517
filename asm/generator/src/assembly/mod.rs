//! Unrolled field arithmetic on four architectures. The modules named for a prime write the
//! special fields; those named for an architecture write CSIDH-512's, in Montgomery form.
//!
//! Except on a Cortex-M, every routine of the latter takes and returns fully reduced elements. `dot` sums
//! up to five products, which needs 5p < 2 · 2^512. Except on RV32, each listing has its constants after
//! its last instruction.

#[macro_use]
mod listing;

mod aarch64;
mod armv8m;
mod blake;
mod division;
mod keccak;
mod no_fpu;
mod p127;
mod p25519;
mod p747;
mod ring;
mod rv32;
mod schedule;
mod sha256;
mod thumb;
mod x86_64;

use listing::{Modulus, special};
use num_bigint::BigUint;

use crate::csidh512;
use crate::files::{File, HEADER};

/// The listings, and the constants that the portable twin shares with them.
pub fn files() -> Vec<File> {
    let p = csidh512::modulus();
    let r = BigUint::from(1u8) << 512;
    assert!(&p * 5u8 < &r * 2u8);
    let word = BigUint::from(1u8) << 64;
    let inverse = p.modinv(&word).expect("p is odd");
    let modulus = Modulus {
        words: p.to_u64_digits(),
        minus_inverse: inverse.to_u64_digits()[0].wrapping_neg(),
    };

    let mut constants = format!("// {HEADER}\n");
    let long_r = BigUint::from(1u8) << armv8m::RADIX_BITS;
    let cortex_m = "#[cfg(all(velu_assembly, target_arch = \"arm\"))]\n";
    for (condition, name, value) in [
        ("", "P", p.clone()),
        ("", "R", &r % &p),
        ("", "R_SQUARED", &r * &r % &p),
        (cortex_m, "LONG_R", &long_r % &p),
        (cortex_m, "LONG_R_SQUARED", &long_r * &long_r % &p),
    ] {
        constants += &format!("\n{condition}pub(super) const {name}: [u64; 8] = [\n");
        for line in value.to_u64_digits().chunks(4) {
            let words: Vec<_> = line.iter().map(|word| format!("{word:#018x},")).collect();
            constants += &format!("    {}\n", words.join(" "));
        }
        constants += "];\n";
    }
    constants +=
        &format!("\npub(super) const MINUS_P_INVERSE: u64 = {:#018x};\n", modulus.minus_inverse);

    let wide_r = BigUint::from(1u8) << 520;
    for (name, value) in
        [("P", p.clone()), ("R", &wide_r % &p), ("R_SQUARED", &wide_r * &wide_r % &p)]
    {
        constants += &format!("\npub(super) const WIDE_{name}: [u64; 10] = [\n");
        for half in [0..5, 5..10] {
            let limb = |i: usize| format!("{:#015x},", (&value >> (52 * i)) % (1u64 << 52));
            constants += &format!("    {}\n", half.map(limb).collect::<Vec<_>>().join(" "));
        }
        constants += "];\n";
    }

    let mut files = vec![File::new("asm/src/p512/constants.rs", constants)];
    for (folder, listings) in [("x86_64", x86_64::routines(&p)), ("aarch64", aarch64::routines())] {
        for (name, listing) in ["add", "sub", "mul", "square", "dot"].iter().zip(listings) {
            let path = format!("asm/src/p512/{folder}/{name}.s");
            files.push(File::new(&path, listing.finish(&modulus)));
        }
    }
    for (name, listing) in armv8m::routines(&p) {
        files.push(File::new(&format!("asm/src/p512/armv8m/{name}.s"), listing.0));
    }
    for (name, listing) in rv32::routines(&modulus) {
        files.push(File::new(&format!("asm/src/p512/rv32/{name}.s"), listing.0));
    }
    files.extend(special("x86_64", [("division_steps", division::x86_64())]));
    files.extend([p25519::files(), p127::files(), p747::files()].into_iter().flatten());
    files.extend(keccak::files().into_iter().chain(ring::files()).chain(blake::files()));
    files.push(sha256::file());
    files
}
