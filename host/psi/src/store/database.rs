//! The SQLite database in a data folder. It holds no item, only keyed names and tags.

use std::collections::HashSet;
use std::path::Path;

use velu_sql::Parameter::{self, Bytes, Integer, Null};
use velu_sql::{Error, Result, Row, Transaction};

use crate::Prf;
use crate::edition::{Change, Earlier, Edition, Snapshot, Version, change, stated_buckets};
use crate::filter::{Filter, Tag, size_for};
use crate::keys::Id;

/// The file's `user_version`.
const FORMAT: i64 = 1;
/// Another process may hold the file for as long as it takes to publish a large set.
const PRAGMAS: &str = "PRAGMA busy_timeout = 60000; PRAGMA secure_delete = ON;";
/// A client that is further behind fetches the whole filter.
const VERSIONS_KEPT: i64 = 1000;

/// A result's `published`, which is 0 until a version has had it or passed it over.
const PUBLISHED: i64 = 1;
const WITHDRAWN: i64 = 2;

const SCHEMA: &str = "
    CREATE TABLE owner (key_name BLOB NOT NULL, kind INTEGER) STRICT;
    CREATE TABLE results (
        prf INTEGER, id BLOB, tag BLOB NOT NULL, published INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (prf, id)
    ) STRICT, WITHOUT ROWID;
    -- `changes` leads to this version from the one before, unless the filter itself is shorter.
    CREATE TABLE versions (
        number INTEGER PRIMARY KEY, prf INTEGER NOT NULL, name BLOB NOT NULL, changes BLOB
    ) STRICT;";

pub struct Database(velu_sql::Database);

fn code(prf: Prf) -> Parameter<'static> {
    Integer(prf as i64)
}

fn only(rows: Vec<Row>) -> Result<Row> {
    let [row] = rows.try_into().map_err(|_| Error::other("it is damaged"))?;
    Ok(row)
}

impl Database {
    pub fn open(path: &Path, key_name: &[u8; 16]) -> Result<Self> {
        const GET_FORMAT: &str = "PRAGMA user_version";
        let database = velu_sql::Database::sqlite_with(path, PRAGMAS)?;
        let format = || only(database.query(GET_FORMAT, &[])?)?.integer(0);
        if format()? == 0 {
            let mut transaction = database.begin()?;
            if only(transaction.query(GET_FORMAT, &[])?)?.integer(0)? == 0 {
                transaction.run(SCHEMA)?;
                transaction
                    .execute("INSERT INTO owner (key_name) VALUES ($1)", &[Bytes(key_name)])?;
                transaction.run(&format!("{GET_FORMAT} = {FORMAT}"))?;
            }
            transaction.commit()?;
        }
        if format()? != FORMAT {
            return Err(Error::other("it is from a later version of Velu"));
        }
        if only(database.query("SELECT key_name FROM owner", &[])?)?.array(0)? != *key_name {
            return Err(Error::other("it was made with another key than the one beside it"));
        }
        Ok(Self(database))
    }

    pub fn kind(&self) -> Result<Option<u8>> {
        let row = only(self.0.query("SELECT kind FROM owner", &[])?)?;
        if row.is_null(0) {
            return Ok(None);
        }
        row.integer(0)?.try_into().map(Some).map_err(Error::other)
    }

    pub fn set_kind(&self, kind: u8) -> Result<()> {
        let update = "UPDATE owner SET kind = $1 WHERE kind IS NOT $1";
        self.0.query(update, &[Integer(kind.into())]).map(drop)
    }

    /// The most results that either PRF has.
    pub fn count(&self) -> Result<usize> {
        let most =
            "SELECT coalesce(max(n), 0) FROM (SELECT count(*) AS n FROM results GROUP BY prf)";
        only(self.0.query(most, &[])?)?.integer(0)?.try_into().map_err(Error::other)
    }

    pub fn ids(&self, prf: Prf) -> Result<HashSet<Id>> {
        Ok(self.results(prf)?.into_iter().map(|(id, _)| id).collect())
    }

    pub fn results(&self, prf: Prf) -> Result<Vec<(Id, Tag)>> {
        let mut results = Vec::new();
        self.0.for_each("SELECT id, tag FROM results WHERE prf = $1", &[code(prf)], |row| {
            results.push((row.array(0)?, row.array(1)?));
            Ok(())
        })?;
        Ok(results)
    }

    /// Saves results, and says how many were new.
    pub fn save(&self, prf: Prf, results: impl IntoIterator<Item = (Id, Tag)>) -> Result<usize> {
        let mut transaction = self.0.begin()?;
        let mut insert = transaction
            .prepare("INSERT OR IGNORE INTO results (prf, id, tag) VALUES ($1, $2, $3)")?;
        let added = (results.into_iter())
            .map(move |(id, tag)| insert(&[code(prf), Bytes(&id), Bytes(&tag)]))
            .sum::<Result<u64>>()?;
        transaction.commit()?;
        Ok(added as usize)
    }

