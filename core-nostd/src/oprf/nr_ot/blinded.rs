//! What NR-OT's server offers.

use crate::csidh::Element;
use crate::ot::Offer;

/// Transfer i offers r_i plus each subset sum of its window of keys.
pub struct BlindedKeys {
    /// k1 … kn.
    keys: Vec<Element>,
    blinds: Vec<Element>,
}

impl BlindedKeys {
    /// Draws blinds that sum to k0 − t, so that the client's sum takes t * E0 to the PRF's value.
    ///
    /// The draws, and t, must be uniform modulo the class number. Short ones give away the keys
    /// (section 3.2 of the paper).
    pub fn new(
        mut keys: Vec<Element>,
        transfers: usize,
        t: &Element,
        mut draw: impl FnMut() -> Element,
    ) -> Self {
        let mut last = keys[0].clone();
        // Rotating leaves no stale copy beyond the vector's end, as removing would.
        keys.rotate_left(1);
        keys.truncate(keys.len() - 1);
        last -= t;
        let blind = |i: usize| {
            let blind = if i + 1 < transfers { draw() } else { last.clone() };
            last -= &blind;
            blind
        };
        Self { keys, blinds: (0..transfers).map(blind).collect() }
    }

    /// Changes t, which only the last transfer depends on.
    pub fn add_to_t(&mut self, t: &Element) {
        if let Some(last) = self.blinds.last_mut() {
            *last -= t;
        }
    }
}

impl Offer for BlindedKeys {
    fn message(&self, transfer: usize, choice: u32, message: &mut [u8]) {
        let width = self.keys.len() / self.blinds.len();
        let mut sum = self.blinds[transfer].clone();
        for bit in (0..width).filter(|bit| choice >> bit & 1 == 1) {
            sum += &self.keys[transfer * width + bit];
        }
        message.copy_from_slice(sum.to_bytes().expose());
    }
}
