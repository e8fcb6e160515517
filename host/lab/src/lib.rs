//! Velu's devices as a host sees them: emulators, serial ports and debug probes, and the
//! benchmarks, timing tests and known answers that run on them. `velu` has the commands.
//!
//! ```no_run
//! let device = velu_lab::Device::open("qemu-m33")?;
//! assert_eq!(device.board(), "qemu-m33");
//! # Ok::<(), velu_lab::Error>(())
//! ```

// From the bottom up; each module uses only those before it.
mod error;
mod highctidh;
mod images;

mod emulator;
mod flash;
mod local_server;
mod logs;
mod relay;
mod serial;

mod device;

mod engine;
mod timing;

mod bench;
mod eval;

mod selftest;

pub use device::{Answer, Device};
pub use error::{DeviceFault, Error, Result};
pub use images::find_image;

/// What Velu's commands and tests need. It is no part of the stable interface.
#[doc(hidden)]
pub mod internal {
    pub use velu_probe::{Progress, list_probes};

    pub use crate::device::emulate_with_seeds;
    pub use crate::emulator::{BOARDS, EmulatedBoard, Emulator};
    pub use crate::engine::Engine;
    pub use crate::flash::Firmware;
    pub use crate::local_server::LocalServer;
    pub use crate::logs::Watch;

    /// Benchmarks.
    pub mod bench {
        pub use crate::bench::{Case, Plan, cases, measure};
    }

    /// Known answers.
    pub mod eval {
        pub use crate::eval::{MAX_LINE, answer};
    }

    /// Curves in the form of highctidh and CIRCL.
    pub mod highctidh {
        pub use crate::highctidh::{decode, encode, is_theirs, validate};
    }

    /// A board's self-test.
    pub mod selftest {
        pub use crate::selftest::{Plan, Report, run};
    }

    /// Whether a device's time depends on its secrets.
    pub mod timing {
        pub use crate::timing::{Comparison, Operation, THRESHOLD, measure};
    }
}
