//! One side's blinds, which it must undo in the end.

use crate::csidh::Key;
use crate::hash::Xof;
use crate::large::Size;
use crate::{Context, Secret};

/// A stack of blinds. Each is derived again when it is taken off, so any number take the same memory.
pub(super) struct Blinds {
    seed: Secret<32>,
    count: u16,
}

impl Blinds {
    pub fn new(cx: &mut Context) -> Self {
        Self { seed: cx.secret(), count: 0 }
    }

    /// A fresh blind.
    pub fn push<S: Size>(&mut self) -> Key<S> {
        self.count += 1;
        self.derive(self.count - 1)
    }

    /// The key that undoes the latest blind that is left.
    pub fn pop_inverse<S: Size>(&mut self) -> Option<Key<S>> {
        self.count = self.count.checked_sub(1)?;
        Some(self.derive(self.count).map(i8::wrapping_neg))
    }

    fn derive<S: Size>(&self, index: u16) -> Key<S> {
        let seed = Xof::new("velu opus blind").and(self.seed.expose()).and(&index.to_le_bytes());
        Key::from_seed(&seed.finish())
    }
}
