//! Field arithmetic on four architectures. The modules named for a prime write the special fields,
//! [`large`] those of the larger CSIDH primes, and those named for an architecture CSIDH-512's.
//!
//! Except on a Cortex-M, every routine of the latter takes and returns fully reduced elements. `dot` sums
//! up to five products, which needs 5p < 2 · 2^512. Except on RV32, each listing has its constants after
//! its last instruction.

#[macro_use]
mod listing;

mod aarch64;
mod armv8m;
mod blake;
mod constants;
mod division;
mod keccak;
mod large;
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

use listing::special;
use num_bigint::BigUint;

use crate::csidh::{self, CSIDH_512};
use crate::files::File;

/// The listings, and the constants that the portable twin shares with them.
pub fn files() -> Vec<File> {
    let p = CSIDH_512.modulus();
    let r = BigUint::from(1u8) << 512;
    assert!(&p * 5u8 < &r * 2u8);

    let mut files = vec![constants::file(&CSIDH_512)];
    for csidh in csidh::larger() {
        files.push(constants::file(csidh));
        files.extend(large::files(csidh));
    }
    for (folder, listings) in [("x86_64", x86_64::routines(&p)), ("aarch64", aarch64::routines())] {
        for (name, listing) in ["add", "sub", "mul", "square", "dot"].iter().zip(listings) {
            let path = format!("asm/src/p512/{folder}/{name}.s");
            files.push(File::new(&path, listing.with_modulus(&p, 64).0));
        }
    }
    for (name, listing) in armv8m::routines(&p) {
        files.push(File::new(&format!("asm/src/p512/armv8m/{name}.s"), listing.0));
    }
    for (name, listing) in rv32::routines(&p) {
        files.push(File::new(&format!("asm/src/p512/rv32/{name}.s"), listing.0));
    }
    files.extend(special("x86_64", [("division_steps", division::x86_64())]));
    files.extend([p25519::files(), p127::files(), p747::files()].into_iter().flatten());
    files.extend(keccak::files().into_iter().chain(ring::files()).chain(blake::files()));
    files.push(sha256::file());
    files
}
