//! One writer at a time. The operating system releases this lock when the process dies.

use super::Repo;
use crate::error::{Context, Error, ErrorKind, Result};
use std::fs::{File, TryLockError};
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The right to write. Taking it again in the same process is free.
pub struct Lock {
    _file: Rc<File>,
}

impl Repo {
    pub fn lock(&self) -> Result<Lock> {
        if let Some(file) = self.lock.borrow().upgrade() {
            return Ok(Lock { _file: file });
        }
        let path = self.clone_state_dir().join("lock");
        let open = || File::options().append(true).create(true).open(&path);
        let file = self
            .create_folder(&self.held_dir())
            .and_then(|()| open())
            .map_err(|cause| match cause.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Error::new(
                    ErrorKind::ReadOnly,
                    "the git directory is read-only here, as in an agent's sandbox",
                )
                .hint("use the git-continuity MCP server's tools, or run this outside the sandbox"),
                _ => Error::failed(format!("could not open {}: {cause}", path.display())),
            })?;
        let _ = self.share(&path);
        let patience = Duration::from_secs(if self.is_unattended() { 2 } else { 60 });
        retry(patience, || match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::ErrorKind::WouldBlock.into()),
            other => other.map_err(io::Error::from),
        })
        .context("get a turn from the other git continuity commands in this clone")?;
        self.remove_stale_locks()?;
        self.forget_refs();
        let file = Rc::new(file);
        self.lock.replace(Rc::downgrade(&file));
        Ok(Lock { _file: file })
    }

    pub fn holds_lock(&self) -> bool {
        self.lock.borrow().strong_count() > 0
    }
}

/// Tries again while someone else is in the way, or has just pruned an empty folder.
pub(super) fn retry(
    patience: Duration,
    mut attempt: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, NotFound, WouldBlock};
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error)
                if matches!(error.kind(), WouldBlock | AlreadyExists | NotFound)
                    && start.elapsed() < patience =>
            {
                std::thread::sleep(
                    (start.elapsed() / 8)
                        .clamp(Duration::from_millis(1), Duration::from_millis(20)),
                );
            }
            outcome => return outcome,
        }
    }
}
