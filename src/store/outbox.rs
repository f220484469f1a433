//! Where checkpoints wait when a sandbox makes the git directory read-only.
//!
//! Reads merge the outbox in, and the next transaction outside the sandbox empties it.

use super::local::{self, WorktreeState};
use super::tasks::{self, Change, Task};
use super::{Transaction, View, layout, privacy};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::Repo;
use crate::model::{Checkpoint, TaskName, ToolName, merge, paths, validate};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FILE: &str = "outbox/outbox.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Outbox {
    pub tasks: BTreeMap<TaskName, Deferred>,
    pub state: Option<WorktreeState>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Deferred {
    /// The stored checkpoint that the changes were made on. Absent for a new task.
    pub base: Option<Checkpoint>,
    pub checkpoint: Checkpoint,
    pub by: ToolName,
    pub private: bool,
}

impl Deferred {
    /// These changes on top of what is stored now.
    pub fn onto(&self, stored: Option<&Checkpoint>) -> Result<Checkpoint> {
        validate::structure(&self.checkpoint)?;
        match stored {
            Some(stored) if Some(stored) != self.base.as_ref() => merge::merge(
                self.base.as_ref().unwrap_or(&Checkpoint::default()),
                stored,
                &self.checkpoint,
            ),
            _ => Ok(self.checkpoint.clone()),
        }
    }
}

impl Outbox {
    fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.state.is_none()
    }
}

pub fn has_any(view: &View<'_>) -> bool {
    !view.outbox().is_empty()
}

pub(super) fn read(repo: &Repo) -> Result<Outbox> {
    if !repo.workdir().join(paths::OUR_FOLDER).join(FILE).is_file() {
        return Ok(Outbox::default());
    }
    match layout::in_worktree_folder(repo, FILE) {
        Ok(path) if !came_with_a_branch(repo)? => Ok(files::read_json(&path)?.unwrap_or_default()),
        _ => Ok(Outbox::default()),
    }
}

/// What is in the outbox counts as this clone's own writing. Ours is ignored, so one that git
/// tracks is someone else's.
fn came_with_a_branch(repo: &Repo) -> Result<bool> {
    let file = format!("{}/{FILE}", paths::OUR_FOLDER);
    let committed = repo.trees.file_at(
        repo.commits.tree_of(repo.refs.head()?.commit)?,
        file.as_bytes(),
    )?;
    // A tracked folder above it is a submodule.
    let holds_it =
        |tracked: &bstr::BString| paths::is_within(file.as_bytes(), &tracked.to_ascii_lowercase());
    Ok(committed.is_some() || repo.worktree().tracked_paths()?.iter().any(holds_it))
}

pub(super) fn lock(repo: &Repo) -> Result<std::fs::File> {
    files::create_ignored_folder(&layout::in_worktree_folder(repo, "outbox")?)?;
    files::lock(
        &layout::in_worktree_folder(repo, "outbox/lock")?,
        files::PLAIN,
    )
}

pub(super) fn write(repo: &Repo, outbox: &Outbox) -> Result<()> {
    let path = layout::in_worktree_folder(repo, FILE)?;
    if outbox.is_empty() {
        files::remove(&path)
    } else {
        files::write_state(&path, outbox, Durability::Flushed)
    }
}

/// Repeating this after a crash merges the same changes again, which changes nothing.
pub(super) fn take_in(transaction: &mut Transaction<'_>) -> Result<()> {
    if !has_any(transaction) {
        return Ok(());
    }
    let repo = transaction.repo;
    let _lock = lock(repo)?;
    let outbox = read(repo)?;
    transaction.set_outbox(Outbox::default());
    for (name, deferred) in outbox.tasks {
        let stored = tasks::read(transaction, &name)?;
        // What was purged meanwhile must not come back through here.
        if stored.as_ref().is_some_and(Task::is_purged) {
            continue;
        }
        if stored.is_none() && deferred.private {
            privacy::make_private(transaction, &name)?;
        }
        let checkpoint = deferred.onto(stored.as_ref().map(|task| &task.checkpoint))?;
        tasks::save(
            transaction,
            &name,
            checkpoint,
            &Change::new("capture in a sandbox", &deferred.by),
        )?;
    }
    if let Some(state) = outbox.state {
        local::update(transaction, |current| *current = state)?;
    }
    transaction.write()?;
    write(repo, &Outbox::default())
}
