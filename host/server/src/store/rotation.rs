//! Making and rotating seeds, and following a rotation by another process.

use std::path::Path;
use std::sync::{Arc, PoisonError};

use velu_core::Secret;
use velu_core::internal::opaque::fingerprint;
use velu_core::opaque::server::Setup;
use velu_sql::Transaction;

use super::Store;
use super::seed_file::{self, MAX_SEEDS};
use super::seeds::{LIST, enlist, read_seeds, select, setup};
use crate::{Error, Result};

impl Store {
    /// Writes a new seed file with mode 0600. It never overwrites one.
    pub fn create_seed_file(path: &Path) -> Result<()> {
        if path.symlink_metadata().is_ok() {
            return Err(Error::SeedFileExists(path.into()));
        }
        seed_file::create(path, &[velu_net::context()?.secret()])
    }

    /// The server's keys. After a rotation by any process, it reads the seed file again; until
    /// that holds the new seed, it fails for all names alike.
    pub fn setup(&self) -> Result<Arc<Setup>> {
        let known = self.known_setup();
        let Some(path) = &self.seed_file else { return Ok(known) };
        let listed = self.database.query(LIST, &[])?;
        let names = listed.iter().map(|row| row.bytes(0).ok());
        if listed.is_empty() || names.eq(known.seeds().map(|name| Some(&name[..]))) {
            return Ok(known);
        }
        let fresh = Arc::new(setup(&select(&listed, &read_seeds(path)?, path)?));
        *self.setup.lock().unwrap_or_else(PoisonError::into_inner) = fresh.clone();
        Ok(fresh)
    }

    /// Those of the last look, which will do for whatever comes from the first seed.
    pub(super) fn known_setup(&self) -> Arc<Setup> {
        self.setup.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Adds a seed to the file, unless one is staged already, and returns its fingerprint. Nothing
    /// uses it until [`rotate_seed`](Self::rotate_seed), so the file can first go to other servers.
    pub fn stage_seed(&self) -> Result<[u8; 16]> {
        Ok(fingerprint(&self.staged(&mut self.database.begin()?)?.1))
    }

    /// Puts the staged seed, or else a new one, to use for new records, and returns its fingerprint.
    pub fn rotate_seed(&self) -> Result<[u8; 16]> {
        let mut transaction = self.database.begin()?;
        let (id, seed) = self.staged(&mut transaction)?;
        enlist(&mut transaction, id, &seed)?;
        transaction.commit()?;
        Ok(fingerprint(&seed))
    }

    /// The next seed and its id. The transaction keeps two rotations from losing one's line.
    fn staged(&self, transaction: &mut Transaction) -> Result<(usize, Secret<32>)> {
        let path = self.seed_file()?;
        let (listed, mut seeds) = (transaction.query(LIST, &[])?, read_seeds(path)?);
        let used: Vec<_> = select(&listed, &seeds, path)?.iter().map(fingerprint).collect();
        if let Some(seed) = seeds.iter().find(|seed| !used.contains(&fingerprint(seed))) {
            return Ok((used.len(), seed.clone()));
        }
        if seeds.len() >= MAX_SEEDS {
            return Err(Error::TooManySeeds(MAX_SEEDS));
        }
        let seed = velu_net::context()?.secret();
        seeds.push(seed.clone());
        seed_file::replace(path, &seeds).map(|()| (used.len(), seed))
    }

    pub(super) fn seed_file(&self) -> Result<&Path> {
        self.seed_file.as_deref().ok_or(Error::InMemory)
    }
}
