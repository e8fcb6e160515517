//! A file that is being written, which leaves no copy of its secrets if its process is killed.
//!
//! On Linux it has no name until it is whole. Elsewhere, and for the moment before a rename, it has
//! one that [`remove_drafts`] knows, and is locked for as long as its writer lives.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, RenameFlags, linkat, renameat_with};

const SUFFIX: &str = ".velu-draft";

pub(crate) struct Draft {
    pub file: File,
    /// Its name, or the one that it would get.
    path: PathBuf,
    is_named: bool,
}

pub(crate) fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Removes the drafts that killed processes have left in the folder of `path`, as far as it can.
pub fn remove_drafts(path: &Path) {
    for entry in fs::read_dir(folder(path)).into_iter().flatten().flatten() {
        // An empty one holds no secret, and its writer may be just about to lock it.
        let is_draft = entry.file_name().as_bytes().ends_with(SUFFIX.as_bytes())
            && entry.metadata().is_ok_and(|draft| draft.is_file() && draft.len() > 0);
        if is_draft && File::open(entry.path()).is_ok_and(|draft| draft.try_lock_shared().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn own_link(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

/// A file without a name, if the system can make one and can name it later.
fn unnamed(_folder: &Path) -> Option<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags, open};

        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(_folder, flags, Mode::RUSR | Mode::WUSR).map(File::from);
        file.ok().filter(|file| own_link(file).is_symlink())
    }
    #[cfg(not(target_os = "linux"))]
    None
}

impl Draft {
    /// An empty one with mode 0600, in the folder of `target`.
    pub fn beside(target: &Path) -> io::Result<Self> {
        remove_drafts(target);
        let number = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let path = folder(target).join(format!(".{number:016x}{SUFFIX}"));
        let (file, is_named) = match unnamed(folder(target)) {
            Some(file) => (file, false),
            None => (File::options().write(true).create_new(true).mode(0o600).open(&path)?, true),
        };
        // Where there are no locks, nobody can take one to remove it either.
        let _ = file.try_lock();
        Ok(Self { file, path, is_named })
    }

    /// Gives it a name that nothing has.
    pub fn link_to(self, target: &Path) -> io::Result<()> {
        if !self.is_named {
            return self.name(target);
        }
        // Some file systems have only the one way, and some only the other.
        let renamed = renameat_with(CWD, &self.path, CWD, target, RenameFlags::NOREPLACE);
        match renamed.map_err(io::Error::from) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                fs::hard_link(&self.path, target)
            }
            result => result,
        }
    }

    /// Puts it in the place of whatever has that name.
    pub fn rename_to(mut self, target: &Path) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_named, true) {
            self.name(&self.path)?;
        }
        fs::rename(&self.path, target)
    }

    fn name(&self, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, own_link(&self.file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if self.is_named {
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[test]
fn a_draft_goes_once_its_writer_has() {
    let folder = tempfile::tempdir().unwrap();
    let [target, left, in_use] =
        ["key", ".1.velu-draft", ".2.velu-draft"].map(|name| folder.path().join(name));
    [&target, &left, &in_use].iter().for_each(|path| fs::write(path, "secret").unwrap());
    let file = File::open(&in_use).unwrap();
    file.lock().unwrap();
    drop(Draft::beside(&target).unwrap());
    assert_eq!([&target, &left, &in_use].map(|path| path.exists()), [true, false, true]);

    // As on a system without unnamed files.
    let named = |file| Draft { file, path: in_use.clone(), is_named: true };
    assert_eq!(named(file).link_to(&target).unwrap_err().kind(), ErrorKind::AlreadyExists);
    named(File::create(&in_use).unwrap()).link_to(&left).unwrap();
    assert!(left.exists() && !in_use.exists());
}
