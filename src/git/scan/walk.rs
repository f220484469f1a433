//! Listing every tracked folder and comparing its files' stamps with the index.

use super::index::{Child, children};
use crate::error::Result;
use crate::git::{Repo, paths};
use crate::platform::{self, Stamp};
use bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Mode};
use gix::index::{Entry, State};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Fewer files than this do not repay starting a thread.
const FILES_PER_THREAD: usize = 1000;

#[derive(Default)]
pub struct Found {
    /// Tracked files that may have changed, or that are gone (`None`).
    pub suspects: BTreeMap<BString, Option<Metadata>>,
    /// Names in tracked folders that the index does not have, and whether each is a folder.
    pub strangers: Vec<(BString, bool)>,
    /// The suspects whose changes git is told to ignore.
    pub hidden: BTreeSet<BString>,
    pub recent: Vec<(BString, Stamp)>,
    pub unreadable: Vec<(BString, String)>,
    /// Tracked folders that are gone, or are something else now.
    lost_folders: Vec<BString>,
}

struct Walk<'a> {
    workdir: &'a Path,
    index: &'a State,
    stamps_since: Option<i64>,
    trusts_ctime: bool,
    checks_inode: bool,
    checks_executable: bool,
    ignores_case: bool,
    precomposes: bool,
    is_sparse: bool,
}

pub fn tracked_folders(repo: &Repo, index: &State, stamps_since: Option<i64>) -> Result<Found> {
    let checks_all = platform::STAMP_MATCHES_INDEX
        && repo.setting("core.checkStat").as_deref() != Some("minimal");
    let walk = Walk {
        workdir: repo.workdir(),
        index,
        stamps_since,
        trusts_ctime: checks_all && repo.flag_or("core.trustCtime", true),
        checks_inode: checks_all,
        checks_executable: repo.flag_or("core.fileMode", true),
        ignores_case: repo.flag("core.ignoreCase"),
        precomposes: repo.flag("core.precomposeUnicode"),
        is_sparse: repo.flag("core.sparseCheckout"),
    };
    let folders = walk.folders();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut found = Found::default();
        while let Some((folder, entries)) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            walk.compare_folder(folder, entries, &mut found)?;
        }
        Ok(found)
    };
    let wanted = index.entries().len() / FILES_PER_THREAD;
    let threads = if wanted < 2 {
        1
    } else {
        wanted.min(std::thread::available_parallelism().map_or(1, usize::from))
    };
    let parts: Vec<Result<Found>> = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        std::iter::once(work()).chain(joined).collect()
    });
    let mut all = Found::default();
    for part in parts {
        let part = part?;
        all.suspects.extend(part.suspects);
        all.strangers.extend(part.strangers);
        all.hidden.extend(part.hidden);
        all.recent.extend(part.recent);
        all.unreadable.extend(part.unreadable);
        all.lost_folders.extend(part.lost_folders);
    }
    walk.settle_lost_folders(&mut all);
    Ok(all)
}

impl<'a> Walk<'a> {
    fn children(
        &self,
        folder: &[u8],
        entries: &'a [Entry],
    ) -> impl Iterator<Item = Child<'a>> + use<'a> {
        children(
            self.index,
            entries,
            folder.len() + usize::from(!folder.is_empty()),
        )
    }

    fn folders(&self) -> Vec<(BString, &'a [Entry])> {
        let mut folders = Vec::new();
        let mut unvisited = vec![(BString::default(), self.index.entries())];
        while let Some((folder, entries)) = unvisited.pop() {
            let inside = self
                .children(&folder, entries)
                .filter(|child| child.is_folder);
            unvisited.extend(inside.map(|child| (paths::join(&folder, child.name), child.entries)));
            folders.push((folder, entries));
        }
        folders
    }

    fn compare_folder(&self, folder: &[u8], entries: &'a [Entry], found: &mut Found) -> Result<()> {
        let listing = match std::fs::read_dir(paths::on_disk(self.workdir, folder)?) {
            Ok(listing) => listing,
            // The folder above it reports it as lost.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(());
            }
            Err(error) => {
                found
                    .unreadable
                    .push((folder.into(), format!("cannot be read: {error}")));
                return Ok(());
            }
        };
        let mut expected: Vec<(Child<'_>, bool)> = self
            .children(folder, entries)
            .map(|child| (child, false))
            .collect();
        expected.sort_by_key(|(child, _)| child.name);
        for item in listing.flatten() {
            let name = item.file_name();
            let name = if self.precomposes {
                gix::utils::str::precompose_os_string(name.into()).into_owned()
            } else {
                name
            };
            let name = name.as_encoded_bytes();
            let is_folder = item.file_type().is_ok_and(|kind| kind.is_dir());
            let place = expected
                .binary_search_by_key(&name, |(child, _)| child.name.as_bytes())
                .ok()
                .or_else(|| {
                    self.ignores_case.then(|| {
                        expected
                            .iter()
                            .position(|(child, _)| child.name.eq_ignore_ascii_case(name))
                    })?
                });
            let is_submodule =
                |child: &Child<'_>| child.entries.iter().any(|entry| entry.mode.is_submodule());
            match place.and_then(|place| expected.get_mut(place)) {
                Some((child, is_seen)) if child.is_folder && is_folder => *is_seen = true,
                Some((child, is_seen))
                    if !child.is_folder && (!is_folder || is_submodule(child)) =>
                {
                    if let Ok(metadata) = item.metadata() {
                        *is_seen = true;
                        self.compare_file(child.entries, metadata, found);
                    }
                }
                _ if name == b".git" => {}
                _ => found.strangers.push((paths::join(folder, name), is_folder)),
            }
        }
        for (child, _) in expected.iter().filter(|(_, is_seen)| !is_seen) {
            if child.is_folder {
                found.lost_folders.push(paths::join(folder, child.name));
            } else {
                self.report_missing(child.entries, found);
            }
        }
        Ok(())
    }

