//! A new file that only its owner can read. It appears whole or not at all, and replaces nothing.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use velu_net::internal::file;

pub struct SecretFile<'a> {
    path: &'a Path,
}

impl<'a> SecretFile<'a> {
    /// Finds out whether the file can be made, before any work is done for it.
    pub fn prepare(path: &'a Path) -> Result<Self> {
        let secret = Self { path };
        secret.explain(file::check_vacant(path))?;
        Ok(secret)
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        self.explain(file::create(self.path, &[bytes]))
    }

    fn explain<T>(&self, outcome: io::Result<T>) -> Result<T> {
        let path = self.path.display();
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
            anyhow::bail!("{path} exists, and velu never overwrites a secret; choose another name");
        }
        outcome.with_context(|| format!("cannot write {path}"))
    }
}
