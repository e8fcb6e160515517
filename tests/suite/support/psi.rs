//! `velu psi`, as scripts use it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::{Run, Served, VELU, repository};

/// A folder to run commands in, which is also their cache.
pub struct PsiFolder(pub TempDir);

impl PsiFolder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let made = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| fs::write(made.0.path().join(name), text).unwrap());
        made
    }

    pub fn copy_fixture(&self, fixture: &str, folder: &str) {
        fs::create_dir_all(self.0.path().join(folder)).unwrap();
        for file in fs::read_dir(repository().join("tests/fixtures").join(fixture)).unwrap() {
            let file = file.unwrap();
            fs::copy(file.path(), self.0.path().join(folder).join(file.file_name())).unwrap();
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(VELU);
        command
            .arg("psi")
            .args(line.split(' '))
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), "")
    }

    pub fn serve(&self, line: &str) -> Served {
        Served::spawn(&mut self.command(&format!("serve --listen 127.0.0.1:0 --data data {line}")))
    }

    pub fn query(&self, served: &Served, line: &str) -> Run {
        self.run(&format!("query --server {} {line}", served.address))
    }
}
