//! What a set's items are, and so which spellings are the same item.

/// What a set's items are. The server chooses, and its clients follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Any text, compared exactly.
    #[default]
    Text = 0,
    /// Addresses, in lower case and without `mailto:` or a display name.
    Email = 1,
    /// Phone numbers, as `+` and digits.
    Phone = 2,
}

impl Kind {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Text, Self::Email, Self::Phone].into_iter().find(|&kind| kind as u8 == code)
    }
}
