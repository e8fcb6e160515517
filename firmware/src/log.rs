//! Everything that the command loop logs, with the `defmt` feature. Nothing here can hold a name,
//! a password or a key, and no [`Error`](crate::Error) depends on one.

use core::fmt::Display;

use velu_core::oprf::Evaluator;
use velu_device::{Account, Command, Cost, Task, Unit};

#[cfg_attr(not(feature = "defmt"), expect(dead_code, reason = "there is no log to read them"))]
pub(crate) enum Event<'a> {
    Booted(&'static str),
    Greeted,
    /// With an evaluator, if the suite has one.
    Exchanging(&'static str, Option<Evaluator>),
    Querying,
    Agreeing,
    Done(Cost, Unit),
    Failed(&'a dyn Display),
}

impl Event<'_> {
    /// The event for a command's start, which holds none of its secrets.
    pub fn starting(command: &Command) -> Self {
        let evaluator = |account: &Account| account.suite.prf_length().map(|_| account.evaluator);
        match command {
            Command::Register(account, _) => Self::Exchanging("registering", evaluator(account)),
            Command::Enrol(account, _) => Self::Exchanging("enrolling", evaluator(account)),
            Command::Resume { .. } => Self::Exchanging("resuming", None),
            Command::Login(account)
            | Command::GetTicket(account, _)
            | Command::Send(account, _)
            | Command::ChangePassword(account, _) => {
                Self::Exchanging("logging in", evaluator(account))
            }
            Command::Prepare => Self::Exchanging("preparing a login", Some(Evaluator::Ot)),
            Command::Oprf { evaluator, .. } => {
                Self::Exchanging("evaluating the PRF", Some(*evaluator))
            }
            Command::Large { task: Task::Opus(window, _), .. } => {
                Self::Exchanging("evaluating the PRF", Some(Evaluator::Opus(*window)))
            }
            Command::Agreement { .. } | Command::Large { task: Task::Group(_), .. } => {
                Self::Agreeing
            }
            Command::Query { .. } | Command::Large { .. } => Self::Querying,
        }
    }

    #[cfg(not(feature = "defmt"))]
    pub fn log(self) {}

    #[cfg(feature = "defmt")]
    #[inline(never)]
    pub fn log(self) {
        use defmt::{Display2Format as Text, info, warn};

        match self {
            Self::Booted(board) => info!("Velu {=str} on {=str}", env!("CARGO_PKG_VERSION"), board),
            Self::Greeted => info!("a host has connected"),
            Self::Exchanging(doing, None) => info!("{=str}", doing),
            Self::Exchanging(doing, Some(evaluator)) => {
                info!("{=str} with {}", doing, Text(&evaluator))
            }
            Self::Querying => info!("answering a query"),
            Self::Agreeing => info!("working on a key agreement"),
            Self::Done(Cost { count, stack_bytes }, unit) => {
                let unit = if unit == Unit::Cycles { "cycles" } else { "instructions" };
                info!("done in {=u64} {=str} and {=u32} bytes of stack", count, unit, stack_bytes);
            }
            Self::Failed(cause) => warn!("failed: {}", Text(cause)),
        }
    }
}