    /// Makes `ids` the published set. Nothing need be written unless that changes it.
    pub fn publish(&self, prf: Prf, ids: &HashSet<Id>) -> Result<Edition> {
        let (mut transaction, prf) = (self.0.begin()?, code(prf));
        let (mut tags, mut changes) = update_results(&mut transaction, prf, ids)?;
        if tags.len() != ids.len() {
            return Err(Error::other(
                "some items have no result; is another process setting up another set?",
            ));
        }
        // Sorted, so that neither shows anything but the tags. Removals come first, and make room.
        tags.sort_unstable();
        changes.sort_unstable();

        let latest = "SELECT name FROM versions WHERE prf = $1 ORDER BY number DESC LIMIT 1";
        let latest =
            transaction.query(latest, &[prf])?.pop().map(|row| row.array(0)).transpose()?;
        let added = changes.iter().filter(|[added, ..]| *added == 1).count();
        let earlier_size = size_for(tags.len() - added + (changes.len() - added));
        let buckets = latest.map_or(0, |name| stated_buckets(&name).unwrap_or(earlier_size));
        let filter = Filter::keeping(buckets, &tags);
        let current = Snapshot::of(filter.ok_or_else(|| Error::other("its results are damaged"))?);

        let (filter, changes) = (&current.filter, changes.as_flattened());
        let fits = filter.buckets() == buckets && changes.len() < filter.as_bytes().len();
        let step = if fits { Bytes(changes) } else { Null };
        if latest.is_none() || !changes.is_empty() {
            add_version(&mut transaction, prf, &current.version, step)?;
        }
        let (all_changes, earlier) = history(&mut transaction, prf)?;
        if earlier.last().is_some_and(|(name, _)| *name != current.version) {
            // An earlier server named it. If the disk is full, the next start will rename it.
            let renamed = add_version(&mut transaction, prf, &current.version, step);
            let _ = renamed.and_then(|()| transaction.commit());
        } else {
            transaction.commit()?;
        }
        Ok(Edition { current, changes: all_changes, earlier })
    }
}

fn add_version(
    transaction: &mut Transaction,
    prf: Parameter,
    name: &Version,
    changes: Parameter,
) -> Result<()> {
    let insert = "INSERT INTO versions (prf, name, changes) VALUES ($1, $2, $3)";
    transaction.execute(insert, &[prf, Bytes(name), changes])?;
    let prune = "DELETE FROM versions WHERE number IN
        (SELECT number FROM versions WHERE prf = $1 ORDER BY number DESC LIMIT -1 OFFSET $2)";
    transaction.execute(prune, &[prf, Integer(VERSIONS_KEPT)]).map(drop)
}

/// Publishes the results of `ids` and withdraws the rest. Gives the tags, and what has changed.
///
/// A withdrawn result is deleted only by the next change, so one start with the wrong file loses no work.
fn update_results(
    transaction: &mut Transaction,
    prf: Parameter,
    ids: &HashSet<Id>,
) -> Result<(Vec<Tag>, Vec<Change>)> {
    let (mut tags, mut changes) = (Vec::with_capacity(ids.len()), Vec::new());
    let (mut withdrawn, mut stale) = (Vec::new(), Vec::new());
    transaction.for_each(
        "SELECT id, tag, published FROM results WHERE prf = $1",
        &[prf],
        |row| {
            let (id, tag, state): (Id, Tag, _) = (row.array(0)?, row.array(1)?, row.integer(2)?);
            let wanted = ids.contains(&id);
            match (wanted, state) {
                (true, _) => tags.push(tag),
                (false, WITHDRAWN) => stale.push(id),
                (false, _) => withdrawn.push(id),
            }
            changes.extend((wanted != (state == PUBLISHED)).then(|| change(wanted, &tag)));
            Ok(())
        },
    )?;
    if !changes.is_empty() {
        let delete = "DELETE FROM results WHERE prf = $1 AND id = $2";
        execute_for_ids(transaction, delete, prf, &stale)?;
        let publish = "UPDATE results SET published = $2 WHERE prf = $1 AND published != $2";
        transaction.execute(publish, &[prf, Integer(PUBLISHED)])?;
        let withdraw =
            format!("UPDATE results SET published = {WITHDRAWN} WHERE prf = $1 AND id = $2");
        execute_for_ids(transaction, &withdraw, prf, &withdrawn)?;
    }
    Ok((tags, changes))
}

fn execute_for_ids(
    transaction: &mut Transaction,
    statement: &str,
    prf: Parameter,
    ids: &[Id],
) -> Result<()> {
    let mut execute = transaction.prepare(statement)?;
    ids.iter().try_for_each(|id| execute(&[prf, Bytes(id)]).map(drop))
}

fn history(transaction: &mut Transaction, prf: Parameter) -> Result<(Vec<Change>, Earlier)> {
    let (mut changes, mut earlier) = (Vec::new(), Vec::new());
    let select = "SELECT name, changes FROM versions WHERE prf = $1 ORDER BY number";
    transaction.for_each(select, &[prf], |row| {
        if row.is_null(1) {
            (changes, earlier) = Default::default();
        } else {
            changes.extend_from_slice(row.bytes(1)?.as_chunks().0);
        }
        earlier.push((row.array(0)?, changes.len()));
        Ok(())
    })?;
    Ok((changes, earlier))
}
