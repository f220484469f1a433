//! One writer of our data at a time in a clone.
//!
//! This is the operating system's lock, so it ends with its process. It is never held across the
//! network: a slow remote must not cost an agent's hook its autosave.

use super::{GitError, Shared};
use crate::error::{Context, Result};
use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

/// The right to write, for as long as this lives.
pub struct Lock {
    shared: Rc<Shared>,
}

pub(super) struct LockFile {
    path: PathBuf,
    held: RefCell<Option<File>>,
}

impl LockFile {
    pub fn at(path: PathBuf) -> Self {
        Self {
            path,
            held: RefCell::default(),
        }
    }
}

impl Lock {
    pub(super) fn take(shared: &Rc<Shared>) -> Result<Self> {
        let file = lock_file(shared, &shared.lock.path)?;
        shared.lock.held.replace(Some(file));
        Ok(Self {
            shared: shared.clone(),
        })
    }

    /// Records that something was written, in the lock file's time.
    pub fn mark_written(&self) {
        if let Some(file) = &*self.shared.lock.held.borrow() {
            let _ = file.set_modified(SystemTime::now());
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.shared.lock.held.take();
    }
}

/// Runs `transfer` without the lock.
///
/// Commands reach the remote before and after they write. But in a partial clone, any read can
/// need an object that has to be fetched first.
pub(super) fn released<T>(shared: &Shared, transfer: impl FnOnce() -> Result<T>) -> Result<T> {
    let last_written = |file: &File| {
        file.metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    let Some(before) = shared.lock.held.take().map(|file| last_written(&file)) else {
        return transfer();
    };
    tracing::debug!("gave up the lock to reach the remote");
    let outcome = transfer();
    let file = lock_file(shared, &shared.lock.path)?;
    if last_written(&file) != before {
        return Err(GitError::WrittenMeanwhile.into());
    }
    shared.lock.held.replace(Some(file));
    outcome
}

impl Lock {
    /// Fails if the lock was given up for a transfer, and someone else wrote meanwhile.
    pub fn require_held(&self) -> Result<()> {
        match &*self.shared.lock.held.borrow() {
            Some(_) => Ok(()),
            None => Err(GitError::WrittenMeanwhile.into()),
        }
    }
}

/// Waits for the lock on a file in the git directory, creating it if need be.
pub(super) fn lock_file(shared: &Shared, path: &Path) -> Result<File> {
    let open = || {
        let is_new = !path.exists();
        create_folder(shared, path.parent().unwrap_or(path))?;
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        if is_new {
            share(shared, path)?;
        }
        io::Result::Ok(file)
    };
    let file = match open() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
            ) =>
        {
            return Err(GitError::ReadOnly.into());
        }
        opened => opened.context(format_args!("open {}", path.display()))?,
    };
    let timeout = Duration::from_secs(if shared.is_unattended() { 2 } else { 60 });
    let locked = retry(timeout, || match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(ErrorKind::WouldBlock.into()),
        other => other.map_err(io::Error::from),
    });
    locked.context("get a turn from the other git continuity commands in this clone")?;
    Ok(file)
}

/// Tries again for as long as someone else is in the way.
pub(super) fn retry(
    timeout: Duration,
    mut attempt: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::AlreadyExists
                ) && start.elapsed() < timeout =>
            {
                let pause = start.elapsed() / 8;
                std::thread::sleep(
                    pause.clamp(Duration::from_millis(1), Duration::from_millis(20)),
                );
            }
            outcome => return outcome,
        }
    }
}

/// Creates a folder in the git directory, and those above it.
pub(super) fn create_folder(shared: &Shared, folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = folder
        .ancestors()
        .take_while(|folder| !folder.is_dir())
        .collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir_all(folder)?;
        share(shared, folder)?;
    }
    Ok(())
}

/// Gives what we create the permissions that `core.sharedRepository` asks for.
fn share(shared: &Shared, path: &Path) -> io::Result<()> {
    let Some(setting) = shared.config.text("core.sharedRepository") else {
        return Ok(());
    };
    let policy = gix::config::tree::Core::SHARED_REPOSITORY
        .try_into_shared_repository(Some(setting.as_str()));
    gix_fs::set_shared_repository_permissions(path, policy.map_err(io::Error::other)?)
}
