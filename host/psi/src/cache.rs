//! A client's copy of a server's filter: `velu-psi-filter-1`, a line feed, a checksum of the rest,
//! the filter's version, and its buckets.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use velu_core::internal::hash::Xof;
use velu_net::internal::file;

use crate::edition::Version;
use crate::filter::{BUCKET_BYTES, Filter, MAX_BUCKETS};
use crate::{Error, Result, Snapshot, Terms};

const PREFIX: &[u8; 18] = b"velu-psi-filter-1\n";

/// The file for one server's filter.
pub struct Cache(PathBuf);

fn checksum(version: &Version, filter: &[u8]) -> [u8; 16] {
    *Xof::<168>::with_rate("velu psi cache").and(version).and(filter).finish().expose()
}

impl Cache {
    /// Names a file in `folder`. The name depends on `host`, so that no other server can replace it.
    pub fn new(folder: &Path, host: &str, terms: &Terms) -> Self {
        let name =
            Xof::new("velu psi cache name").and(&terms.service).and(&[terms.oprf.prf() as u8]);
        Self(folder.join(hex::encode(name.and(host.as_bytes()).finish::<16>().expose())))
    }

    /// Reads the filter. A file that is missing or damaged gives `None`, and costs only a download.
    pub fn load(&self) -> Option<Snapshot> {
        let (mut file, mut prefix, mut header) =
            (File::open(&self.0).ok()?, [0; PREFIX.len()], [[0; 16]; 2]);
        file.read_exact(&mut prefix)
            .and_then(|()| file.read_exact(header.as_flattened_mut()))
            .ok()?;
        let length = (file.metadata().ok()?.len() as usize).min(MAX_BUCKETS * BUCKET_BYTES);
        let ([expected, version], mut bytes) = (header, Vec::with_capacity(length));
        file.take(length as u64).read_to_end(&mut bytes).ok()?;
        let is_sound = prefix == *PREFIX && checksum(&version, &bytes) == expected;
        Some(Snapshot { version, filter: Filter::from_bytes(bytes).filter(|_| is_sound)? })
    }

    /// Replaces the file whole.
    pub fn store(&self, Snapshot { version, filter }: &Snapshot) -> Result<()> {
        let parts =
            [&PREFIX[..], &checksum(version, filter.as_bytes()), version, filter.as_bytes()];
        file::create_folder(self.0.parent().unwrap_or(&self.0))
            .and_then(|()| file::overwrite(&self.0, &parts))
            .map_err(|error| Error::cannot("write", &self.0, error))
    }
}
