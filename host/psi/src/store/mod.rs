//! A server's data folder: its keys, the PRF's result for each item, and its filters' history.

mod database;
mod shard;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use database::Database;
use rayon::prelude::*;
pub use shard::Shard;
use velu_core::Context;
use velu_net::internal::file;

use crate::edition::Edition;
use crate::keys::{Id, Keys};
use crate::set::count_forms;
use crate::{Error, Item, Kind, Prf, Result, workers};

/// The most items in a server's set.
pub const MAX_SET: usize = 1 << 26;

/// More than a set-up or a publication holds for each result at any time.
const BYTES_PER_RESULT: usize = 160;

const KEY_FILE: &str = "psi-key";
const DATABASE_FILE: &str = "psi.sqlite";

/// An open data folder. Several processes may have one open at once.
pub struct Store {
    pub(crate) keys: Keys,
    database: Database,
    path: PathBuf,
}

/// How far a set-up has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The items whose results the folder had already.
    pub reused: usize,
    /// The items evaluated and saved so far.
    pub evaluated: usize,
    /// The items still to come.
    pub remaining: usize,
}

impl Store {
    /// Opens a folder, or creates it with new keys.
    pub fn open(folder: &Path, cx: &mut Context) -> Result<Self> {
        Self::open_with(folder, Some(&Keys::random(cx)))
    }

    /// Opens a folder that must exist.
    pub fn open_existing(folder: &Path) -> Result<Self> {
        Self::open_with(folder, None)
    }

    /// Opens or creates a folder with the keys in another folder's key file, as a shard needs.
    pub fn open_with_key(folder: &Path, key_file: &Path) -> Result<Self> {
        let keys = Keys::read(key_file)?
            .ok_or_else(|| Error::cannot("read", key_file, "it does not exist"))?;
        let store = Self::open_with(folder, Some(&keys))?;
        let same = store.keys.fingerprint() == keys.fingerprint();
        same.then_some(store)
            .ok_or_else(|| Error::cannot("use", folder, "it has another key already"))
    }

    fn open_with(folder: &Path, fresh: Option<&Keys>) -> Result<Self> {
        let (key_file, path) = (folder.join(KEY_FILE), folder.join(DATABASE_FILE));
        // Results without their key are a loss to report, not to paper over with a new key.
        if let Some(keys) = fresh.filter(|_| !path.exists() && !key_file.exists()) {
            let created = file::create_folder(folder).and_then(|()| keys.create(&key_file));
            created.map_err(|error| Error::cannot("create", folder, error))?;
        }
        file::remove_drafts(&key_file);
        let missing = || Error::cannot("use", folder, format_args!("it has no file `{KEY_FILE}`"));
        let keys = Keys::read(&key_file)?.ok_or_else(missing)?;
        let database = Database::open(&path, &keys.fingerprint());
        Ok(Self {
            database: database.map_err(|error| Error::cannot("open", &path, error.reason()))?,
            keys,
            path,
        })
    }

    /// The key file, which a shard needs a copy of.
    pub fn key_file(&self) -> PathBuf {
        self.path.with_file_name(KEY_FILE)
    }

    /// What [`remember_kind`](Self::remember_kind) was last given, here or in a merged shard.
    pub fn kind(&self) -> Result<Option<Kind>> {
        let code = self
            .database
            .kind()
            .map_err(|error| Error::cannot("read", &self.path, error.reason()))?;
        Ok(code.and_then(Kind::from_code))
    }

    /// Notes what the items are, so that a later start need not be told.
    pub fn remember_kind(&mut self, kind: Kind) -> Result<()> {
        self.with_database(|database| database.set_kind(kind as u8))
    }

    fn with_database<T>(&self, work: impl FnOnce(&Database) -> velu_sql::Result<T>) -> Result<T> {
        work(&self.database).map_err(|error| Error::cannot("use", &self.path, error.reason()))
    }

    /// Each form of each item, under its name.
    fn ids<'a>(&self, items: &'a [Item]) -> Result<Vec<(Id, &'a str)>> {
        if items.len() > MAX_SET {
            return Err(Error::File(format!("a server's set has at most {MAX_SET} items")));
        }
        let (keys, forms) = (&self.keys, count_forms(items));
        let stored = self.with_database(Database::count)?;
        workers::check_memory(forms.max(stored), BYTES_PER_RESULT).map_err(Error::too_large)?;
        let mut ids = Vec::with_capacity(forms);
        ids.extend(items.iter().flat_map(Item::forms).map(|form| (Id::default(), form)));
        ids.par_iter_mut().for_each(|(id, form)| *id = keys.id(form));
        Ok(ids)
    }

    /// Evaluates the PRF, on every core, at those items of `shard` that have no result yet. Results
    /// are saved as they come, and `report` hears of each save.
    pub fn evaluate_vartime(
        &mut self,
        prf: Prf,
        items: &[Item],
        shard: Shard,
        mut report: impl FnMut(Progress),
        cx: &mut Context,
    ) -> Result<Progress> {
        let mut missing = self.ids(items)?;
        missing.retain(|(id, _)| shard.has(id));
        let (ours, known) = (missing.len(), self.with_database(|database| database.ids(prf))?);
        missing.retain(|(id, _)| !known.contains(id));
        drop(known);
        let mut progress =
            Progress { reused: ours - missing.len(), evaluated: 0, remaining: missing.len() };
        report(progress);
        // A batch is about a second's work, which is all that an interruption loses.
        let each_core = if prf == Prf::Isogeny { 32 } else { 1 << 14 };
        for batch in missing.chunks(each_core * rayon::current_num_threads()) {
            let (ids, forms): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
            let tags = self.keys.evaluate_vartime(prf, &forms, cx)?;
            self.with_database(|database| database.save(prf, ids.into_iter().zip(tags)))?;
            progress.evaluated += batch.len();
            progress.remaining -= batch.len();
            report(progress);
        }
        Ok(progress)
    }

    /// Takes in the results of a folder with the same keys, and says how many were new.
    pub fn merge(&mut self, other: &Self) -> Result<usize> {
        if other.keys.fingerprint() != self.keys.fingerprint() {
            return Err(Error::cannot("merge", &other.path, "it was made with another key"));
        }
        if let (None, Some(kind)) = (self.kind()?, other.kind()?) {
            self.remember_kind(kind)?;
        }
        let mut added = 0;
        for prf in [Prf::Isogeny, Prf::Ecnr] {
            let results = other
                .database
                .results(prf)
                .map_err(|error| Error::cannot("read", &other.path, error.reason()))?;
            added += self.with_database(|database| database.save(prf, results))?;
        }
        Ok(added)
    }

    /// Makes these items, which must all have results, the published set.
    pub(crate) fn publish(&mut self, prf: Prf, items: &[Item]) -> Result<Edition> {
        let ids: HashSet<Id> = self.ids(items)?.into_iter().map(|(id, _)| id).collect();
        self.with_database(|database| database.publish(prf, &ids))
    }

    pub(crate) fn allowances_file(&self) -> PathBuf {
        self.path.with_file_name("allowances.sqlite")
    }
}
