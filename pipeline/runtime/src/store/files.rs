//! File operations that survive a crash halfway.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

/// Sorted, without hidden files; none where the folder does not exist.
pub(crate) fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names
}

/// Writes a file under a hidden name, and renames it once it is on disk.
pub(crate) fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    Hidden::write(path, write)?.reveal()
}

/// A written file that does not have its name yet.
pub(super) struct Hidden {
    file: NamedTempFile,
    path: PathBuf,
}

impl Hidden {
    pub fn write(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<Self> {
        let attempt = || -> Result<Self> {
            let folder = path.parent().context("it has no folder")?;
            fs::create_dir_all(folder)?;
            // The umask decides who may read it, as for any other file.
            let permissions = fs::Permissions::from_mode(0o666);
            let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
            write(file.as_file_mut())?;
            Ok(Self { file, path: path.to_owned() })
        };
        attempt().with_context(|| cannot_write(path))
    }

    /// Waits until it is on disk, and then renames it.
    pub fn reveal(self) -> Result<()> {
        let Self { file, path } = self;
        file.as_file().sync_data().with_context(|| cannot_write(&path))?;
        file.persist(&path).map(drop).with_context(|| cannot_write(&path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, |file| Ok(file.write_all(&serde_json::to_vec_pretty(value)?)?))
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A hard link, or a copy where the file system has none.
pub(crate) fn link_or_copy(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop))
}

/// Moves `new` to `place`. What stood there is deleted only afterwards.
pub(crate) fn replace_folder(new: &Path, place: &Path) -> Result<()> {
    let old = new.with_extension("old");
    let attempt = || {
        if place.exists() {
            fs::remove_dir_all(&old).ok();
            fs::rename(place, &old)?;
        }
        fs::rename(new, place)
    };
    attempt().with_context(|| format!("cannot replace {}", place.display()))?;
    fs::remove_dir_all(&old).ok();
    Ok(())
}

/// Holds a lock until the file is dropped or the process dies. Calls `waiting` before it waits.
pub(crate) fn lock(path: &Path, waiting: impl FnOnce()) -> Result<File> {
    let attempt = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::create(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                waiting();
                file.lock()?;
            }
            // Some cluster file systems are mounted without locks.
            Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => {
                return Err(error);
            }
            _ => {}
        }
        Ok(file)
    };
    attempt().with_context(|| cannot_write(path))
}
