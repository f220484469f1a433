//! Replacing git's files under its `.lock` convention, in a way that a kill cannot leave in anyone's path.
//!
//! A `.lock` file does not go away with its process, so each starts as a file in `continuity/held/` that is named
//! after it. Whoever takes our own lock next removes the `.lock` files that still have such a twin, and never
//! anyone else's.

use super::lock::{Lock, retry};
use super::{ObjectId, Repo};
use crate::error::{Context, Error, Result};
use crate::{crash, files, platform};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

impl Repo {
    pub(super) fn held_dir(&self) -> PathBuf {
        self.clone_state_dir().join("held")
    }

    pub(super) fn remove_stale_locks(&self) -> Result<()> {
        for twin in fs::read_dir(self.held_dir())
            .context("look for stale locks")?
            .flatten()
        {
            let lock = lock_path(
                &self
                    .common_dir
                    .join(twin.file_name().to_string_lossy().replace('~', "/")),
            );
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
        let mut locks = Vec::new();
        let mut folders = vec![self.common_dir.join(prefix)];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|item| item.path())
            {
                if path
                    .extension()
                    .is_some_and(|extension| extension == "lock")
                {
                    locks.push((platform::Stamp::at(&path), path));
                } else if path.is_dir() {
                    folders.push(path);
                }
            }
        }
        std::thread::sleep(Duration::from_millis(if locks.is_empty() {
            20
        } else {
            1500
        }));
        for (_, path) in locks
            .iter()
            .filter(|(stamp, path)| platform::Stamp::at(path) == *stamp)
        {
            let _ = fs::remove_file(path);
        }
    }

    fn twin_of(&self, target: &Path) -> PathBuf {
        let name = target
            .strip_prefix(&self.common_dir)
            .unwrap_or(target)
            .to_string_lossy()
            .replace(['/', '\\'], "~");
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
        let staged = Staged {
            twin,
            target,
            is_locked: false,
        };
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
            fs::set_permissions(&staged.twin, metadata.permissions())
                .context("keep a file's permissions")?;
        }
        staged.flush()?;
        objects.publish()?;
        staged.lock(self)?;
        if files::read(&target)?.as_deref() != expected {
            return Err(
                Error::failed(format!("{} changed meanwhile", target.display()))
                    .hint("run the command again"),
            );
        }
        staged.commit()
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
        File::options()
            .append(true)
            .open(&self.twin)
            .and_then(|file| file.sync_all())
            .context("flush to disk")
    }

    pub fn lock(&mut self, repo: &Repo) -> Result<()> {
        let lock = lock_path(&self.target);
        let take = || {
            repo.create_folder(lock.parent().unwrap_or(&lock))?;
            match fs::hard_link(&self.twin, &lock) {
                // Some file systems have no hard links.
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    let mut file = File::create_new(&lock)?;
                    let written = file
                        .write_all(&fs::read(&self.twin)?)
                        .and_then(|()| file.sync_all());
                    written.inspect_err(|_| drop(fs::remove_file(&lock)))
                }
                linked => linked,
            }
        };
        retry(Duration::from_secs(2), take)
            .context(format_args!("create {}", lock.display()))
            .map_err(|error| {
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
        fs::rename(lock_path(&self.target), &self.target)
            .context(format_args!("replace {}", self.target.display()))?;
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
