//! Changing files, index and HEAD as one step that a crash cannot leave half done.
//!
//! New files are first written to a staging folder, and the files that they replace are moved into
//! it. Until all are in place, a failure or the next command undoes everything. From then on the
//! next command finishes the rest. `git stash apply` is not used, since it can fail halfway.

mod head;
mod index;
pub mod overwritten;
mod placing;
mod staging;

pub use head::advance_branch;

use super::{GitError, Repo};
use crate::crash;
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::model::paths;
use crate::model::tree::EntryKind;
use crate::model::work::{Head, Operation, Scan};
use crate::plan::checkout::{Checkout, HeadMove};
use crate::platform::Stamp;
use index::IndexLock;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What became of a checkout that was interrupted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovered {
    Finished,
    Undone,
}

#[derive(Default, Serialize, Deserialize)]
struct Journal {
    steps: Vec<placing::Step>,
    are_files_placed: bool,
    index: index::IndexUpdate,
    /// Working files that are absent afterwards, because someone deleted them.
    #[serde(default)]
    deleted: BTreeSet<String>,
    head: HeadMove,
    /// Wrapped, since JSON cannot tell "end the operation" from "leave it" otherwise.
    operation: Option<(Option<Operation>,)>,
}

/// The right to change one worktree. Unlike the clone's lock, it may be held while LFS downloads.
pub struct Writer<'r> {
    repo: &'r Repo,
    lock: std::fs::File,
}

/// A checkout whose files are ready in the staging folder. Dropping it changes nothing.
pub struct Prepared<'r> {
    writer: Writer<'r>,
    journal: Journal,
    /// How the worktree was when the checkout was planned.
    expected: (Head, Option<Stamp>),
    /// Copies of files that it replaces and that git could not write again.
    pub copies: Vec<PathBuf>,
}

fn staging_dir(repo: &Repo) -> PathBuf {
    repo.workdir().join(paths::STAGING_FOLDER)
}

fn lock_path(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("checkout")
}

/// A number that grows with each checkout in this worktree: the length of its lock file.
pub fn count(repo: &Repo) -> u64 {
    Stamp::at(&lock_path(repo)).map_or(0, |stamp| stamp.size)
}

pub fn journal_path(repo: &Repo) -> PathBuf {
    repo.worktree_state_dir().join("checkout.json")
}

/// Whether the checkout with this journal has got so far that it is finished, and not undone.
pub fn is_past_undoing(journal: &Path) -> Result<bool> {
    Ok(files::read_json::<Journal>(journal)?.is_some_and(|journal| journal.are_files_placed))
}

impl<'r> Writer<'r> {
    /// Take it before the scan that a checkout is planned on, and before the clone's lock.
    pub fn lock(repo: &'r Repo) -> Result<Self> {
        let lock = super::lock::lock_file(&repo.shared, &lock_path(repo))?;
        Ok(Self { repo, lock })
    }

