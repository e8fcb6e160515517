//! One item of a set, and the forms in which it is compared.

use zeroize::ZeroizeOnDrop;

/// What an entry is as its set's kind.
#[derive(ZeroizeOnDrop)]
pub struct Reading {
    pub canonical: String,
    /// The form that version 1 gave it, if that was another.
    pub released: Option<String>,
    /// Why it might miss.
    #[zeroize(skip)]
    pub doubt: Option<&'static str>,
}

/// One distinct item of a set.
#[derive(ZeroizeOnDrop)]
pub struct Item {
    written: String,
    /// The form in which it is compared, if that differs from `written`.
    canonical: Option<String>,
    /// The other forms that version 1 gave its spellings. Those are compared too.
    released: Vec<String>,
}

impl Item {
    pub(super) fn new(written: &str, reading: &Reading) -> Self {
        Self {
            written: written.into(),
            canonical: (reading.canonical != written).then(|| reading.canonical.clone()),
            released: reading.released.as_slice().into(),
        }
    }

    /// Its first spelling in the file.
    pub fn written(&self) -> &str {
        &self.written
    }

    /// The form in which it is compared.
    pub fn canonical(&self) -> &str {
        self.canonical.as_deref().unwrap_or(&self.written)
    }

    /// Takes in another spelling of the same item.
    pub(super) fn absorb(&mut self, other: &mut Self) {
        other.released.retain(|form| !self.released.contains(form));
        self.released.append(&mut other.released);
    }

    /// Each of these has a result of its own.
    pub(crate) fn forms(&self) -> impl Iterator<Item = &str> {
        [self.canonical()].into_iter().chain(self.released.iter().map(String::as_str))
    }
}

/// How many evaluations of the PRF the items take.
pub fn count_forms(items: &[Item]) -> usize {
    items.iter().map(|item| item.forms().count()).sum()
}
