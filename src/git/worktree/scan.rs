//! One look at the worktree: what differs between HEAD, the index and the files.
//!
//! A file that cannot be saved is named in the scan, and stops nothing else. Only a file that is
//! known to be gone counts as deleted.

use super::ahead::Ahead;
use super::hashing::{self, Candidate};
use super::{Worktree, status};
use crate::error::Result;
use crate::git::Repo;
use crate::model::tree::{EntryKind, Node};
use crate::model::work::{Obstacle, Scan};
use crate::model::{canonical, limits, paths};
use crate::plan::carry::{self, PathSet, Weighed};
use crate::platform::{self, Stamp};
use bstr::BString;
use std::io::ErrorKind;

/// Scans that are thrown away because someone committed meanwhile.
const RESCANS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct ScanOptions {
    /// Keeps the content of changed files, for a snapshot.
    pub keeps_content: bool,
    /// Evidence depends on the result, so even what is too large to save is looked into. Otherwise
    /// a file's size stands for its content.
    pub judges_evidence: bool,
    /// Paths that the usual limits do not apply to.
    pub allowed: PathSet,
}

impl ScanOptions {
    pub fn for_snapshot() -> Self {
        Self {
            keeps_content: true,
            ..Self::default()
        }
    }
}

impl Worktree<'_> {
    /// Begins the slow part of the next scan, for a command that has to wait for something else
    /// first.
    pub fn look_ahead(&self) {
        self.repo.ahead.set(Some(Ahead::begin(self.repo)));
    }

    pub fn scan(&self, options: &ScanOptions) -> Result<Scan> {
        let mut scan = Scanner::run(*self, options)?;
        for _ in 0..RESCANS {
            self.repo.refs.forget();
            if self.repo.refs.head()? == scan.head {
                break;
            }
            scan = Scanner::run(*self, options)?;
        }
        tracing::debug!(
            staged = scan.staged.len(),
            unstaged = scan.unstaged.len(),
            untracked = scan.untracked.len(),
            left_out = scan.left_out.len(),
            "scanned"
        );
        Ok(scan)
    }
}

struct Scanner<'s> {
    worktree: Worktree<'s>,
    repo: &'s Repo,
    options: &'s ScanOptions,
    size_limit: u64,
    /// Tracked and untracked files alike are gathered in its `unstaged`, and told apart at the end.
    scan: Scan,
    /// The files that git is to hash.
    candidates: Vec<Candidate>,
}

impl<'s> Scanner<'s> {
    fn run(worktree: Worktree<'s>, options: &'s ScanOptions) -> Result<Scan> {
        let repo = worktree.repo;

        let ahead = repo.ahead.take().and_then(|ahead| ahead.finish(repo));
        let (scan, differing) = ahead.map_or_else(|| status::ask(repo), Ok)?;
        let mut scanner = Self {
            worktree,
            repo,
            options,
            size_limit: worktree.file_size_limit()?,
            scan,
            candidates: Vec::new(),
        };

        for folder in differing.repositories {
            scanner.note_repository(folder)?;
        }
        for (path, indexed) in &differing.tracked {
            scanner.look_at(path, *indexed)?;
        }
        for path in scanner.without_crowds(differing.untracked)? {
            scanner.look_at(&path, None)?;
        }
        scanner.hash_candidates()?;

        let mut scan = scanner.scan;
        for (path, node) in std::mem::take(&mut scan.unstaged) {
            let is_hidden = differing.hidden.contains(&path);
            match differing.tracked.get(&path) {
                None => scan.untracked.extend(node.map(|node| (path, Some(node)))),
                // It was only touched, or git is told not to expect it.
                Some(indexed) if *indexed == node || (is_hidden && node.is_none()) => {
                    scan.left_out.remove(&path);
                }
                Some(_) => {
                    if is_hidden {
                        scan.left_out.insert(path.clone(), Obstacle::Hidden);
                    }
                    scan.unstaged.insert(path, node);
                }
            }
        }
        for (path, node) in &scan.staged {
            let is_symlink = node.is_some_and(|node| node.kind == EntryKind::Link);
            scan.left_out.extend(
                carry::name_obstacle(path, is_symlink).map(|obstacle| (path.clone(), obstacle)),
            );
        }
        // No tree can hold these.
        for edits in [&mut scan.staged, &mut scan.unstaged, &mut scan.untracked] {
            edits.retain(|path, _| scan.left_out.get(path) != Some(&Obstacle::PathTooLong));
        }
        Ok(scan)
    }

