//! A lane as the Cortex-M assembly keeps it: its even bits in the low word and its odd bits in the
//! high one, each word short of a rotation to the left.

/// Exchanges the low word's upper `BITS` of every 2 · `BITS` with the high word's lower ones.
#[inline(always)]
fn exchange<const BITS: u32>([low, high]: [u32; 2]) -> [u32; 2] {
    // A mask of the lower bits would be no quicker, and compiles to `uxtb16`, which rp2350js lacks.
    let difference = (low ^ high << BITS) & const { !(u32::MAX / ((1 << BITS) + 1)) };
    [low ^ difference, high ^ difference >> BITS]
}

#[inline(always)]
fn halves(lane: u64) -> [u32; 2] {
    [lane as u32, (lane >> 32) as u32]
}

#[inline(always)]
fn whole([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
pub(super) fn encode(lane: u64, owed: [u8; 2]) -> u64 {
    let [even, odd] =
        exchange::<1>(exchange::<2>(exchange::<4>(exchange::<8>(exchange::<16>(halves(lane))))));
    whole([even.rotate_right(owed[0].into()), odd.rotate_right(owed[1].into())])
}

#[inline(always)]
pub(super) fn decode(held: u64, owed: [u8; 2]) -> u64 {
    let [even, odd] = halves(held);
    let words = [even.rotate_left(owed[0].into()), odd.rotate_left(owed[1].into())];
    whole(exchange::<16>(exchange::<8>(exchange::<4>(exchange::<2>(exchange::<1>(words))))))
}

#[test]
fn every_bit_goes_to_its_place_and_back() {
    for (bit, owed) in (0..64).flat_map(|bit| super::rotations::OWED.map(|owed| (bit, owed))) {
        let place = 32 * (bit % 2) + (bit / 2 + 32 - usize::from(owed[bit % 2])) % 32;
        assert_eq!((encode(1 << bit, owed), decode(1 << place, owed)), (1 << place, 1 << bit));
    }
}
