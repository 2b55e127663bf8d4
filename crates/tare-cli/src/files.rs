//! Reading files within a size limit, and replacing them atomically.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::NamedTempFile;

use crate::temporary::{self, Listed};

/// The largest file that is read whole, in bytes.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads a file that we came across. Anything but a regular file is refused: a FIFO would hang.
pub fn read_found(path: &Path) -> io::Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_within_limit(crate::os::open_without_waiting(path)?)
}

/// Reads a file that the user named, which may be a pipe such as `<(command)`.
pub fn read_named(path: &Path) -> io::Result<Vec<u8>> {
    read_within_limit(crate::os::open_without_waiting(path)?)
}

fn read_within_limit(file: File) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    read_whole(file, size)
}

/// Reads to the end of `input`, which is expected to have `size` bytes (0 if that is not known).
pub fn read_whole(input: impl Read, size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= MAX_FILE_BYTES {
        bytes.reserve(size as usize);
        input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
    }
    Ok(bytes)
}

/// The path of a file that exists, with every link followed. On Windows it lacks the `\\?\` that
/// `Path::canonicalize` puts first, and so matches the paths that clients write.
pub fn resolved(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// A path that is equal for two names of one file, which need not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    resolved(path).or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// Whether [`write_atomically`] may replace a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Replace it, keeping its permissions and any symbolic link to it.
    Replace,
    /// Fail and leave it.
    Keep,
}

/// Writes a file so that a reader sees all of the old content or all of the new.
pub fn write_atomically(path: &Path, content: &[u8], existing: Existing) -> anyhow::Result<()> {
    let write = || -> io::Result<()> {
        let target = real_path(path);
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        // Opened by hand, since a temporary file would otherwise be private to its owner.
        let (mut file, _listed) = Listed::make(
            || tempfile::Builder::new().make_in(folder, |name| File::create_new(name)),
            NamedTempFile::path,
        )?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_all()?;
        // A program that a signal is ending replaces no file.
        let _not_ending = temporary::list();
        match existing {
            Existing::Replace => file.persist(target)?,
            Existing::Keep => file.persist_noclobber(target)?,
        };
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keep_never_overwrites_and_replace_does() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomically(&path, b"one", Existing::Keep).unwrap();
        assert!(write_atomically(&path, b"two", Existing::Keep).is_err());
        assert_eq!(read_found(&path).unwrap(), b"one");
        write_atomically(&path, b"three", Existing::Replace).unwrap();
        assert_eq!(read_found(&path).unwrap(), b"three");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_over_the_limit_is_refused() {
        let file = NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert!(read_found(file.path()).unwrap_err().to_string().contains("64 MiB"));
    }
}
