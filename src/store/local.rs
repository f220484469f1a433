//! What stays in the git directory: each worktree's current task, and which tasks are private.

use super::Store;
use crate::error::{ErrorKind, Result};
use crate::files::{self, Durability};
use crate::model::entries::Handoff;
use crate::model::names::GitId;
use crate::model::{EntryId, TaskName};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorktreeState {
    /// The task last started, picked up or switched to.
    pub current: Option<TaskName>,
    pub held: BTreeMap<TaskName, Held>,
    /// For each task, the handoff after whose review a check last ran here. Kept out of the checkpoint, which
    /// a rerun with the same result must not change.
    pub checked_after: BTreeMap<TaskName, Option<EntryId>>,
}

/// The handoffs whose work is in this worktree, because it made them or picked them up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The latest is last.
    pub handoffs: Vec<EntryId>,
    /// HEAD right after the latest.
    pub head: Option<GitId>,
    pub was_picked_up: bool,
}

impl WorktreeState {
    /// The handoffs of a task whose work is in this worktree. The latest is last.
    pub fn held_handoffs(&self, name: &TaskName) -> &[EntryId] {
        self.held.get(name).map_or(&[], |held| &held.handoffs)
    }

    /// Whether the latest of those was picked up here, and not made here.
    pub fn was_picked_up(&self, name: &TaskName) -> bool {
        self.held.get(name).is_some_and(|held| held.was_picked_up)
    }
}

impl Store {
    fn worktree_state_path(&self) -> PathBuf {
        self.repo.worktree_state_dir().join("worktree.json")
    }

    pub fn worktree_state(&self) -> WorktreeState {
        self.outbox()
            .state
            .unwrap_or_else(|| files::read_state(&self.worktree_state_path()))
    }

    pub fn update_worktree_state(&self, change: impl FnOnce(&mut WorktreeState)) -> Result<()> {
        let lock = self.lock();
        let before = self.worktree_state();
        let mut state = before.clone();
        change(&mut state);
        match lock {
            _ if state == before => Ok(()),
            Ok(_lock) => self.write_worktree_state(&state),
            Err(error) if error.explain().kind == ErrorKind::ReadOnly => {
                self.update_outbox(|outbox| {
                    outbox.state = Some(state);
                    Ok(())
                })
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn write_worktree_state(&self, state: &WorktreeState) -> Result<()> {
        files::write_state(&self.worktree_state_path(), state, Durability::Flushed)
    }

    /// Among `handoffs` of a task, the one that this worktree last made or picked up, or else the newest.
    pub fn held_or_newest<'h>(
        &self,
        name: &TaskName,
        handoffs: &[&'h Handoff],
    ) -> Option<&'h Handoff> {
        let state = self.worktree_state();
        let held = state.held_handoffs(name).last();
        handoffs
            .iter()
            .find(|handoff| Some(&handoff.id) == held)
            .or(handoffs.last())
            .copied()
    }

    pub fn set_current(&self, name: &TaskName) -> Result<()> {
        self.update_worktree_state(|state| state.current = Some(name.clone()))
    }

    /// Makes every worktree that knows a task by one name know it by another.
    pub(super) fn follow_rename(&self, from: &TaskName, to: &TaskName) -> Result<()> {
        let linked = std::fs::read_dir(self.repo.common_dir().join("worktrees"))
            .into_iter()
            .flatten()
            .flatten();
        for git_dir in linked
            .map(|item| item.path())
            .chain([self.repo.common_dir().to_owned()])
        {
            let path = git_dir.join("continuity/worktree.json");
            let before: WorktreeState = files::read_state(&path);
            let mut state = before.clone();
            if state.current.as_ref() == Some(from) {
                state.current = Some(to.clone());
            }
            state
                .held
                .extend(before.held.get(from).map(|held| (to.clone(), held.clone())));
            state.held.remove(from);
            if state != before {
                files::write_state(&path, &state, Durability::Flushed)?;
            }
        }
        Ok(())
    }

    /// A task is private while this file exists. It holds the sync events that wait for the task to be shared.
    pub fn privacy_marker(&self, name: &TaskName) -> PathBuf {
        self.repo.clone_state_dir().join("private").join(&**name)
    }

    pub fn is_private(&self, name: &TaskName) -> bool {
        self.privacy_marker(name).exists()
    }

    pub fn make_private(&self, name: &TaskName) -> Result<()> {
        let _lock = self.lock()?;
        if self.is_private(name) {
            Ok(())
        } else {
            files::write(
                &self.privacy_marker(name),
                b"",
                files::PLAIN,
                Durability::Flushed,
            )
        }
    }

    /// Lets a task travel from now on, history included. Returns whether it was private.
    pub fn share(&self, name: &TaskName) -> Result<bool> {
        let _lock = self.lock()?;
        if !self.is_private(name) {
            return Ok(false);
        }
        self.publish_private_events(name)?;
        files::remove(&self.privacy_marker(name)).map(|()| true)
    }
}