    /// Agents put linked worktrees inside the main one. Each has a task of its own, and is no loss
    /// to this one.
    fn note_repository(&mut self, folder: BString) -> Result<()> {
        let nested = Repo::open(&self.worktree.on_disk(&folder)?, self.repo.presence());
        if !nested.is_ok_and(|nested| nested.common_dir() == self.repo.common_dir()) {
            self.scan
                .left_out
                .insert(folder, Obstacle::NestedRepository);
        }
        Ok(())
    }

    /// Leaves out the folders that someone forgot to ignore: first by their number of files, which
    /// takes no look at them, and then by their size.
    fn without_crowds(&mut self, untracked: Vec<BString>) -> Result<Vec<BString>> {
        let (mut chosen, mut others): (Vec<_>, Vec<_>) = untracked
            .into_iter()
            .partition(|path| self.options.allowed.covers(path));
        let deleted = self
            .scan
            .unstaged
            .iter()
            .chain(&self.scan.staged)
            .filter(|(_, node)| node.is_none());
        chosen.extend(carry::take_moved(
            &mut others,
            deleted.map(|(path, _)| path),
        ));
        let counted = others.into_iter().map(|path| (path, 1)).collect();
        let mut sized = self.leave_out_crowds(counted, limits::UNTRACKED_FILES as u64)?;
        for (path, weight) in &mut sized {
            // A file past the limit is withheld by itself.
            let size = Stamp::at(&self.worktree.on_disk(path)?).map_or(0, |stamp| stamp.size);
            *weight = if size > self.size_limit { 0 } else { size };
        }
        let budget =
            limits::UNTRACKED_BYTES_FACTOR * self.size_limit.max(limits::DEFAULT_FILE_BYTES);
        chosen.extend(
            self.leave_out_crowds(sized, budget)?
                .into_iter()
                .map(|(path, _)| path),
        );
        Ok(chosen)
    }

    /// A new file in a folder that HEAD has is most likely work, so those files get room first.
    fn leave_out_crowds(&mut self, files: Weighed, budget: u64) -> Result<Weighed> {
        if carry::weight_of(&files) <= budget {
            return Ok(files);
        }
        let is_in_known_folder = |(path, _): &(BString, u64)| {
            let folder = paths::folders_above(path).next_back().unwrap_or(b".");
            matches!(
                self.repo.trees.node_at(self.scan.head_tree, folder),
                Ok(Some(_))
            )
        };
        let (likely, others) = files.into_iter().partition(is_in_known_folder);
        let (mut kept, mut crowds) = carry::thin_out(likely, budget);
        let (also_kept, more_crowds) = carry::thin_out(others, budget - carry::weight_of(&kept));
        kept.extend(also_kept);
        for (folder, files) in more_crowds {
            crowds.entry(folder).or_default().extend(files);
        }
        for (folder, files) in crowds {
            tracing::debug!(%folder, files = files.len(), "left out a crowded folder");
            let mut stamps = Vec::new();
            if self.options.judges_evidence {
                for path in &files {
                    stamps.push(
                        Stamp::at(&self.worktree.on_disk(path)?)
                            .map(|stamp| (stamp.modified, stamp.size)),
                    );
                }
            }
            let stand_in = self.stand_in(&format!(
                "{} files, {}",
                files.len(),
                canonical::sha256(format!("{stamps:?}").as_bytes())
            ))?;
            let name = if folder == "." {
                "*".into()
            } else {
                paths::join(&folder, b"*")
            };
            self.scan.stand_ins.insert(name, stand_in);
            self.scan
                .left_out
                .insert(folder, Obstacle::Crowded { files: files.len() });
        }
        Ok(kept)
    }

