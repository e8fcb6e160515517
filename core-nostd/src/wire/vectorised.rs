//! A host's way through a frame's bytes, by its processor's vector instructions. Byte by byte, the
//! frames of a garbled circuit cost several times its garbling.

/// The most bytes after one of COBS's codes.
const BLOCK: usize = 254;

/// The CRC-32 of the parts, end to end.
pub fn checksum<const N: usize>(parts: [&[u8]; N]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    parts.iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

/// How many bytes come before the first zero, or all of them.
pub fn before_zero(bytes: &[u8]) -> usize {
    memchr::memchr(0, bytes).unwrap_or(bytes.len())
}

/// Writes the COBS encoding of the parts, end to end, and gives its length. `None` if it does not fit.
pub fn stuff(parts: [&[u8]; 3], target: &mut [u8]) -> Option<usize> {
    // The bytes start so far up that those still to be read are never overwritten.
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let mut from = 1 + length / BLOCK;
    let target = target.get_mut(..from + length)?;
    parts.iter().fold(from, |start, part| {
        target[start..start + part.len()].copy_from_slice(part);
        start + part.len()
    });
    let mut to = 0;
    loop {
        let run = before_zero(&target[from..target.len().min(from + BLOCK)]);
        target.copy_within(from..from + run, to + 1);
        target[to] = run as u8 + 1;
        (from, to) = (from + run, to + 1 + run);
        if from == target.len() {
            return Some(to);
        }
        from += usize::from(run < BLOCK);
    }
}

#[test]
fn frames_are_the_same_as_by_the_crates_that_firmware_uses() {
    let mut cx = crate::Context::seeded(1);
    for (length, rarity) in (1..800).flat_map(|length| [0, 3, 255].map(|mask| (length, mask))) {
        let bytes =
            cx.nonce::<800>().map(|byte| if rarity == 0 { byte | 1 } else { byte & rarity });
        let (bytes, [mut ours, mut theirs]) = (&bytes[..length], [[0; 900]; 2]);
        let parts = [&bytes[..length / 3], &bytes[length / 3..], &[]];
        let ends = (stuff(parts, &mut ours).unwrap(), cobs::encode(bytes, &mut theirs));
        assert_eq!(ours[..ends.0], theirs[..ends.1]);
        assert_eq!(checksum(parts), super::frame::CRC.checksum(bytes));
    }
}
