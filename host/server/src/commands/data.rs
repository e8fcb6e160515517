//! The options that say where a server's data is.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{config, output};
use crate::{Location, Store};

#[derive(clap::Args)]
#[group(id = "store")]
pub struct Options {
    /// The folder for the seed and the accounts
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Keep the accounts in PostgreSQL, at postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", env = "VELU_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Take the seeds from this file, not from DIR/seed
    #[arg(long, value_name = "FILE", env = "VELU_SEED_FILE")]
    seed_file: Option<PathBuf>,
    #[command(flatten)]
    _config: config::File,
}

impl Options {
    pub fn location(&self) -> Result<Location> {
        let mut location = Location::new(&self.data);
        if let Some(url) = self.database.as_ref().filter(|url| !url.is_empty()) {
            ensure!(
                cfg!(feature = "postgresql"),
                "this velud was built without PostgreSQL; install it again with `--features postgresql`, or leave out --database and VELU_DATABASE to use SQLite"
            );
            location = location.with_postgresql(url);
        }
        if let Some(path) = &self.seed_file {
            location = location.with_seed_file(path);
        }
        Ok(location)
    }

    pub fn open_or_create(&self) -> Result<Store> {
        Ok(warned(Store::open_at(&self.location()?)?))
    }

    /// A mistyped folder must not look like an empty store.
    pub fn open(&self) -> Result<Store> {
        ensure!(
            self.location()?.exists(),
            "there is no store at {}; give the --data, --database and --seed-file that `serve` has",
            self.data.display()
        );
        Ok(warned(Store::open_existing(&self.location()?)?))
    }
}

fn warned(store: Store) -> Store {
    if let Some(fault) = store.guesses_fault() {
        output::note(format_args!("warning: {fault}; guesses are counted only in this process"));
    }
    store
}
