//! Boards in QEMU.

use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use velu_net::internal::printable;

use crate::{Error, Result, find_image};

/// A machine of QEMU that has an image of Velu's firmware.
pub struct EmulatedBoard {
    /// Its folder under `boards`, and the name that its firmware reports.
    pub name: &'static str,
    /// The QEMU that runs it.
    pub program: &'static str,
    machine: &'static [&'static str],
}

/// All the emulated boards.
pub static BOARDS: [EmulatedBoard; 4] = [
    EmulatedBoard {
        name: "qemu-m33",
        program: "qemu-system-arm",
        machine: &["-machine", "mps2-an505"],
    },
    EmulatedBoard {
        name: "qemu-m4",
        program: "qemu-system-arm",
        machine: &["-machine", "mps2-an386"],
    },
    EmulatedBoard {
        name: "qemu-a53",
        program: "qemu-system-aarch64",
        machine: &["-machine", "virt", "-cpu", "cortex-a53"],
    },
    EmulatedBoard {
        name: "qemu-rv32",
        program: "qemu-system-riscv32",
        // That core has RV32IMC and no more, so an atomic instruction would trap.
        machine: &["-machine", "virt", "-cpu", "lowrisc-ibex", "-bios", "none"],
    },
];

impl EmulatedBoard {
    /// The emulated board of this name, if there is one.
    pub fn named(name: &str) -> Option<&'static Self> {
        BOARDS.iter().find(|board| board.name == name)
    }

    /// Debian's package of its QEMU.
    fn package(&self) -> &'static str {
        if self.program.contains("riscv") { "qemu-system-misc" } else { "qemu-system-arm" }
    }
}

/// A running QEMU, which ends with this value or with the process.
pub struct Emulator {
    child: Child,
    /// Keeps alive the thread that started QEMU.
    _parent: mpsc::Sender<()>,
}

impl Emulator {
    /// Boots a board with arguments for its firmware and for QEMU. The stream is QEMU's standard
    /// input and output.
    pub fn start(
        board: &EmulatedBoard,
        for_firmware: &[&str],
        for_qemu: &[&str],
    ) -> Result<(Self, UnixStream)> {
        let arguments: String = for_firmware
            .iter()
            .map(|argument| format!(",arg={}", argument.replace(',', ",,")))
            .collect();
        let mut command = Command::new(board.program);
        command
            .args(board.machine)
            .args(["-nodefaults", "-display", "none", "-icount", "shift=0", "-semihosting-config"])
            .arg(format!("enable=on,target=native{arguments}"))
            .args(for_qemu)
            .arg("-kernel")
            .arg(find_image(board.name)?);
        Self::spawn(command).map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::Unavailable(format!(
                "{} is not installed; on Debian or Ubuntu, run `sudo apt-get install {}`",
                board.program,
                board.package()
            )),
            _ => io::Error::new(error.kind(), format!("cannot start {}: {error}", board.program))
                .into(),
        })
    }

    fn spawn(mut command: Command) -> io::Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        command
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped());
        die_with_parent(&mut command);

        // To the kernel the parent is a thread, so QEMU gets one that lives exactly as long as it should.
        let ((started, child), (parent, dropped)) = (mpsc::channel(), mpsc::channel());
        thread::Builder::new().name("velu-qemu".into()).spawn(move || {
            let _ = started.send(command.spawn());
            drop(command);
            let _ = dropped.recv();
        })?;
        Ok((Self { child: child.recv().map_err(io::Error::other)??, _parent: parent }, ours))
    }

    /// Whether QEMU has yet to end.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Ends QEMU, and returns the last thing that it or the firmware complained of.
    pub fn last_error(&mut self) -> String {
        let _ = self.child.kill();
        let mut text = Vec::new();
        if let Some(stderr) = self.child.stderr.take() {
            let _ = stderr.take(1 << 16).read_to_end(&mut text);
        }
        let last = text.trim_ascii().rsplit(|&byte| byte == b'\n').next().map(printable);
        last.filter(|line| !line.is_empty()).unwrap_or_else(|| "QEMU gave no reason".into())
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // Either fails only if QEMU has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Has the kernel kill the child when its parent dies, however that happens.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "a call to the kernel between fork and exec")]
fn die_with_parent(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;

    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// Does nothing: the firmware ends QEMU when it next finds its link closed.
#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}
