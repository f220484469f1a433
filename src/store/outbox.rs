//! Where checkpoints wait when a sandbox makes the git directory read-only.

use super::local::WorktreeState;
use super::tasks::Change;
use super::{Store, layout};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::model::{Checkpoint, TaskName, ToolName, canonical, merge, validate};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FILE: &str = "outbox/outbox.json";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outbox {
    /// A digest of the worktree's place, so that an outbox which came with a branch is not taken for ours.
    worktree: String,
    pub tasks: BTreeMap<TaskName, Deferred>,
    pub state: Option<WorktreeState>,
}

#[derive(Serialize, Deserialize)]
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

impl Store {
    fn worktree_digest(&self) -> String {
        canonical::sha256(self.repo.workdir().as_os_str().as_encoded_bytes())
    }

    pub(super) fn outbox(&self) -> Outbox {
        if !self
            .repo
            .workdir()
            .join(layout::WORKTREE_FOLDER)
            .join(FILE)
            .is_file()
        {
            return Outbox::default();
        }
        let outbox = layout::in_worktree_folder(&self.repo, FILE)
            .ok()
            .map(|path| files::read_state::<Outbox>(&path));
        outbox
            .filter(|outbox| outbox.worktree == self.worktree_digest())
            .unwrap_or_default()
    }

    pub(super) fn update_outbox<T>(
        &self,
        change: impl FnOnce(&mut Outbox) -> Result<T>,
    ) -> Result<T> {
        files::create_ignored_folder(&layout::in_worktree_folder(&self.repo, "outbox")?)?;
        let _lock = files::lock(
            &layout::in_worktree_folder(&self.repo, "outbox/lock")?,
            files::PLAIN,
        )?;
        let mut outbox = Outbox {
            worktree: self.worktree_digest(),
            ..self.outbox()
        };
        let outcome = change(&mut outbox)?;
        let path = layout::in_worktree_folder(&self.repo, FILE)?;
        if outbox.tasks.is_empty() && outbox.state.is_none() {
            files::remove(&path)
        } else {
            files::write_state(&path, &outbox, Durability::Flushed)
        }?;
        Ok(outcome)
    }

    pub fn has_outbox(&self) -> bool {
        !self.outbox().worktree.is_empty()
    }

    /// Repeating this after a crash merges the same changes again, which changes nothing.
    pub(super) fn take_in_outbox(&self) -> Result<()> {
        if !self.has_outbox() {
            return Ok(());
        }
        self.update_outbox(|outbox| {
            for (name, deferred) in std::mem::take(&mut outbox.tasks) {
                let stored = self.read_stored(&name)?;
                // What was purged meanwhile must not come back through here.
                if stored.as_ref().is_some_and(|task| task.is_purged()) {
                    continue;
                }
                if stored.is_none() && deferred.private {
                    self.make_private(&name)?;
                }
                let checkpoint = deferred.onto(stored.as_ref().map(|task| &task.checkpoint))?;
                self.save(
                    &name,
                    stored,
                    checkpoint,
                    &Change::new("capture in a sandbox", &deferred.by),
                )?;
            }
            outbox
                .state
                .take()
                .map_or(Ok(()), |state| self.write_worktree_state(&state))
        })
    }
}
