//! One state of a server's filter, and the changes that lead to it from earlier ones.

use crate::filter::{Filter, Tag};

/// The name of one state of a filter: a [`MARK`], the number of buckets (4) and a digest (10). So a
/// client can check its copy, and a false filter cannot be kept under a true name. Earlier servers
/// chose their names at random.
pub type Version = [u8; 16];

const MARK: [u8; 2] = *b"v1";

/// The number of buckets that a name states, if it is of that form.
pub fn stated_buckets(version: &Version) -> Option<usize> {
    Some(u32::from_le_bytes(*version.strip_prefix(&MARK)?.first_chunk()?) as usize)
}

/// 1 for a tag that was added or 0 for one that was removed, and then the tag.
pub type Change = [u8; 1 + size_of::<Tag>()];

pub fn change(added: bool, tag: &Tag) -> Change {
    std::array::from_fn(|i| i.checked_sub(1).map_or(added.into(), |i| tag[i]))
}

fn name(filter: &Filter) -> Version {
    let (buckets, digest) = ((filter.buckets() as u32).to_le_bytes(), filter.digest::<10>());
    let mut bytes = MARK.into_iter().chain(buckets).chain(digest);
    std::array::from_fn(|_| bytes.next().unwrap_or_default())
}

/// A filter as a client has it, to be kept for its next query.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) version: Version,
    pub(crate) filter: Filter,
}

impl Snapshot {
    pub(crate) fn of(filter: Filter) -> Self {
        Self { version: name(&filter), filter }
    }

    /// Whether its filter is the one that its name stands for.
    pub(crate) fn is_proved(&self) -> bool {
        self.version == name(&self.filter)
    }

    /// Applies changes. It fails if they do not fit, or do not give the filter of that name. The client
    /// then needs the whole filter.
    pub(crate) fn updated(self, version: Version, changes: &[Change]) -> Option<Self> {
        let apply = |filter: Filter, [added, tag @ ..]: &Change| match added {
            0 => filter.without(tag),
            _ => filter.with(tag),
        };
        let updated = Self { version, filter: changes.iter().try_fold(self.filter, apply)? };
        (stated_buckets(&version).is_none() || updated.is_proved()).then_some(updated)
    }
}

/// A snapshot's name.
pub fn version(snapshot: &Snapshot) -> Version {
    snapshot.version
}

/// Versions, each with the number of an edition's changes that it already has.
pub type Earlier = Vec<(Version, usize)>;

/// What a server publishes for one PRF.
pub struct Edition {
    pub(crate) current: Snapshot,
    /// The changes that lead to `current`, oldest first.
    pub(crate) changes: Vec<Change>,
    pub(crate) earlier: Earlier,
}

impl Edition {
    /// What a client with `version` lacks, if that is known and shorter than the filter.
    pub(crate) fn changes_since(&self, version: &Version) -> Option<&[Change]> {
        if *version == self.current.version {
            return Some(&[]);
        }
        let &(_, known) = self.earlier.iter().rfind(|(earlier, _)| earlier == version)?;
        let changes = &self.changes[known..];
        (size_of_val(changes) < self.current.filter.as_bytes().len()).then_some(changes)
    }
}
