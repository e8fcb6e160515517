//! SIDH's prime field. An element is x · 2^768 mod p, always fully reduced.

#[rustfmt::skip]
mod constants;

use constants::P;

use super::element::{Element, Form, Routines};
use super::words;

type Words = [u64; 12];

pub(super) enum Montgomery {}

impl Form<12> for Montgomery {
    const ONE: Words = constants::R;

    fn decode<R: Routines<12>>(words: Words) -> Words {
        R::mul(&words, &constants::R_SQUARED)
    }

    fn encode<R: Routines<12>>(a: &Words) -> Words {
        R::mul(a, &words::small(1))
    }

    fn invert<R: Routines<12>>(a: &Element<R, 12>) -> Element<R, 12> {
        inverse!(a, P, 747)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Portable {}

impl Routines<12> for Portable {
    type Form = Montgomery;

    fn add(a: &Words, b: &Words) -> Words {
        words::subtract_once(&words::add(a, b).0, &P)
    }

    fn sub(a: &Words, b: &Words) -> Words {
        words::sub_modulo(a, b, &P)
    }

    fn mul(a: &Words, b: &Words) -> Words {
        let [low, high] = words::mul(a, b);
        let mut halves = [low, [0; _]];
        let wide = halves.as_flattened_mut();
        for i in 0..P.len() {
            // −1/p is 1 modulo 2^64, so a word is itself the multiple of p that clears it.
            let multiple = wide[i];
            wide[i + P.len()] = words::add_row(&mut wide[i..], multiple, &P);
        }
        Self::add(&halves[1], &high)
    }
}

/// A 32-bit processor has no assembly for this field.
#[cfg(all(velu_assembly, target_pointer_width = "32"))]
pub(super) type Assembly = Portable;

#[cfg(all(velu_assembly, target_pointer_width = "64"))]
#[derive(Clone, Copy)]
pub(super) enum Assembly {}

#[cfg(all(velu_assembly, target_pointer_width = "64"))]
impl Routines<12> for Assembly {
    type Form = Montgomery;

    forward!(Words: add(a, b), sub(a, b), mul(a, b));
}

#[cfg(all(velu_assembly, target_pointer_width = "64"))]
mod routines {
    called!(add(a, b): [u64; 12]);
    called!(sub(a, b): [u64; 12]);
    called!(mul(a, b): [u64; 12]);
}