    /// Does all of `checkout` that changes nothing yet, on the worktree that `scan` describes.
    pub fn prepare(self, checkout: &Checkout, scan: &Scan) -> Result<Prepared<'r>> {
        let repo = self.repo;
        if journal_path(repo).exists() {
            return Err(GitError::CheckoutUnfinished.into());
        }
        if staging_dir(repo).symlink_metadata().is_ok() {
            return Err(GitError::StagingFolderInTheWay.into());
        }
        check_paths(checkout)?;
        head::check(repo, &checkout.head)?;
        let journal = Journal {
            index: index::IndexUpdate::new(checkout),
            deleted: deleted_files(checkout, scan),
            head: checkout.head.clone(),
            operation: checkout.operation.clone().map(|operation| (operation,)),
            ..Journal::default()
        };
        self.record(&journal, Durability::Cached)?;
        crash::point("checkout begun");
        let mut prepared = Prepared {
            writer: self,
            journal,
            expected: (scan.head.clone(), scan.index_stamp),
            copies: Vec::new(),
        };
        files::create_ignored_folder(&staging_dir(repo))?;
        prepared.journal.steps = staging::stage(repo, &checkout.files, scan)?;
        prepared.copies = overwritten::copy_hidden_bytes(repo, &checkout.files, scan)?;
        Ok(prepared)
    }

    /// Finishes or undoes a checkout that was interrupted, if there is one.
    pub fn recover(&self) -> Result<Option<Recovered>> {
        let Some(journal) = files::read_json::<Journal>(&journal_path(self.repo))? else {
            return Ok(None);
        };
        IndexLock::remove_stale(self.repo)?;
        if !journal.are_files_placed {
            self.undo(&journal)?;
            return Ok((!journal.steps.is_empty()).then_some(Recovered::Undone));
        }
        // Someone who has committed or switched since has taken the files as they were.
        if !head::is_pending_or_done(self.repo, &journal.head)? {
            self.end()?;
            return Ok(None);
        }
        self.finish(&journal, IndexLock::take(self.repo)?)?;
        self.end()?;
        Ok(Some(Recovered::Finished))
    }

    fn record(&self, journal: &Journal, durability: Durability) -> Result<()> {
        files::write_state(&journal_path(self.repo), journal, durability)
    }

    /// Everything after the files. Each part can be repeated.
    fn finish(&self, journal: &Journal, index_lock: IndexLock) -> Result<()> {
        let repo = self.repo;
        journal.index.apply(repo)?;
        head::make(repo, &journal.head)?;
        if let Some((operation,)) = &journal.operation {
            repo.worktree().set_operation(operation.as_ref())?;
        }
        crash::point("checkout finished");
        drop(index_lock);
        if repo.config.flag("core.sparseCheckout") {
            // Files that a fast-forward brought in outside the patterns go again. Edited ones stay.
            if !journal.index.is_empty() {
                let _ = repo.git(["sparse-checkout", "reapply"]).shielded().run();
            }
            let _ = index::reveal_deletions(repo, &journal.deleted);
        }
        Ok(())
    }

    fn undo(&self, journal: &Journal) -> Result<()> {
        placing::put_back(self.repo, &journal.steps)?;
        self.end()
    }

    fn end(&self) -> Result<()> {
        let _ = self.lock.set_len(count(self.repo) + 1);
        let journal = journal_path(self.repo);
        if staging_dir(self.repo).symlink_metadata().is_ok() {
            // Without steps, the journal cannot be mistaken about what a half-removed folder means.
            self.record(&Journal::default(), Durability::Cached)
                .or_else(|_| files::remove(&journal))?;
            std::fs::remove_dir_all(staging_dir(self.repo)).context("remove the staging folder")?;
        }
        files::remove(&journal)
    }
}

impl Prepared<'_> {
    /// Makes the changes. `alongside` runs as soon as they can no longer be undone.
    pub fn carry_out(mut self, alongside: impl FnOnce() -> Result<()>) -> Result<()> {
        let repo = self.writer.repo;
        let index_lock = IndexLock::take(repo)?;
        repo.refs.forget();
        if (repo.refs.head()?, Stamp::at(&repo.places.index)) != self.expected {
            return Err(GitError::WorktreeChanged.into());
        }
        self.writer.record(&self.journal, Durability::Flushed)?;
        crash::point("files staged");
        placing::place(repo, &self.journal.steps)?;
        self.journal.are_files_placed = true;
        if let Err(error) = self.writer.record(&self.journal, Durability::Flushed) {
            self.journal.are_files_placed = false;
            return Err(error);
        }
        crash::point("files placed");
        let finished = self
            .writer
            .finish(&self.journal, index_lock)
            .and_then(|()| alongside());
        finished.map_err(GitError::CheckoutInterrupted)?;
        self.writer.end()
    }
}

impl Drop for Prepared<'_> {
    fn drop(&mut self) {
        if !self.journal.are_files_placed {
            // If this fails, the journal is still there for the next command.
            let _ = self.writer.undo(&self.journal);
        }
    }
}

fn check_paths(checkout: &Checkout) -> Result<()> {
    let files = checkout.files.iter().map(|(path, (_, new))| (path, *new));
    let index = checkout.index.iter().map(|(path, node)| (path, *node));
    let unmerged = checkout
        .unmerged
        .iter()
        .map(|((path, _), node)| (path, Some(*node)));
    let intended = checkout.intent_to_add.iter().map(|path| (path, None));
    for (path, node) in files.chain(index).chain(unmerged).chain(intended) {
        if !paths::is_safe(path, node.is_some_and(|node| node.kind == EntryKind::Link)) {
            return Err(GitError::UnsafePath(paths::to_text(path)).into());
        }
        if paths::is_within(&path.to_ascii_lowercase(), paths::STAGING_FOLDER.as_bytes()) {
            return Err(GitError::ReservedPath(paths::to_text(path)).into());
        }
    }
    Ok(())
}

fn deleted_files(checkout: &Checkout, scan: &Scan) -> BTreeSet<String> {
    let mut after = scan.unstaged.clone();
    after.extend(checkout.new_files());
    after
        .iter()
        .filter(|(_, node)| node.is_none())
        .map(|(path, _)| paths::to_text(path))
        .collect()
}
