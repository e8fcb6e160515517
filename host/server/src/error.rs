//! What can go wrong in a server or its store.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use velu_core::Refusal;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

const SEED_ADVICE: &str = "give the --seed-file that these accounts were made with, or copy it from their server or backup";

/// Every message includes its cause and, where there is something to do, says what.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An exchange failed, or the store or the policy refused it.
    #[error(transparent)]
    Protocol(#[from] velu_core::Error),
    /// A link, a socket or the system failed. It never holds a protocol's error.
    #[error(transparent)]
    Net(velu_net::Error),
    /// The database failed.
    #[error(transparent)]
    Database(#[from] DatabaseError),
    /// The data folder could not be made.
    #[error("cannot create the data folder {}: {cause}", path.display())]
    CreateFolder {
        /// The folder.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// The seed file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    ReadSeedFile {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// The seed file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    WriteSeedFile {
        /// The file.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// A line of the seed file is no seed.
    #[error(
        "line {line} of {} is not 64 hex digits of a seed: the file is damaged, or from a later version of Velu",
        path.display()
    )]
    DamagedSeedFile {
        /// The file.
        path: PathBuf,
        /// The line's number, from 1.
        line: usize,
    },
    /// A new store was given a seed file that does not exist.
    #[error("{} is missing; the command `seed new` makes one", .0.display())]
    SeedFileNotMade(PathBuf),
    /// The seed file of a store that is in use is missing.
    #[error("{} is missing; {SEED_ADVICE}", .0.display())]
    SeedFileLost(PathBuf),
    /// The seed file lacks a seed that the database lists.
    #[error("{} does not hold the accounts' seed {}; {SEED_ADVICE}", path.display(), hex::encode(fingerprint))]
    SeedMissing {
        /// The file.
        path: PathBuf,
        /// The seed's fingerprint, as the database has it.
        fingerprint: Vec<u8>,
    },
    /// A new seed file would replace something.
    #[error("{} exists, and was left as it is", .0.display())]
    SeedFileExists(PathBuf),
    /// A rotation would pass this limit.
    #[error("a store holds at most {0} seeds")]
    TooManySeeds(usize),
    /// A store in memory cannot be rotated or copied.
    #[error("a store in memory has no seed file")]
    InMemory,
    /// The record of this name cannot be read.
    #[error("the record of {0:?} is damaged, or from a later version of Velu")]
    DamagedRecord(String),
    /// The database of this name has been in use, but lists no seed.
    #[error("{0} has lost its contents; restore a backup, or start afresh in a new folder")]
    LostContents(String),
    /// The folder holds no store.
    #[error("there is no backup at {}", .0.display())]
    NoBackup(PathBuf),
    /// The backup has a schema that this version does not know.
    #[error("{} is from a later version of Velu, so upgrade this one", .0.display())]
    LaterBackup(PathBuf),
    /// The copy to this folder was cut short.
    #[error("the backup at {} was never finished", .0.display())]
    UnfinishedBackup(PathBuf),
    /// The database of this name cannot take a copy, because it has accounts.
    #[error("{0} has accounts already, and was left as it is")]
    TargetHasAccounts(String),
    /// The database or seed file of this name cannot take a copy, because it is another store's.
    #[error("{0} holds another seed, and was left as it is; use a new one")]
    TargetHasOtherSeed(String),
    /// A copy could hold records without their seed.
    #[error("the seed was rotated during the copy; make it again in a new folder")]
    RotatedDuringCopy,
    /// These names cannot be invited, because they have accounts.
    #[error("nobody was invited, since {}", describe_taken(.0))]
    NamesTaken(Vec<String>),
    /// The store is what a backup or a restore left when it was cut short.
    #[error(
        "this store was never finished: a backup or a restore into it was cut short, or is still running. Run that again, or start afresh in a new folder or database"
    )]
    UnfinishedCopy,
    /// The client's address has spent [`Settings::address_work`](crate::Settings::address_work), and
    /// must wait this long. It is told [`Refusal::Throttled`].
    #[error("throttled, since too much of the work for this address has led to nothing")]
    WorkSpent(Duration),
}

fn describe_taken(names: &[String]) -> String {
    const SHOWN: usize = 10;
    match names {
        [name] => format!("the name {name:?} is taken"),
        _ if names.len() <= SHOWN => format!("these names are taken: {names:?}"),
        _ => format!("{} names are taken, starting with {:?}", names.len(), &names[..SHOWN]),
    }
}

/// A failure of SQLite or PostgreSQL, in words for the operator. It never holds a URL's password.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct DatabaseError(pub(crate) velu_sql::Error);

impl DatabaseError {
    /// Whether the database was busy or out of reach. A commit that failed so may have taken effect.
    pub fn is_retryable(&self) -> bool {
        self.0.is_retryable()
    }
}

impl Error {
    /// Whether the same call may succeed later, without an operator changing anything.
    pub fn is_retryable(&self) -> bool {
        match self {
            Self::Protocol(error) => velu_net::Error::from(*error).is_retryable(),
            Self::Net(error) => error.is_retryable(),
            Self::Database(error) => error.is_retryable(),
            Self::WorkSpent(_) => true,
            Self::CreateFolder { cause, .. }
            | Self::ReadSeedFile { cause, .. }
            | Self::WriteSeedFile { cause, .. } => matches!(
                cause.kind(),
                ErrorKind::TimedOut | ErrorKind::ResourceBusy | ErrorKind::OutOfMemory
            ),
            Self::DamagedSeedFile { .. }
            | Self::SeedFileNotMade(_)
            | Self::SeedFileLost(_)
            | Self::SeedMissing { .. }
            | Self::SeedFileExists(_)
            | Self::TooManySeeds(_)
            | Self::InMemory
            | Self::DamagedRecord(_)
            | Self::LostContents(_)
            | Self::NoBackup(_)
            | Self::LaterBackup(_)
            | Self::UnfinishedBackup(_)
            | Self::TargetHasAccounts(_)
            | Self::TargetHasOtherSeed(_)
            | Self::RotatedDuringCopy
            | Self::UnfinishedCopy
            | Self::NamesTaken(_) => false,
        }
    }

    /// The refusal that this is, if it is one.
    pub fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Protocol(velu_core::Error::Refused(refusal)) => Some(*refusal),
            Self::Net(velu_net::Error::Evicted) => Some(Refusal::Busy),
            Self::WorkSpent(_) => Some(Refusal::Throttled),
            _ => None,
        }
    }
}

impl From<velu_net::Error> for Error {
    fn from(error: velu_net::Error) -> Self {
        match error {
            velu_net::Error::Protocol(error) => Self::Protocol(error),
            error => Self::Net(error),
        }
    }
}

impl From<velu_sql::Error> for Error {
    fn from(error: velu_sql::Error) -> Self {
        DatabaseError(error).into()
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        velu_core::Error::Refused(refusal).into()
    }
}
