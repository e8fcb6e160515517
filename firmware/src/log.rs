//! Everything that the command loop logs, with the `defmt` feature. Nothing here can hold a name,
//! a password or a key, and no [`Error`](crate::Error) depends on one.

use core::fmt::Display;

use velu_core::oprf::Evaluator;
use velu_device::{Command, Cost, Unit};

#[cfg_attr(not(feature = "defmt"), expect(dead_code, reason = "there is no log to read them"))]
pub(crate) enum Event<'a> {
    Booted(&'static str),
    Greeted,
    Exchanging(&'static str, Evaluator),
    Querying,
    Agreeing,
    Done(Cost, Unit),
    Failed(&'a dyn Display),
}

impl Event<'_> {
    /// The event for a command's start, which holds none of its secrets.
    pub fn starting(command: &Command) -> Self {
        match command {
            Command::Register(account, _) => Self::Exchanging("registering", account.evaluator),
            Command::Login(account)
            | Command::Send(account, _)
            | Command::ChangePassword(account, _) => {
                Self::Exchanging("logging in", account.evaluator)
            }
            Command::Prepare => Self::Exchanging("preparing a login", Evaluator::Ot),
            Command::Oprf { evaluator, .. } => Self::Exchanging("evaluating the PRF", *evaluator),
            Command::Query { .. } => Self::Querying,
            Command::Agreement { .. } => Self::Agreeing,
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
            Self::Exchanging(doing, evaluator) => info!("{=str} with {}", doing, Text(&evaluator)),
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
