//! A value for each client, in a table that clears away those it no longer needs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::client::Client;

/// The table. It is swept whenever it has doubled, so a sweep costs each client a constant time.
pub struct ByClient<T> {
    values: HashMap<Client, T>,
    sweep_at: usize,
}

impl<T> Default for ByClient<T> {
    fn default() -> Self {
        Self { values: HashMap::new(), sweep_at: 0 }
    }
}

impl<T> ByClient<T> {
    /// A client's entry, after a sweep if one is due.
    pub fn entry(
        &mut self,
        client: Client,
        is_needed: impl Fn(&T) -> bool,
    ) -> Entry<'_, Client, T> {
        if self.values.len() >= self.sweep_at {
            self.values.retain(|_, value| is_needed(value));
            self.sweep_at = 2 * self.values.len() + 64;
        }
        self.values.entry(client)
    }

    #[cfg(test)]
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }
}
