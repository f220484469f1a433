//! Changing files, index and HEAD as one step that a crash cannot leave half done.
//!
//! New files are first written to a staging folder, and the files that they replace are moved into it. Until all
//! are in place, a failure or the next command undoes everything. From then on the next command finishes the rest.

mod head;
mod index;
mod placing;
mod staging;

pub use head::HeadMove;

use super::operation::Operation;
use super::scan::{Scan, Unmerged};
use super::trees::{Differences, Edits};
use super::{Repo, paths};
use crate::crash;
use crate::error::{Context, Error, Result};
use crate::files::{self, Durability};
use crate::platform::Stamp;
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// In the worktree, so that moving a file from it is a rename.
const STAGING_FOLDER: &str = ".git-continuity-staging";

#[derive(Debug, Default)]
pub struct Checkout {
    /// Each working file as it is, and as it is to be.
    pub files: Differences,
    pub index: Edits,
    pub unmerged: Unmerged,
    pub intent_to_add: BTreeSet<BString>,
    pub head: HeadMove,
    /// Replaces the operation under way, if set.
    pub operation: Option<Option<Operation>>,
}

impl Checkout {
    pub fn is_empty(&self) -> bool {
        let is_index_same =
            self.index.is_empty() && self.unmerged.is_empty() && self.intent_to_add.is_empty();
        self.files.is_empty() && is_index_same && self.head.is_empty() && self.operation.is_none()
    }

    fn deleted_files(&self, scan: &Scan) -> BTreeSet<String> {
        let untouched = scan
            .unstaged
            .iter()
            .filter(|(path, _)| !self.files.contains_key(*path));
        let after = self
            .files
            .iter()
            .map(|(path, (_, new))| (path, new))
            .chain(untouched);
        after
            .filter(|(_, node)| node.is_none())
            .map(|(path, _)| paths::to_text(path))
            .collect()
    }
}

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

impl Repo {
    fn journal_path(&self) -> PathBuf {
        self.worktree_state_dir().join("checkout.json")
    }

    fn staging_dir(&self) -> PathBuf {
        self.workdir.join(STAGING_FOLDER)
    }

    /// Carries out `checkout` on the worktree that `scan` describes, or changes nothing.
    pub fn check_out(&self, checkout: &Checkout, scan: &Scan) -> Result<()> {
        if checkout.is_empty() {
            return Ok(());
        }
        let lock = self.lock()?;
        let mut journal = Journal {
            index: index::IndexUpdate::new(checkout),
            deleted: checkout.deleted_files(scan),
            head: checkout.head.clone(),
            operation: checkout.operation.clone().map(|operation| (operation,)),
            ..Journal::default()
        };
        if self.journal_path().exists() {
            return Err(
                Error::refused("an interrupted pickup has to be finished first")
                    .hint("run `git continuity status` to see why it is not"),
            );
        }
        self.check_paths(checkout)?;
        self.check_head_move(&checkout.head)?;
        let mut index_lock =
            self.stage_file(&lock, self.gix.index_path(), b"locked by git continuity\n")?;
        index_lock.lock(self)?;
        if Stamp::at(&self.gix.index_path()) != scan.index_stamp || self.head()? != scan.head {
            return Err(
                Error::failed("another git command changed this worktree meanwhile")
                    .hint("run the command again"),
            );
        }
        let staged = checkout
            .index
            .values()
            .flatten()
            .chain(checkout.unmerged.values());
        self.store_objects(staged.filter(|node| node.has_blob()).map(|node| node.id))?;
        if let Err(error) = self.place_files(checkout, scan, &mut journal) {
            self.undo(&journal)?;
            return Err(error);
        }
        self.finish(&journal).map_err(|error| {
            error.hint("the files are in place; the next git continuity command finishes the rest")
        })?;
        drop(index_lock);
        self.reapply_sparsity(&journal);
        Ok(())
    }

