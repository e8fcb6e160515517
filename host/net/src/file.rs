//! Files that only their owner can read, which appear whole or not at all, even after a power cut.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, fchown};
use std::path::Path;

use crate::draft::{Draft, folder};

/// Makes a folder, and any above it that are missing, with mode 0700.
pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Fails as [`create`] would, so that no work is done for a file that cannot be made.
pub fn check_vacant(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    check_writable(path)
}

/// The same for [`overwrite`].
pub fn check_writable(path: &Path) -> io::Result<()> {
    Draft::beside(path).map(drop)
}

/// Writes `parts` to a new file with mode 0600. One that exists is left as it is, with the error
/// `AlreadyExists`.
pub fn create(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let created = write(path, parts, None)?.link_to(path);
    // Whoever loses a race goes on to rely on the winner's file, so it syncs too.
    File::open(folder(path))?.sync_all()?;
    created
}

/// Like [`create`], but a file that exists is no error.
pub fn create_if_missing(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    match create(path, parts) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}

/// Writes `parts` to a file with mode 0600, whatever had its name before.
pub fn overwrite(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    install(path, parts, None)
}

/// Writes `parts` in place of a file, which keeps its owner and mode: root may be rotating the seed
/// of a server that runs as someone else. A link, as to a mounted secret, stays a link.
pub fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    install(&path.canonicalize()?, parts, Some(fs::metadata(path)?))
}

fn install(path: &Path, parts: &[&[u8]], old: Option<Metadata>) -> io::Result<()> {
    write(path, parts, old)?.rename_to(path)?;
    File::open(folder(path))?.sync_all()
}

fn write(path: &Path, parts: &[&[u8]], old: Option<Metadata>) -> io::Result<Draft> {
    let mut draft = Draft::beside(path)?;
    parts.iter().try_for_each(|part| draft.file.write_all(part))?;
    if let Some(old) = old {
        fchown(&draft.file, Some(old.uid()), Some(old.gid()))?;
        draft.file.set_permissions(old.permissions())?;
    }
    draft.file.sync_all().map(|()| draft)
}

#[cfg(test)]
mod tests {
    use std::fs::Permissions;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn state(path: &Path) -> (String, u32) {
        (fs::read_to_string(path).unwrap(), path.metadata().unwrap().mode() & 0o777)
    }

    #[test]
    fn a_new_file_is_private_and_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        check_vacant(&path).unwrap();
        create(&path, &[b"a", b"b"]).unwrap();
        assert_eq!(check_vacant(&path).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(create(&path, &[b"c"]).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(state(&path), ("ab".into(), 0o600));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        let nowhere = folder.path().join("missing/key");
        assert_eq!(check_vacant(&nowhere).unwrap_err().kind(), ErrorKind::NotFound);
    }

    #[test]
    fn a_replacement_keeps_the_mode_and_the_link() {
        let folder = tempfile::tempdir().unwrap();
        let [path, link] = ["key", "link"].map(|name| folder.path().join(name));
        overwrite(&path, &[b"old"]).unwrap();
        assert_eq!(state(&path), ("old".into(), 0o600));
        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        symlink(&path, &link).unwrap();
        replace(&link, &[b"new"]).unwrap();
        assert_eq!(state(&path), ("new".into(), 0o640));
        assert!(link.is_symlink());
        overwrite(&path, &[b"private"]).unwrap();
        assert_eq!(state(&path), ("private".into(), 0o600));
    }
}
