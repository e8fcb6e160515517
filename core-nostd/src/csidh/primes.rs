//! The small primes, looked up without showing which.

use core::ops::RangeInclusive;

use velu_asm::ct::Mask;

use super::tables::PRIMES;
use crate::montgomery::Chain;

/// The prime with a secret index, which lies in the public range `among`, and its chain.
pub(super) fn select(index: u32, among: RangeInclusive<usize>) -> (u32, Chain) {
    let (mut value, mut chain) = (0, Chain { bits: 0, length: 0, shortest: u32::MAX, longest: 0 });
    for (i, prime) in among.clone().zip(&PRIMES[among]) {
        let (this, length) = (Mask::equal(i as u32, index), u32::from(prime.length));
        value = this.select(prime.value.into(), value);
        chain.bits = this.select(prime.chain.into(), chain.bits);
        chain.length = this.select(length, chain.length);
        (chain.shortest, chain.longest) = (chain.shortest.min(length), chain.longest.max(length));
    }
    (value, chain)
}
