//! `velu psi`.

mod heap;
mod options;
mod query;
mod serve;
mod setup;

use anyhow::{Context, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Evaluate whatever is new in a set, and answer queries about it
    Serve(serve::Arguments),
    /// Print the items that a server also has, one a line
    Query(query::Arguments),
    /// Create a data folder, and print the path of its key file
    Init(setup::Folder),
    /// Evaluate a set, or one shard of it, without serving
    Setup(setup::Arguments),
    /// Take the results of shards into a data folder
    Merge(setup::Merge),
}

impl Command {
    pub fn json(&self) -> bool {
        matches!(self, Self::Query(arguments) if arguments.json)
    }
}

pub fn run(command: &Command) -> Result<()> {
    heap::share_if_limited();
    velu_psi::internal::start_workers().context("cannot start a thread for each core")?;
    match command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Query(arguments) => query::run(arguments),
        Command::Init(folder) => setup::init(folder),
        Command::Setup(arguments) => setup::run(arguments),
        Command::Merge(arguments) => setup::merge(arguments),
    }
}
