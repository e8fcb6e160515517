//! One state of a server's filter, and the changes that lead to it from earlier ones.

use crate::filter::{Filter, Tag};

/// A random name for one state of a filter.
pub type Version = [u8; 16];

/// 1 for a tag that was added or 0 for one that was removed, and then the tag.
pub type Change = [u8; 1 + size_of::<Tag>()];

pub fn change(added: bool, tag: &Tag) -> Change {
    std::array::from_fn(|i| i.checked_sub(1).map_or(added.into(), |i| tag[i]))
}

/// A filter as a client has it, to be kept for its next query.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) version: Version,
    pub(crate) filter: Filter,
}

impl Snapshot {
    /// Applies changes. It fails if they do not fit, in which case the client needs the whole filter.
    pub(crate) fn updated(self, version: Version, changes: &[Change]) -> Option<Self> {
        let apply = |filter: Filter, [added, tag @ ..]: &Change| match added {
            0 => filter.without(tag),
            _ => filter.with(tag),
        };
        Some(Self { version, filter: changes.iter().try_fold(self.filter, apply)? })
    }
}

/// What a server publishes for one PRF.
pub struct Edition {
    pub(crate) current: Snapshot,
    /// The changes that lead to `current`, oldest first.
    pub(crate) changes: Vec<Change>,
    /// Earlier versions, each with the number of `changes` that it already has.
    pub(crate) earlier: Vec<(Version, usize)>,
}

impl Edition {
    /// What a client with `version` lacks, if that is known and shorter than the filter.
    pub(crate) fn changes_since(&self, version: &Version) -> Option<&[Change]> {
        if *version == self.current.version {
            return Some(&[]);
        }
        let &(_, known) = self.earlier.iter().find(|(earlier, _)| earlier == version)?;
        let changes = &self.changes[known..];
        (size_of_val(changes) < self.current.filter.as_bytes().len()).then_some(changes)
    }
}
