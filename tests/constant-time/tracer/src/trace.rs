//! The blocks that a run executed and the addresses that it touched, in little memory.

/// A running hash of every event, and its top byte as it stood at each block.
#[derive(Default)]
pub struct Trace {
    hash: u64,
    checkpoints: Vec<u8>,
    pub accesses: u64,
    /// What this one is compared with as it grows.
    reference: Option<Box<Trace>>,
    /// The first block whose checkpoint is not the reference's, after the block before it.
    pub diverged_at: Option<[u64; 2]>,
    previous: u64,
}

impl Trace {
    pub fn compared_with(reference: Self) -> Self {
        Self { reference: Some(Box::new(reference)), ..Self::default() }
    }

    /// A bijection of the hash for each event, so a single differing event always shows.
    fn mix(&mut self, event: u64) {
        self.hash = (self.hash.rotate_left(23) ^ event).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    pub fn access(&mut self, address: u64) {
        self.mix(address);
        self.accesses += 1;
    }

    pub fn block(&mut self, address: u64) {
        self.mix(address);
        let checkpoint = (self.hash >> 56) as u8;
        if let Some(reference) = &self.reference
            && reference.checkpoints.get(self.blocks()) != Some(&checkpoint)
        {
            self.diverged_at.get_or_insert([self.previous, address]);
        }
        self.previous = address;
        self.checkpoints.push(checkpoint);
    }

    pub fn blocks(&self) -> usize {
        self.checkpoints.len()
    }

    pub fn matches_reference(&self) -> bool {
        self.diverged_at.is_none()
            && self.reference.as_ref().is_some_and(|reference| reference.hash == self.hash)
    }
}