    fn look_at(&mut self, path: &BString, indexed: Option<Node>) -> Result<()> {
        let on_disk = self.worktree.on_disk(path)?;
        let is_submodule = indexed.is_some_and(|node| node.kind == EntryKind::Commit);
        let metadata = match on_disk.symlink_metadata() {
            Ok(metadata) if self.worktree.non_folder_above(path)?.is_none() => metadata,
            Err(error)
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                self.scan
                    .left_out
                    .insert(path.clone(), Obstacle::Unreadable(error.to_string()));
                return Ok(());
            }
            _ => {
                self.scan.unstaged.insert(path.clone(), None);
                return Ok(());
            }
        };
        if metadata.is_dir() {
            let node = if is_submodule {
                self.submodule(path, indexed)?
            } else {
                None
            };
            self.scan.unstaged.insert(path.clone(), node);
            return Ok(());
        }
        self.scan
            .stamps
            .insert(path.clone(), platform::stamp(&metadata));
        let unreadable = match metadata.file_type() {
            kind if kind.is_symlink() => None,
            kind if kind.is_file() => std::fs::File::open(&on_disk)
                .err()
                .map(|error| error.to_string()),
            _ => Some("it is not a regular file".into()),
        };
        match carry::name_obstacle(path, metadata.is_symlink())
            .or(unreadable.map(Obstacle::Unreadable))
        {
            Some(obstacle) => self.leave_unread(path, metadata.len(), obstacle)?,
            None => self.candidates.push(Candidate {
                path: path.clone(),
                indexed,
                size: metadata.len(),
            }),
        }
        Ok(())
    }

    fn hash_candidates(&mut self) -> Result<()> {
        let candidates = std::mem::take(&mut self.candidates);
        let sizes = candidates.iter().map(|file| (&file.path, file.size));
        let too_large = carry::past_size_limits(sizes, self.size_limit, &self.options.allowed);
        let (large, fitting): (Vec<_>, Vec<_>) = candidates
            .iter()
            .partition(|file| too_large.contains_key(&file.path));
        let mut hashed =
            hashing::hash(self.repo, &self.scan, &fitting, self.options.keeps_content)?;
        if self.options.judges_evidence {
            hashed.extend(hashing::hash(self.repo, &self.scan, &large, false)?);
        }
        for file in &candidates {
            let path = &file.path;
            let obstacle = too_large.get(path).cloned();
            let node = match (hashed.remove(path), &obstacle) {
                (Some(Ok(node)), _) => Some(node),
                (Some(Err(reason)), _) => {
                    self.scan
                        .left_out
                        .insert(path.clone(), Obstacle::RefusedByGit(reason));
                    let raw = self.worktree.hash_plain_file(path).ok().flatten();
                    self.stand_in(&format!("a refused file, {raw:?}"))?
                }
                (None, Some(_)) => self.unread(file.size)?,
                // It was deleted just now.
                (None, None) => None,
            };
            self.scan
                .left_out
                .extend(obstacle.map(|obstacle| (path.clone(), obstacle)));
            self.scan.unstaged.insert(path.clone(), node);
        }
        Ok(())
    }

    fn leave_unread(&mut self, path: &BString, size: u64, obstacle: Obstacle) -> Result<()> {
        self.scan.left_out.insert(path.clone(), obstacle);
        self.scan.unstaged.insert(path.clone(), self.unread(size)?);
        Ok(())
    }

    fn unread(&self, size: u64) -> Result<Option<Node>> {
        self.stand_in(&format!("an unread file of {size} bytes"))
    }

    /// A file with an id that no real content has, and that changes when `description` does.
    fn stand_in(&self, description: &str) -> Result<Option<Node>> {
        Ok(Some(Node::file(
            self.repo.objects.blob_id(description.as_bytes())?,
        )))
    }

    /// A submodule counts as its commit, or as its working files when it has edits.
    fn submodule(&mut self, path: &BString, indexed: Option<Node>) -> Result<Option<Node>> {
        let folder = self.worktree.on_disk(path)?;
        if !folder.join(".git").exists() {
            return Ok(indexed);
        }
        let submodule = Repo::open(&folder, self.repo.presence())?;
        let options = ScanOptions {
            judges_evidence: self.options.judges_evidence,
            ..ScanOptions::default()
        };
        let inside = submodule.worktree().scan(&options)?;
        self.scan.stamps.extend(
            inside
                .stamps
                .iter()
                .map(|(name, stamp)| (paths::join(path, name), *stamp)),
        );
        let id = if inside.is_clean() {
            inside.head.commit
        } else {
            Some(
                submodule
                    .trees
                    .edit(inside.head_tree, &inside.working_edits())?,
            )
        };
        self.scan.left_out.insert(path.clone(), Obstacle::Submodule);
        Ok(id
            .map(|id| Node {
                kind: EntryKind::Commit,
                id,
            })
            .or(indexed))
    }
}
