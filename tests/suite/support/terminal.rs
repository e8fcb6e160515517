//! A pseudo-terminal, which `velu` takes for a serial port.

use std::fs::File;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};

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
        // A first visit puts it in raw mode. It takes no exclusive lock, which a process that
        // another test is just starting would inherit.
        serialport::new(&port, 9600).exclusive(false).open().unwrap();
        Self { near_end: near_end.into(), far_end, port }
    }
}
