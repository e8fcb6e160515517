//! The file of seeds: on each line, `velu-seed-1` and 32 bytes in hex.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use velu_core::Secret;
use velu_core::internal::opaque::fingerprint;
use velu_net::internal::{file, text};
use zeroize::Zeroizing;

use crate::{Error, Result};

const PREFIX: &str = "velu-seed-1 ";
/// One rotation a month for 85 years.
pub(super) const MAX_SEEDS: usize = 1024;
const MAX_BYTES: u64 = 256 * MAX_SEEDS as u64;

/// It is never grown, which would leave seeds behind.
pub(super) type Seeds = Vec<Secret<32>>;

/// The seeds, of which there is at least one, with room for one more. `None` if there is no file.
pub(super) fn read(path: &Path) -> Result<Option<Seeds>> {
    let text = match text::read(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.map_err(|cause| Error::ReadSeedFile { path: path.into(), cause })?,
    };
    let damaged = |line: usize| Error::DamagedSeedFile { path: path.into(), line };
    // An editor may have added blanks.
    let lines: Vec<_> =
        (1..).zip(text.lines().map(str::trim_ascii)).filter(|(_, line)| !line.is_empty()).collect();
    let mut seeds = Vec::with_capacity(lines.len() + 1);
    for (number, line) in lines {
        // Bare digits are what `openssl rand -hex 32` writes.
        let (digits, mut seed) = (line.strip_prefix(PREFIX).unwrap_or(line), Secret::zero());
        hex::decode_to_slice(digits.trim_ascii(), seed.expose_mut())
            .map_err(|_| damaged(number))?;
        seeds.push(seed);
    }
    if seeds.is_empty() { Err(damaged(1)) } else { Ok(Some(seeds)) }
}

/// Writes a new file with mode 0600. One that exists is left as it is.
pub(super) fn create(path: &Path, seeds: &[Secret<32>]) -> Result<()> {
    write(path, seeds, file::create_if_missing)
}

/// Writes in place of a file, which keeps its owner and mode.
pub(super) fn replace(path: &Path, seeds: &[Secret<32>]) -> Result<()> {
    write(path, seeds, file::replace)
}

/// Removes the copies that killed writers have left beside it. Earlier versions named theirs
/// `.tmpXXXXXX`. They wrote under the database's lock, which the caller must hold.
pub(super) fn remove_drafts(path: &Path, first: &Secret<32>) {
    let Ok(path) = path.canonicalize() else { return };
    file::remove_drafts(&path);
    let is_temporary = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.len() == 10 && name.starts_with(b".tmp")
    };
    // Where a seed file in use has such a name, so may another.
    if is_temporary(&path) {
        return;
    }
    for entry in path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        if is_temporary(&entry.path())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && first_seed(&entry.path()).is_some_and(|its| fingerprint(&its) == fingerprint(first))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The first seed of a draft, whose end may be missing.
fn first_seed(path: &Path) -> Option<Secret<32>> {
    let (text, mut seed) = (text::read(path, MAX_BYTES).ok()?, Secret::zero());
    hex::decode_to_slice(text.strip_prefix(PREFIX)?.get(..64)?, seed.expose_mut()).ok()?;
    Some(seed)
}

fn write(
    path: &Path,
    seeds: &[Secret<32>],
    install: impl FnOnce(&Path, &[&[u8]]) -> io::Result<()>,
) -> Result<()> {
    let digits: Vec<_> =
        seeds.iter().map(|seed| Zeroizing::new(hex::encode(seed.expose()))).collect();
    let lines = digits.iter().flat_map(|digits| [PREFIX, digits, "\n"].map(str::as_bytes));
    install(path, &lines.collect::<Vec<_>>())
        .map_err(|cause| Error::WriteSeedFile { path: path.into(), cause })
}
