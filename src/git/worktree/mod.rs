//! One worktree: its files, its index, and the operation that git has under way in it.
//!
//! A scan is the whole cost of a command in a large repository, so each makes one at most. git does
//! it: `status.rs` asks which paths differ, and `hashing.rs` what `git add` would store for them.

pub(super) mod ahead;
mod hashing;
mod index;
mod operation;
mod scan;
mod status;

pub(super) use hashing::{attribute_files, attribute_paths};
pub(super) use index::write_index;
pub use scan::ScanOptions;

use super::process::split_records;
use super::{GitError, ObjectId, Repo};
use crate::error::{Context, Result};
use crate::model::{limits, paths};
use crate::platform::Stamp;
use bstr::BString;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Worktree<'r> {
    repo: &'r Repo,
}

impl<'r> Worktree<'r> {
    pub(super) fn of(repo: &'r Repo) -> Self {
        Self { repo }
    }

    /// The size above which a file is withheld.
    pub fn file_size_limit(&self) -> Result<u64> {
        let configured = self.repo.config.number("continuity.maxFileSize")?;
        Ok(configured
            .unwrap_or(limits::DEFAULT_FILE_BYTES)
            .min(limits::FILE_BYTES))
    }

    /// Where a repository path is on disk.
    pub fn on_disk(&self, path: &[u8]) -> Result<PathBuf> {
        Ok(self
            .repo
            .workdir()
            .join(gix::path::from_byte_slice(path).context("use a file name")?))
    }

    /// The repository path of what someone in `folder` typed.
    pub fn relative(&self, folder: &Path, typed: &str) -> Result<String> {
        let top = self.repo.workdir();
        let outside = || GitError::OutsideRepository {
            typed: typed.into(),
        };
        let folder = gix::path::realpath(folder).context("resolve the current folder")?;
        let path = gix::path::normalize(folder.join(typed).into(), &folder)
            .ok_or_else(outside)?
            .into_owned();
        let resolved = || {
            Some(
                gix::path::realpath(path.parent()?)
                    .ok()?
                    .join(path.file_name()?),
            )
        };
        let path = if path.starts_with(top) {
            path
        } else {
            resolved().ok_or_else(outside)?
        };
        let inside = gix::path::into_bstr(path.strip_prefix(top).map_err(|_| outside())?)
            .context("read a path")?;
        if inside.is_empty() {
            return Ok(".".into());
        }
        Ok(paths::to_text(&gix::path::to_unix_separators_on_windows(
            inside,
        )))
    }

    /// The first thing above `path` that is not a real folder. Through a symlink, a read or a write
    /// could land anywhere.
    pub(super) fn non_folder_above<'p>(&self, path: &'p [u8]) -> Result<Option<&'p [u8]>> {
        for folder in paths::folders_above(path) {
            match self.on_disk(folder)?.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => {}
                Ok(_) => return Ok(Some(folder)),
                Err(_) => break,
            }
        }
        Ok(None)
    }

    /// The blob id of a file as it is on disk, without filters. Nothing is read through a symlink.
    pub fn hash_plain_file(&self, path: &[u8]) -> Result<Option<ObjectId>> {
        if !paths::is_safe(path, false) || self.non_folder_above(path)?.is_some() {
            return Ok(None);
        }
        let on_disk = self.on_disk(path)?;
        let Some(metadata) = on_disk
            .symlink_metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
        else {
            return Ok(None);
        };
        let action = format_args!("read {}", on_disk.display());
        let mut file = std::fs::File::open(&on_disk).context(action)?;
        let never = std::sync::atomic::AtomicBool::new(false);
        let hash = self.repo.objects.hash();
        let blob = gix::objs::Kind::Blob;
        let id = gix::objs::compute_stream_hash(
            hash,
            blob,
            &mut file,
            metadata.len(),
            &mut gix::progress::Discard,
            &never,
        );
        id.context(action).map(Some)
    }

    /// The paths in the index.
    pub fn tracked_paths(&self) -> Result<Vec<BString>> {
        Ok(split_records(&self.repo.git(["ls-files", "-z"]).run()?)
            .map(Into::into)
            .collect())
    }

    /// The stamps of the tracked files, in submodules too, that were written since this time in
    /// seconds since 1970. Unlike `git status`, they tell of a file that was changed and changed
    /// back.
    pub fn stamps_since(&self, time: i64) -> Result<BTreeMap<BString, Stamp>> {
        let mut stamps = BTreeMap::new();
        for path in self.tracked_paths()? {
            let on_disk = self.on_disk(&path)?;
            let Ok(metadata) = on_disk.symlink_metadata() else {
                continue;
            };
            let stamp = crate::platform::stamp(&metadata);
            if !metadata.is_dir() {
                if stamp.changed.0 >= time {
                    stamps.insert(path, stamp);
                }
            } else if let Ok(submodule) = Repo::open(&on_disk, self.repo.presence()) {
                let inside = submodule.worktree().stamps_since(time)?;
                stamps.extend(
                    inside
                        .into_iter()
                        .map(|(name, stamp)| (paths::join(&path, &name), stamp)),
                );
            }
        }
        Ok(stamps)
    }
}
