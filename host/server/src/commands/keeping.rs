//! The commands `seed`, `backup` and `restore`.

use std::path::PathBuf;

use anyhow::Result;

use super::{data, output};
use crate::{Location, Store};

#[derive(clap::Subcommand)]
pub enum Seed {
    /// Write a new seed file, for --seed-file
    New {
        /// The file; it is never overwritten
        file: PathBuf,
    },
    /// Make new accounts and passwords under a new seed; the old ones keep working, so this is no answer to a leak
    Rotate {
        /// Only add the seed to the file, so that it can be copied to the other servers first
        #[arg(long)]
        stage: bool,
        #[command(flatten)]
        store: data::Options,
    },
}

#[derive(clap::Args)]
pub struct Copy {
    /// The backup: a data folder of its own, with the seeds in it
    #[arg(value_name = "BACKUP_DIR")]
    backup: PathBuf,
    #[command(flatten)]
    store: data::Options,
}

pub fn seed(command: &Seed) -> Result<()> {
    output::line(match command {
        Seed::New { file } => {
            Store::create_seed_file(file)?;
            format!("Wrote {}. Keep it secret, and back it up.", file.display())
        }
        Seed::Rotate { stage: true, store } => format!(
            "Staged seed {}. Copy the seed file to every server, then run this without --stage.",
            hex::encode(store.open()?.stage_seed()?)
        ),
        Seed::Rotate { stage: false, store } => format!(
            "New records now use seed {}. Back up the seed file.",
            hex::encode(store.open()?.rotate_seed()?)
        ),
    })
}

pub fn backup(arguments: &Copy) -> Result<()> {
    let count = arguments.store.open()?.copy_to(&Location::new(&arguments.backup))?;
    output::line(format_args!("Accounts copied to {}: {count}.", arguments.backup.display()))
}

pub fn restore(arguments: &Copy) -> Result<()> {
    let count = Store::restore(&arguments.backup, &arguments.store.location()?)?;
    output::line(format_args!("Accounts restored: {count}."))
}
