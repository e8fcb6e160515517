//! A backend for `velu serve --forward`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::repository;

/// `tests/scripts/moody_backend.py`, over TLS if it is given a certificate and its key.
pub struct Backend(Child, pub String);

impl Backend {
    pub fn start(arguments: &[String]) -> Self {
        let mut python = Command::new("python3");
        python.arg(repository().join("tests/scripts/moody_backend.py")).args(arguments);
        let mut child = python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, port)
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}
