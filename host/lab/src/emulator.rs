//! Boards in QEMU.

use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use velu_net::internal::printable;

use crate::{Error, Result, find_image};

/// For a QEMU that has closed its link to end.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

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
    /// Why it ended, once that has been asked.
    reason: Option<String>,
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
        let child = child.recv().map_err(io::Error::other)??;
        Ok((Self { child, reason: None, _parent: parent }, ours))
    }

    /// Whether QEMU has yet to end.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Why QEMU has ended. If it has not, and does not soon, this ends it.
    pub fn last_error(&mut self) -> String {
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while self.is_running() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        let status = self.child.try_wait().ok().flatten();
        let _ = self.child.kill();
        let mut text = Vec::new();
        if let Some(stderr) = self.child.stderr.take() {
            let _ = stderr.take(1 << 16).read_to_end(&mut text);
        }
        self.reason.get_or_insert_with(|| reason(status, &text)).clone()
    }
}

/// Why QEMU ended, from its status, if it ended by itself, and from its standard error.
fn reason(status: Option<ExitStatus>, stderr: &[u8]) -> String {
    let lines = stderr.split(|&byte| byte == b'\n').map(|line| printable(line.trim_ascii()));
    // A warning ends nothing, and the Cortex-M machines always give one about their network card.
    let mut complaints: Vec<_> =
        lines.filter(|line| !line.is_empty() && !line.contains(": warning: ")).collect();
    // A fatal error is followed by the registers.
    let fatal = complaints.iter().find(|line| line.contains("fatal: ")).cloned();
    match (status, fatal.or_else(|| complaints.pop())) {
        (Some(status), complaint) if status.signal().is_some() => {
            let after = complaint.map(|complaint| format!(", after saying: {complaint}"));
            format!("QEMU was killed by {status}{}", after.unwrap_or_default())
        }
        (_, Some(complaint)) => complaint,
        (Some(status), None) => format!("QEMU gave no reason, and ended with {status}"),
        (None, None) => "QEMU gave no reason, and had to be ended".into(),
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

#[test]
fn no_end_is_blamed_on_a_warning_or_a_register() {
    const WARNING: &str = "qemu-system-arm: warning: nic lan9118.0 has no peer\n";
    const LOCKUP: &str = "qemu: fatal: Lockup\n\nR00=00000000\nFPSCR: 00000000\n";
    for (status, said, expected) in [
        (Some(9), "", "QEMU was killed by signal: 9 (SIGKILL)"),
        (
            Some(6),
            LOCKUP,
            "QEMU was killed by signal: 6 (SIGABRT), after saying: qemu: fatal: Lockup",
        ),
        (Some(0), "qemu: terminating on signal 15\n", "qemu: terminating on signal 15"),
        (Some(1 << 8), "the stack overflowed\n", "the stack overflowed"),
        (Some(3 << 8), "", "QEMU gave no reason, and ended with exit status: 3"),
        (None, "", "QEMU gave no reason, and had to be ended"),
    ] {
        let stderr = [WARNING, said].concat();
        assert_eq!(reason(status.map(ExitStatus::from_raw), stderr.as_bytes()), expected);
    }
}
