//! What each worktree remembers: its current task, and which handoffs it holds.

use super::{Transaction, View};
use crate::error::Result;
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
    /// For each task, the handoff after whose review a check last ran here. Kept out of the
    /// checkpoint, which a rerun with the same result must not change.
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

    /// Among `handoffs` of a task, the one that this worktree last made or picked up, or else the
    /// newest.
    pub fn held_or_newest<'h>(
        &self,
        name: &TaskName,
        handoffs: &[&'h Handoff],
    ) -> Option<&'h Handoff> {
        let held = self.held_handoffs(name).last();
        handoffs
            .iter()
            .find(|handoff| Some(&handoff.id) == held)
            .or(handoffs.last())
            .copied()
    }

    /// Whether the task's latest handoff in this worktree was picked up here, and not made here.
    pub fn was_picked_up(&self, name: &TaskName) -> bool {
        self.held.get(name).is_some_and(|held| held.was_picked_up)
    }
}

pub(super) fn path(view: &View<'_>) -> PathBuf {
    view.repo.worktree_state_dir().join("worktree.json")
}

pub fn read(view: &View<'_>) -> WorktreeState {
    view.outbox()
        .state
        .clone()
        .unwrap_or_else(|| view.state(&path(view)))
}

pub fn update(
    transaction: &mut Transaction<'_>,
    change: impl FnOnce(&mut WorktreeState),
) -> Result<()> {
    let before = read(transaction);
    let mut state = before.clone();
    change(&mut state);
    if state == before {
        return Ok(());
    }
    if transaction.is_sandboxed() {
        let mut outbox = (*transaction.outbox()).clone();
        outbox.state = Some(state);
        transaction.set_outbox(outbox);
        return Ok(());
    }
    transaction.set_state(&path(transaction), &state)
}

pub fn set_current(transaction: &mut Transaction<'_>, name: &TaskName) -> Result<()> {
    update(transaction, |state| state.current = Some(name.clone()))
}

/// Makes every worktree that knows a task by one name know it by another.
pub(super) fn follow_rename(
    transaction: &mut Transaction<'_>,
    from: &TaskName,
    to: &TaskName,
) -> Result<()> {
    let common_dir = transaction.repo.common_dir();
    let linked = std::fs::read_dir(common_dir.join("worktrees"))
        .into_iter()
        .flatten()
        .flatten();
    for git_dir in linked
        .map(|item| item.path())
        .chain([common_dir.to_owned()])
    {
        let path = git_dir.join("continuity/worktree.json");
        let before: WorktreeState = transaction.state(&path);
        let mut state = before.clone();
        if state.current.as_ref() == Some(from) {
            state.current = Some(to.clone());
        }
        if let Some(held) = state.held.remove(from) {
            state.held.insert(to.clone(), held);
        }
        if state != before {
            transaction.set_state(&path, &state)?;
        }
    }
    Ok(())
}
