//! A cuckoo filter (Fan, Andersen, Kaminsky and Mitzenmacher, 2014) that never drops a tag.
//!
//! A look-up compares eight fingerprints of 56 bits, so it is wrong less than once in 2^52.

use velu_core::internal::hash::Xof;

/// What the filter holds of a PRF output: eight bytes that choose a bucket, and a fingerprint.
pub type Tag = [u8; 8 + size_of::<Fingerprint>()];

type Fingerprint = [u8; 7];
type Bucket = [Fingerprint; 4];

pub const BUCKET_BYTES: usize = size_of::<Bucket>();
/// The most buckets in a filter, which hold well over the most items in a set.
pub const MAX_BUCKETS: usize = 1 << 25;

const EMPTY: Fingerprint = [0; 7];
const MAX_MOVES: usize = 1000;

#[derive(Clone, PartialEq, Eq)]
pub struct Filter(Vec<u8>);

fn split(tag: &Tag) -> (u64, Fingerprint) {
    let mut fingerprint: Fingerprint = std::array::from_fn(|i| tag[8 + i]);
    fingerprint[0] |= u8::from(fingerprint == EMPTY);
    (u64::from_le_bytes(std::array::from_fn(|i| tag[i])), fingerprint)
}

fn number([a, b, c, d, e, f, g]: Fingerprint) -> u64 {
    u64::from_le_bytes([a, b, c, d, e, f, g, 0])
}

/// The buckets that so many tags fill to at most 90%.
pub fn size_for(tags: usize) -> usize {
    tags * 10 / 36 + 4
}

impl Filter {
    /// A filter of `tags` that is at most 90% full, or larger if they do not fit. Its layout shows
    /// the order of the tags, so they should be sorted.
    pub fn of(tags: &[Tag]) -> Option<Self> {
        let sizes = std::iter::successors(Some(size_for(tags.len())), |size| Some(size + size / 4));
        sizes
            .take_while(|&size| size <= MAX_BUCKETS)
            .take(16)
            .find_map(|size| Self::sized(tags, size))
    }

    /// The same, but it keeps the `buckets` that clients have, if the tags fit them and fill half as
    /// much as they might.
    pub fn keeping(buckets: usize, tags: &[Tag]) -> Option<Self> {
        let is_apt = (1..=MAX_BUCKETS.min(2 * size_for(tags.len()))).contains(&buckets);
        is_apt.then(|| Self::sized(tags, buckets)).flatten().or_else(|| Self::of(tags))
    }

    fn sized(tags: &[Tag], buckets: usize) -> Option<Self> {
        tags.iter().try_fold(Self(vec![0; buckets * BUCKET_BYTES]), Self::with)
    }

