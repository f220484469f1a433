//! One writer at a time, and git's `.lock` files in a way that a kill cannot leave in anyone's path.
//!
//! The operating system releases our own lock when the process dies. A `.lock` file of git's does not go away,
//! so each starts as a file in `continuity/held/` that is named after it. Whoever takes the lock next removes
//! the `.lock` files that still have such a twin, and never anyone else's.

use super::{ObjectId, Repo};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::{crash, files, platform};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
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
        let file = self.create_folder(&self.held_dir()).and_then(|()| open()).map_err(|cause| match cause.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                Error::new(ErrorKind::ReadOnly, "the git directory is read-only here, as in an agent's sandbox")
                    .hint("use the git-continuity MCP server's tools, or run this outside the sandbox")
            }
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

    fn held_dir(&self) -> PathBuf {
        self.clone_state_dir().join("held")
    }

    fn remove_stale_locks(&self) -> Result<()> {
        for twin in fs::read_dir(self.held_dir()).context("look for stale locks")?.flatten() {
            let lock = lock_path(&self.common_dir.join(twin.file_name().to_string_lossy().replace('~', "/")));
            if files::read(&lock)? == files::read(&twin.path())? {
                files::remove(&lock)?;
            }
            files::remove(&twin.path())?;
        }
        Ok(())
    }

    /// Removes the locks that a killed `git fetch` left among the refs under `prefix`. A running one holds each
    /// for an instant, so one that outlasts a pause has no owner.
    pub fn remove_abandoned_locks(&self, prefix: &str) {
        let (mut locks, mut folders) = (Vec::new(), vec![self.common_dir.join(prefix)]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path()) {
                if path.extension().is_some_and(|extension| extension == "lock") {
                    locks.push((platform::Stamp::at(&path), path));
                } else if path.is_dir() {
                    folders.push(path);
                }
            }
        }
        std::thread::sleep(Duration::from_millis(if locks.is_empty() { 20 } else { 1500 }));
        for (_, path) in locks.iter().filter(|(stamp, path)| platform::Stamp::at(path) == *stamp) {
            let _ = fs::remove_file(path);
        }
    }

    fn twin_of(&self, target: &Path) -> PathBuf {
        let name = target.strip_prefix(&self.common_dir).unwrap_or(target).to_string_lossy().replace(['/', '\\'], "~");
        self.held_dir().join(name)
    }

    /// Whether a command of ours, running or killed, may have `target` locked.
    pub(super) fn may_hold(&self, target: &Path) -> bool {
        self.twin_of(target).exists()
    }

    /// Writes what `target`, a file in the git directory, is to become. Nothing is locked yet.
    pub(super) fn stage_file(&self, _: &Lock, target: PathBuf, content: &[u8]) -> Result<Staged> {
        let twin = self.twin_of(&target);
        let write = || {
            // Never opened if it exists: an earlier twin may be another name of the live file.
            let mut file = File::create_new(&twin)?;
            file.write_all(content)?;
            self.share(&twin).and_then(|()| platform::write_out(&file))
        };
        let written = write().context(format_args!("write {}", target.display()));
        let staged = Staged { twin, target, is_locked: false };
        crash::point("file staged");
        written.map(|()| staged)
    }

    /// Replaces a file in the git directory as git would, if it still holds `expected`. The same flush stores the
    /// new objects that `tips` reach.
    pub(super) fn replace_file(
        &self,
        target: PathBuf,
        expected: Option<&[u8]>,
        content: &[u8],
        tips: impl IntoIterator<Item = ObjectId>,
    ) -> Result<()> {
        let lock = self.lock()?;
        let objects = self.write_out(tips)?;
        let mut staged = self.stage_file(&lock, target.clone(), content)?;
        if let Ok(metadata) = target.metadata() {
            fs::set_permissions(&staged.twin, metadata.permissions()).context("keep a file's permissions")?;
        }
        staged.flush()?;
        objects.publish()?;
        staged.lock(self)?;
        if files::read(&target)?.as_deref() != expected {
            return Err(Error::failed(format!("{} changed meanwhile", target.display())).hint("run the command again"));
        }
        staged.commit()
    }

    /// Creates a folder in the git directory, honouring `core.sharedRepository`.
    pub(super) fn create_folder(&self, folder: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.is_dir()).collect();
        missing.into_iter().rev().try_for_each(|folder| fs::create_dir_all(folder).and_then(|()| self.share(folder)))
    }

    pub(super) fn share(&self, path: &Path) -> io::Result<()> {
        let Some(setting) = self.setting("core.sharedRepository") else { return Ok(()) };
        let policy = gix::config::tree::Core::SHARED_REPOSITORY.try_into_shared_repository(Some(setting.as_str()));
        gix_fs::set_shared_repository_permissions(path, policy.map_err(io::Error::other)?)
    }
}

/// New content for a file of git's. Dropping it releases the lock and changes nothing.
pub(super) struct Staged {
    twin: PathBuf,
    target: PathBuf,
    is_locked: bool,
}

impl Staged {
    /// Makes this, and everything written out before it, durable.
    pub fn flush(&self) -> Result<()> {
        File::options().append(true).open(&self.twin).and_then(|file| file.sync_all()).context("flush to disk")
    }

    pub fn lock(&mut self, repo: &Repo) -> Result<()> {
        let lock = lock_path(&self.target);
        let take = || {
            repo.create_folder(lock.parent().unwrap_or(&lock))?;
            match fs::hard_link(&self.twin, &lock) {
                // Some file systems have no hard links.
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    let mut file = File::create_new(&lock)?;
                    let written = file.write_all(&fs::read(&self.twin)?).and_then(|()| file.sync_all());
                    written.inspect_err(|_| drop(fs::remove_file(&lock)))
                }
                linked => linked,
            }
        };
        retry(Duration::from_secs(2), take).context(format_args!("create {}", lock.display())).map_err(|error| {
            if lock.exists() {
                error.hint("another git command holds it; if none is running, remove that file")
            } else {
                error
            }
        })?;
        self.is_locked = true;
        crash::point("file locked");
        Ok(())
    }

    pub fn commit(mut self) -> Result<()> {
        fs::rename(lock_path(&self.target), &self.target).context(format_args!("replace {}", self.target.display()))?;
        self.is_locked = false;
        crash::point("file replaced");
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.is_locked || fs::remove_file(lock_path(&self.target)).is_ok() {
            let _ = fs::remove_file(&self.twin);
        }
    }
}

fn lock_path(target: &Path) -> PathBuf {
    target.with_added_extension("lock")
}

/// Tries again while someone else is in the way, or has just pruned an empty folder.
fn retry(patience: Duration, mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, NotFound, WouldBlock};
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error)
                if matches!(error.kind(), WouldBlock | AlreadyExists | NotFound) && start.elapsed() < patience =>
            {
                std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(20)));
            }
            outcome => return outcome,
        }
    }
}
