//! A pseudo-terminal, which `velu` takes for a serial port.

use std::fs::File;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};

pub struct Terminal {
    /// The test's end, which never blocks.
    pub near_end: File,
    /// The port's end, which must be held open between commands.
    pub far_end: OwnedFd,
    pub port: String,
}

impl Terminal {
    pub fn open() -> Self {
        let near_end =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        unlockpt(&near_end).unwrap();
        rustix::io::ioctl_fionbio(&near_end, true).unwrap();
        let port = ptsname(&near_end, []).unwrap().into_string().unwrap();
        let far_end =
            rustix::fs::open(&port, OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap();
        let mut mode = tcgetattr(&far_end).unwrap();
        mode.make_raw();
        tcsetattr(&far_end, OptionalActions::Now, &mode).unwrap();
        Self { near_end: near_end.into(), far_end, port }
    }
}