    /// A hash of what it holds, whichever of its two buckets each fingerprint is in: of the lower
    /// bucket's number, in four bytes big-endian, and the fingerprint, for all of them in order.
    pub fn digest<const N: usize>(&self) -> [u8; N] {
        let slots = self.0.as_chunks().0.iter().enumerate().filter(|(_, slot)| **slot != EMPTY);
        let homes = slots.map(|(slot, &held)| ((slot / 4).min(self.other(slot / 4, held)), held));
        let mut hash = Xof::<168>::with_rate("velu psi filter 1");
        // In parts, so that it takes little memory.
        let size = self.buckets().div_ceil(4);
        for start in (0..self.buckets()).step_by(size) {
            let entry = |(home, [a, b, c, d, e, f, g]): (usize, Fingerprint)| {
                u128::from(u64::from_be_bytes([0, a, b, c, d, e, f, g])) | (home as u128) << 56
            };
            let part = homes.clone().filter(|(home, _)| (start..start + size).contains(home));
            let mut entries: Vec<_> = part.map(entry).collect();
            entries.sort_unstable();
            hash = entries.iter().fold(hash, |hash, entry| hash.and(&entry.to_be_bytes()[5..]));
        }
        *hash.finish().expose()
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        (!bytes.is_empty() && bytes.len().is_multiple_of(BUCKET_BYTES)).then_some(Self(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn buckets(&self) -> usize {
        self.0.len() / BUCKET_BYTES
    }

    fn bucket(&mut self, index: usize) -> &mut Bucket {
        &mut self.0.as_chunks_mut().0.as_chunks_mut().0[index]
    }

    /// A fingerprint's two buckets sum to the fingerprint, so either gives the other.
    fn other(&self, index: usize, fingerprint: Fingerprint) -> usize {
        ((number(fingerprint) + (self.buckets() - index) as u64) % self.buckets() as u64) as usize
    }

    fn homes(&self, tag: &Tag) -> ([usize; 2], Fingerprint) {
        let (hash, fingerprint) = split(tag);
        let first = (hash % self.buckets() as u64) as usize;
        ([first, self.other(first, fingerprint)], fingerprint)
    }

    fn replace(&mut self, index: usize, old: Fingerprint, new: Fingerprint) -> bool {
        self.bucket(index).iter_mut().find(|slot| **slot == old).map(|slot| *slot = new).is_some()
    }

    /// Inserts a tag. A full filter is given up whole, since it would have lost some other tag.
    pub fn with(mut self, tag: &Tag) -> Option<Self> {
        let ([first, mut index], mut homeless) = self.homes(tag);
        if self.replace(first, EMPTY, homeless) {
            return Some(self);
        }
        let mut walk = number(homeless);
        for _ in 0..MAX_MOVES {
            if self.replace(index, EMPTY, homeless) {
                return Some(self);
            }
            // Knuth's generator picks whom to evict.
            walk = walk.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            std::mem::swap(&mut homeless, &mut self.bucket(index)[(walk >> 62) as usize]);
            index = self.other(index, homeless);
        }
        None
    }

    /// Removes a tag, and fails if it is not there.
    pub fn without(mut self, tag: &Tag) -> Option<Self> {
        let (homes, fingerprint) = self.homes(tag);
        homes.into_iter().any(|index| self.replace(index, fingerprint, EMPTY)).then_some(self)
    }

    /// Looks a tag up. Which buckets it reads depends on the tag.
    pub fn contains_vartime(&self, tag: &Tag) -> bool {
        let ((homes, fingerprint), buckets) =
            (self.homes(tag), self.0.as_chunks().0.as_chunks::<4>().0);
        homes.into_iter().any(|index| buckets[index].contains(&fingerprint))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags(count: usize, seed: u8) -> Vec<Tag> {
        let mut cx = crate::seeded(seed);
        (0..count).map(|_| cx.nonce()).collect()
    }

    #[test]
    fn holds_every_tag_and_no_other_in_under_eight_bytes_each() {
        for count in (0..60).chain([1000, 50_000]) {
            let (ours, others) = (tags(count, count as u8), tags(count, 255));
            let filter = Filter::of(&ours).unwrap();
            assert!(ours.iter().all(|tag| filter.contains_vartime(tag)));
            assert!(!others.iter().chain([&[0; 15]]).any(|tag| filter.contains_vartime(tag)));
            assert!(count < 1000 || filter.as_bytes().len() < 8 * count);
        }
    }

    #[test]
    fn grows_until_tags_that_crowd_one_bucket_fit() {
        let mut crowd = [[0; 15]; 9];
        (1..).zip(&mut crowd).for_each(|(i, tag)| tag[8] = 6 * i);
        let filter = Filter::of(&crowd).unwrap();
        assert!(filter.buckets() > 6 && crowd.iter().all(|tag| filter.contains_vartime(tag)));
    }

    #[test]
    fn the_digest_depends_on_what_is_held_and_not_on_where() {
        let mut all = tags(1000, 1);
        let filter = Filter::of(&all).unwrap();
        all.reverse();
        let reordered = Filter::of(&all).unwrap();
        assert!(filter != reordered && filter.digest::<10>() == reordered.digest());
        let (mut flipped, mut moved) = (filter.clone(), filter.clone());
        flipped.0[700] ^= 1;
        moved.0.rotate_left(BUCKET_BYTES);
        for other in [flipped, moved, reordered.without(&all[0]).unwrap()] {
            assert_ne!(filter.digest::<10>(), other.digest());
        }
    }

    #[test]
    fn removing_a_tag_leaves_the_rest_and_overfilling_fails() {
        let all = tags(1000, 1);
        let filter =
            all[..400].iter().try_fold(Filter::of(&all).unwrap(), Filter::without).unwrap();
        assert!(all.iter().enumerate().all(|(i, tag)| filter.contains_vartime(tag) == (i >= 400)));
        assert!(filter.clone().without(&all[0]).is_none());
        assert!(tags(600, 2).iter().try_fold(filter, Filter::with).is_none());
    }
}
