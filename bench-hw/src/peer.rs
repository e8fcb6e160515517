//! The speed peer: PyPI's `highctidh`, in a Python process that times one exchange on request.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

/// A running peer.
pub struct Peer {
    /// Its name and version.
    pub name: String,
    child: Child,
    requests: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    /// Starts it with an interpreter that can import `highctidh`.
    pub fn start(python: &OsStr) -> io::Result<Self> {
        let mut command = Command::new(python);
        let mut child = command
            .args(["-c", include_str!("peer.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, answers) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let mut peer =
            Self { name: String::new(), child, requests, answers: BufReader::new(answers).lines() };
        peer.name = peer.answer()?;
        Ok(peer)
    }

    fn answer(&mut self) -> io::Result<String> {
        self.answers.next().unwrap_or_else(|| Err(io::Error::other("the peer stopped")))
    }

    /// The nanoseconds that one validation and action take now, at 512 bits.
    pub fn time(&mut self) -> io::Result<f64> {
        self.time_at(512)
    }

    /// The same at 512, 1024 or 2048 bits.
    pub fn time_at(&mut self, bits: usize) -> io::Result<f64> {
        writeln!(self.requests, "{bits}")?;
        self.answer()?.parse().map_err(io::Error::other)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