    fn check_paths(&self, checkout: &Checkout) -> Result<()> {
        let files = checkout.files.iter().map(|(path, (_, new))| (path, *new));
        let index = checkout.index.iter().map(|(path, node)| (path, *node));
        let unmerged = checkout
            .unmerged
            .iter()
            .map(|((path, _), node)| (path, Some(*node)));
        for (path, node) in files
            .chain(index)
            .chain(unmerged)
            .chain(checkout.intent_to_add.iter().map(|path| (path, None)))
        {
            self.check_safe_path(
                path.as_ref(),
                node.is_some_and(|node| node.kind == super::trees::EntryKind::Link),
            )?;
            if paths::is_within(&path.to_ascii_lowercase(), STAGING_FOLDER.as_bytes()) {
                return Err(Error::damaged(format!("the path {path} is reserved")));
            }
        }
        if self.staging_dir().symlink_metadata().is_ok() {
            return Err(
                Error::refused(format!("{STAGING_FOLDER} is in the way")).hint("move it elsewhere")
            );
        }
        Ok(())
    }

    fn place_files(&self, checkout: &Checkout, scan: &Scan, journal: &mut Journal) -> Result<()> {
        files::write_state(&self.journal_path(), journal, Durability::Cached)?;
        crash::point("checkout begun");
        files::create_ignored_folder(&self.staging_dir())?;
        journal.steps = self.stage_files(&checkout.files, scan)?;
        files::write_state(&self.journal_path(), journal, Durability::Flushed)?;
        crash::point("files staged");
        self.place(&journal.steps)?;
        journal.are_files_placed = true;
        files::write_state(&self.journal_path(), journal, Durability::Flushed)?;
        crash::point("files placed");
        Ok(())
    }

    /// Everything after the files. Each part can be repeated.
    fn finish(&self, journal: &Journal) -> Result<()> {
        self.update_index(&journal.index)?;
        self.move_head(&journal.head)?;
        if let Some((operation,)) = &journal.operation {
            self.set_operation(operation.as_ref())?;
        }
        crash::point("checkout finished");
        self.end_checkout()
    }

    fn undo(&self, journal: &Journal) -> Result<()> {
        self.put_back(&journal.steps)?;
        self.end_checkout()
    }

    fn end_checkout(&self) -> Result<()> {
        if self.staging_dir().symlink_metadata().is_ok() {
            // Without steps the journal can no longer be mistaken about what a half-removed folder means.
            files::write_state(
                &self.journal_path(),
                &Journal::default(),
                Durability::Cached,
            )
            .or_else(|_| files::remove(&self.journal_path()))?;
            std::fs::remove_dir_all(self.staging_dir()).context("remove the staging folder")?;
        }
        files::remove(&self.journal_path())
    }

    /// Files that a fast-forward brought in outside a sparse checkout's patterns go again. Edited ones stay.
    fn reapply_sparsity(&self, journal: &Journal) {
        if !self.flag("core.sparseCheckout") {
            return;
        }
        if !journal.index.is_empty() {
            let _ = super::process::output(&mut self.git(["sparse-checkout", "reapply"]));
        }
        let _ = self.reveal_deletions(&journal.deleted);
    }

    /// Finishes or undoes a checkout that was interrupted, if there is one.
    pub fn recover_checkout(&self) -> Result<Option<Recovered>> {
        // The index is locked a little before the journal begins, and until a little after it ends.
        if !self.journal_path().exists() && !self.may_hold(&self.gix.index_path()) {
            return Ok(None);
        }
        let lock = self.lock()?;
        // It may only have been under way in another process.
        if !self.journal_path().exists() {
            return Ok(None);
        }
        let journal: Journal = files::read_state(&self.journal_path());
        if !journal.are_files_placed {
            return self
                .undo(&journal)
                .map(|()| (!journal.steps.is_empty()).then_some(Recovered::Undone));
        }
        // Someone who has committed or switched since has taken the files as they were.
        if !self.is_head_move_pending_or_done(&journal.head)? {
            return self.end_checkout().map(|()| None);
        }
        let mut index_lock =
            self.stage_file(&lock, self.gix.index_path(), b"locked by git continuity\n")?;
        index_lock.lock(self)?;
        self.finish(&journal)?;
        drop(index_lock);
        self.reapply_sparsity(&journal);
        Ok(Some(Recovered::Finished))
    }
}