    fn compare_file(&self, entries: &[Entry], metadata: Metadata, found: &mut Found) {
        let Some(entry) = entries.first() else { return };
        let stamp = platform::stamp(&metadata);
        if self
            .stamps_since
            .is_some_and(|since| stamp.changed.0 >= since)
            && !metadata.is_dir()
        {
            found.recent.push((entry.path(self.index).into(), stamp));
        }
        // In a sparse checkout git looks at a file that is there after all; elsewhere the bit is the user's wish.
        let is_unwatched = entry.flags.contains(Flags::ASSUME_VALID)
            || (entry.flags.contains(Flags::SKIP_WORKTREE) && !self.is_sparse);
        if !self.is_unchanged(entry, &metadata, stamp) {
            found
                .hidden
                .extend(is_unwatched.then(|| entry.path(self.index).into()));
            found
                .suspects
                .insert(entry.path(self.index).into(), Some(metadata));
        }
    }

    fn is_unchanged(&self, entry: &Entry, metadata: &Metadata, stamp: Stamp) -> bool {
        // The index holds the low 32 bits of each number, and some of its writers leave out nanoseconds.
        let is_same_time = |indexed: gix::index::entry::stat::Time,
                            (seconds, nanoseconds): (i64, i64)| {
            indexed.secs == seconds as u32
                && (indexed.nsecs == 0 || i64::from(indexed.nsecs) == nanoseconds)
        };
        let is_same_kind = match entry.mode {
            Mode::SYMLINK => metadata.is_symlink(),
            Mode::COMMIT => false,
            mode => {
                metadata.is_file()
                    && (!self.checks_executable
                        || gix_fs::is_executable(metadata) == (mode == Mode::FILE_EXECUTABLE))
            }
        };
        // A file written in the same tick as the index could change again without a new stamp. git marks
        // such an entry, when it knows, with a size of zero.
        let written = self.index.timestamp();
        let is_racy = stamp.modified
            >= (
                written.unix_seconds(),
                if entry.stat.mtime.nsecs == 0 {
                    0
                } else {
                    written.nanoseconds().into()
                },
            )
            || (entry.stat.size == 0 && !entry.id.is_empty_blob());
        is_same_kind
            && !is_racy
            && entry.stage_raw() == 0
            && !entry.flags.contains(Flags::INTENT_TO_ADD)
            && entry.stat.size == stamp.size as u32
            && is_same_time(entry.stat.mtime, stamp.modified)
            && (!self.trusts_ctime || is_same_time(entry.stat.ctime, stamp.changed))
            && (!self.checks_inode || entry.stat.ino == stamp.inode as u32)
    }

    fn report_missing(&self, entries: &[Entry], found: &mut Found) {
        let watched = entries.iter().filter(|entry| {
            !entry
                .flags
                .intersects(Flags::SKIP_WORKTREE | Flags::ASSUME_VALID)
        });
        found
            .suspects
            .extend(watched.map(|entry| (entry.path(self.index).into(), None)));
    }

    /// A lost folder may be a symlink now, and what was found through it is not ours to read.
    fn settle_lost_folders(&self, found: &mut Found) {
        let lost: BTreeSet<BString> = std::mem::take(&mut found.lost_folders)
            .into_iter()
            .collect();
        if lost.is_empty() {
            return;
        }
        let is_reachable = |path: &BString| {
            !paths::folders_above(path).any(|folder| lost.contains(folder.as_bstr()))
        };
        found.suspects.retain(|path, _| is_reachable(path));
        found.strangers.retain(|(path, _)| is_reachable(path));
        found.recent.retain(|(path, _)| is_reachable(path));
        found
            .unreadable
            .retain(|(path, _)| is_reachable(path) && !lost.contains(path));
        for folder in &lost {
            let prefix = [folder.as_slice(), b"/"].concat();
            self.report_missing(
                self.index
                    .prefixed_entries(prefix.as_bstr())
                    .unwrap_or_default(),
                found,
            );
        }
    }
}
