//! What can go wrong with a device, or with the tools around it.

use std::io;
use std::time::Duration;

use velu_core::wire::{FrameError, VERSION};
use velu_net::internal::with_causes;

/// The most bytes from a serial port that wait to be read. The largest exchange, an `isogeny`
/// login, has under 1 MiB.
pub(crate) const BACKLOG: usize = 2 << 20;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every message includes its cause and, where there is something to do, says what.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An exchange failed or was refused, or the link to its server failed.
    #[error(transparent)]
    Exchange(#[from] velu_net::Error),
    /// The server of a demonstration or a benchmark could not be started.
    #[error(transparent)]
    Server(#[from] velu_server::Error),
    /// A device reported an error.
    #[error("the device reports: {0}")]
    Reported(String),
    /// A device, or the link to it, misbehaved.
    #[error("{device} {fault}")]
    Device {
        /// Such as "the device on /dev/ttyACM0".
        device: String,
        /// What it did.
        fault: DeviceFault,
    },
    /// A bad frame came from a device.
    #[error("the link to {device} is noisy, so try again: {cause}")]
    Noise {
        /// Such as "the device on /dev/ttyACM0".
        device: String,
        /// What was wrong with the frame.
        cause: FrameError,
    },
    /// A server tried to command a device.
    #[error("the server sent a message that only a host may send to its device")]
    ForbiddenMessage,
    /// A firmware image is missing or unfit.
    #[error("{0}")]
    Image(String),
    /// QEMU or a serial port cannot be had until someone installs, plugs in or permits it.
    #[error("{0}")]
    Unavailable(String),
    /// No debug probe can be chosen, or it cannot attach to the chip.
    #[error("{0}")]
    Probe(String),
    /// A probe that had attached to a chip failed.
    #[error("{0}")]
    ProbeLink(String),
    /// What was asked for does not exist, or cannot be done there.
    #[error("{0}")]
    Request(String),
    /// A measurement could not be made, or found a wrong result.
    #[error("{0}")]
    Measurement(String),
    /// The operating system refused a file, a pipe or a process.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// How a device misbehaved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceFault {
    /// It answered no greeting.
    #[error("does not answer; check that it is powered and runs Velu's firmware, and reset it")]
    Silent,
    /// It took longer than this over one message.
    #[error("did not answer within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    /// Its serial port closed.
    #[error("is gone; check its cable and try again")]
    Disconnected,
    /// It was reset during a command.
    #[error("restarted in the middle of its work; try again")]
    Restarted,
    /// Its emulator ended, with this complaint.
    #[error("stopped: {0}")]
    Stopped(String),
    /// Its frames have this other version.
    #[error(
        "speaks protocol version {0}, and this velu speaks {VERSION}; flash it with this version's firmware"
    )]
    Version(u8),
    /// It sent more than the host keeps while it waits for a server.
    #[error("sent more than {} MiB that could not be passed on", BACKLOG >> 20)]
    Flooded,
    /// It sent something that the command does not allow for.
    #[error("sent a message that was not due")]
    OutOfTurn,
}

impl Error {
    /// Whether the same request may succeed if it is made again, after opening the device again if
    /// it was [disconnected](DeviceFault::Disconnected).
    pub fn is_retryable(&self) -> bool {
        use DeviceFault::{Disconnected, Restarted, TimedOut};
        match self {
            Self::Exchange(error) => error.is_retryable(),
            Self::Server(error) => error.is_retryable(),
            Self::Device { fault, .. } => matches!(fault, TimedOut(_) | Disconnected | Restarted),
            Self::Noise { .. } | Self::ProbeLink(_) => true,
            Self::Reported(_)
            | Self::ForbiddenMessage
            | Self::Image(_)
            | Self::Unavailable(_)
            | Self::Probe(_)
            | Self::Request(_)
            | Self::Measurement(_)
            | Self::Io(_) => false,
        }
    }
}

impl From<velu_core::Error> for Error {
    fn from(error: velu_core::Error) -> Self {
        Self::Exchange(error.into())
    }
}

/// Makes an untyped error, with all its causes, into this variant. A typed one stays as it is.
pub(crate) fn classify(variant: fn(String) -> Error) -> impl Fn(anyhow::Error) -> Error {
    move |error| error.downcast().unwrap_or_else(|error| variant(with_causes(&*error)))
}
