//! The operator's commands, which `velu` and `velud` both have.

// From the bottom up; each module uses only those before it.
mod backlog;
mod log_shares;
pub mod output;

pub mod config;
mod forward;
pub mod log;
mod names;

mod data;
pub mod process;
mod watch;

mod metrics;

mod invite;
mod keeping;
pub mod parsers;
pub mod profile;
mod serve;
mod user;

/// One of the operator's commands, with its arguments.
#[derive(clap::Subcommand)]
#[command(about = None, long_about = None)]
pub enum Command {
    /// Run the login server
    Serve(Box<serve::Arguments>),
    /// Invite, list, remove and unlock a server's users, and list or revoke their tickets
    #[command(subcommand)]
    User(user::Command),
    /// Make or rotate a server's seed
    #[command(subcommand)]
    Seed(keeping::Seed),
    /// Copy a server's seeds and accounts to a new folder, even while it runs
    Backup(keeping::Copy),
    /// Copy a backup to a data folder or database that has no accounts
    Restore(keeping::Copy),
}

impl Command {
    /// Whether a failure is to be printed as JSON too.
    pub fn json(&self) -> bool {
        matches!(self, Self::User(command) if command.json())
    }

    /// Does it.
    pub fn run(&self) -> anyhow::Result<()> {
        match self {
            Self::Serve(arguments) => serve::run(arguments),
            Self::User(command) => user::run(command),
            Self::Seed(command) => keeping::seed(command),
            Self::Backup(arguments) => keeping::backup(arguments),
            Self::Restore(arguments) => keeping::restore(arguments),
        }
    }
}
