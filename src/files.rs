//! Small files of our own.

use crate::error::{Context, Result};
use crate::platform;
use serde::{Serialize, de::DeserializeOwned};
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

/// Whether a write must survive a loss of power, or only a kill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Flushed,
    Cached,
}

pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;
pub const PRIVATE: u32 = 0o600;

/// The file's content, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other
            .map(Some)
            .context(format_args!("read {}", path.display())),
    }
}

/// Replaces the file whole, so that a reader or a crash never meets half of it, and creates its
/// folder if need be. `mode` is reduced by the umask.
pub fn write(path: &Path, content: &[u8], mode: u32, durability: Durability) -> Result<()> {
    let replace = || {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let create = |path: &Path| {
            platform::with_mode(mode)
                .write(true)
                .create_new(true)
                .open(path)
        };
        let mut file = tempfile::Builder::new().make_in(folder, create)?;
        file.write_all(content)?;
        if durability == Durability::Flushed {
            file.as_file().sync_all()?;
        }
        file.persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    replace().context(format_args!("write {}", path.display()))
}

/// Adds to the end of the file in one write, creating it if need be.
pub fn append(path: &Path, content: &[u8]) -> Result<()> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(content))
        .context(format_args!("write {}", path.display()))
}

/// Waits for the operating system's lock on a file, creating it if need be. It is held until the
/// file is dropped.
pub fn lock(path: &Path, mode: u32) -> Result<File> {
    let open = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = platform::with_mode(mode)
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock().map(|()| file)
    };
    open().context(format_args!("lock {}", path.display()))
}

/// Gives `from` a second name, or copies it where the file system cannot.
pub fn link_or_copy(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(to.parent().unwrap_or(to))?;
    match std::fs::hard_link(from, to) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => copy_with_time(from, to),
        _ => Ok(()),
    }
}

/// Copies a file and its modification time. git reads an index's time to tell which entries to
/// doubt.
pub fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut source = File::open(from)?;
    let mut copy = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(to))?;
    std::io::copy(&mut source, copy.as_file_mut())?;
    let metadata = source.metadata()?;
    copy.as_file().set_modified(metadata.modified()?)?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.persist(to)?;
    Ok(())
}

/// A JSON file that cannot be rebuilt, so that damage to it is an error.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read(path)? else {
        return Ok(None);
    };
    serde_json::from_slice(&bytes).context(format_args!("read {}", path.display()))
}

/// State that can be rebuilt: a missing or unreadable file reads as the default.
pub fn read_state<T: DeserializeOwned + Default>(path: &Path) -> T {
    std::fs::read(path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

pub fn write_state(path: &Path, state: &impl Serialize, durability: Durability) -> Result<()> {
    let bytes = serde_json::to_vec(state).context("encode local state")?;
    if read(path)?.as_ref() == Some(&bytes) {
        Ok(())
    } else {
        write(path, &bytes, PLAIN, durability)
    }
}

/// Removes the file if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.context(format_args!("remove {}", path.display())),
    }
}

/// Creates a folder that git ignores as a whole, its `.gitignore` included.
pub fn create_ignored_folder(folder: &Path) -> Result<()> {
    let ignore = folder.join(".gitignore");
    if ignore.exists() {
        Ok(())
    } else {
        write(&ignore, b"*\n", PLAIN, Durability::Cached)
    }
}
