//! The fields of CSIDH-1024 and CSIDH-2048, written once for three architectures.
//!
//! Unrolled, one multiplication would outgrow a Cortex-M's cache and an x86-64's cache of decoded
//! instructions. So these routines loop, and a multiplication is three of them: `product`, `divide`
//! and `add`. Every argument is a pointer, and the first is the result.

mod aarch64;
mod armv8m;
mod karatsuba;
mod linear;
mod machine;
mod passes;
mod x86_64;

use aarch64::Aarch64;
use armv8m::Armv8m;
use karatsuba::Karatsuba;
use machine::Machine;
use num_bigint::BigUint;
use x86_64::X86_64;

use super::listing::Listing;
use crate::csidh::Csidh;
use crate::files::File;

/// Karatsuba's method pays only for a product of 2048 bits in 64-bit words, where it saves an x86-64 a
/// tenth. It makes a square and a shorter product slower. A Cortex-M's UMAAL costs less than its
/// additions do, so there it saves instructions and loses modelled cycles.
pub(super) fn files(csidh: &Csidh) -> Vec<File> {
    fn on_64_bits<M: Karatsuba>(csidh: &Csidh) -> [File; 6] {
        routines::<M>(
            csidh,
            if csidh.bits < 2048 { passes::product::<M> } else { karatsuba::product::<M> },
        )
    }
    let armv8m = routines::<Armv8m>(csidh, passes::product::<Armv8m>);
    [on_64_bits::<X86_64>(csidh), on_64_bits::<Aarch64>(csidh), armv8m]
        .into_iter()
        .flatten()
        .collect()
}

fn routines<M: Machine>(csidh: &Csidh, product: fn(&mut Listing, usize)) -> [File; 6] {
    let (p, words) = (csidh.modulus(), csidh.bits / M::WORD_BITS);
    // A sum of two elements has no carry, and the high half of a sum of products is below 2p.
    let radix = BigUint::from(1u8) << csidh.bits;
    assert!(&p * 2u8 < radix && &p * csidh.limits.babies < &radix * 2u8);
    let double = |summary, body: fn(&mut Listing, usize)| {
        let mut s = Listing::new(summary);
        body(&mut s, words);
        s
    };
    let with_modulus = |s: Listing| s.with_modulus(&p, M::WORD_BITS);
    [
        ("add", with_modulus(linear::add::<M>(words))),
        ("sub", with_modulus(linear::sub::<M>(words))),
        ("accumulate", linear::accumulate::<M>(words)),
        (
            "product",
            double("(r, a, b): r = a * b, of double length; r is apart from a and b", product),
        ),
        (
            "square",
            double("(r, a): r = a^2, of double length; r is apart from a", passes::square::<M>),
        ),
        ("divide", with_modulus(passes::divide::<M>(words))),
    ]
    .map(|(name, s)| File::new(&format!("asm/src/p{}/{}/{name}.s", csidh.bits, M::NAME), s.0))
}
