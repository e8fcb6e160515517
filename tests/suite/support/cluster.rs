//! A real PostgreSQL, which does not run as root.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Run, certificate, free_port, skip};

const NOBODY: u32 = 65534;

/// Has a command run as someone else, if the tests run as root.
pub fn unprivileged(mut command: Command) -> Command {
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

/// Gives a file or a folder to that user.
pub fn hand_over(path: &Path) {
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

pub struct Cluster {
    programs: PathBuf,
    pub folder: tempfile::TempDir,
    pub port: u16,
    pub certificate: String,
}

impl Cluster {
    pub fn start() -> Option<Self> {
        let debian = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .map(|version| version.unwrap().path().join("bin"));
        let path = std::env::var_os("PATH").unwrap();
        let Some(programs) = debian
            .chain(std::env::split_paths(&path))
            .find(|folder| folder.join("initdb").exists())
        else {
            skip("there is no PostgreSQL");
            return None;
        };
        let folder = tempfile::tempdir().unwrap();
        let [certificate, key] = certificate(folder.path(), "server");
        [folder.path(), key.as_ref()].into_iter().for_each(hand_over);
        let port = free_port();
        let cluster = Self { programs, folder, port, certificate };
        cluster
            .run(
                "initdb",
                &[
                    "-D",
                    "cluster",
                    "-U",
                    "velu",
                    "-A",
                    "trust",
                    "-E",
                    "UTF8",
                    "--no-locale",
                    "--no-sync",
                ],
            )
            .text();
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n\
             ssl = on\nssl_cert_file = '../server.crt'\nssl_key_file = '../server.key'\n"
        );
        fs::write(cluster.folder.path().join("cluster/postgresql.auto.conf"), settings).unwrap();
        cluster.control("start").text();
        Some(cluster)
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Run {
        let mut command = unprivileged(Command::new(self.programs.join(program)));
        Run::of(
            command.current_dir(self.folder.path()).env("HOME", self.folder.path()).args(arguments),
            "",
        )
    }

    /// Stopping is a crash.
    pub fn control(&self, action: &str) -> Run {
        self.run("pg_ctl", &[action, "-D", "cluster", "-l", "log", "-w", "-m", "immediate"])
    }

    pub fn url(&self) -> String {
        format!("postgres://velu:hunter2@localhost:{}/postgres", self.port)
    }

    pub fn sql(&self, statement: &str) -> String {
        self.sql_at(&self.url(), statement)
    }

    pub fn sql_at(&self, url: &str, statement: &str) -> String {
        self.run("psql", &[url, "-AtXc", statement]).text().into()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.control("stop");
    }
}
