//! The handoffs that wait for this worktree, as hooks announce them.

use super::standing::{self, HandoffStatus};
use crate::error::Result;
use crate::model::TaskName;
use crate::store::local::{self, WorktreeState};
use crate::store::tasks::{self, Relation, Task};
use crate::store::{View, handoffs, remembered};
use serde::Serialize;

/// Tasks that are read, and commits of each that are searched for the handoff's time. A hook must
/// stay quick.
const TASKS_READ: usize = 20;
const COMMITS_SEARCHED: usize = 20;

/// A handoff that someone else left for this worktree.
#[derive(Serialize)]
pub struct Waiting {
    pub task: TaskName,
    /// Absent when a partial clone has yet to fetch the checkpoint.
    pub handoff: Option<HandoffStatus>,
}

/// The task's newest handoff that waits, other than this worktree's own.
pub fn of_task(view: &View<'_>, task: &Task, state: &WorktreeState) -> Option<Waiting> {
    let held = state.held_handoffs(&task.name);
    let newest = handoffs::waiting(view, task)
        .into_iter()
        .rfind(|handoff| !held.contains(&handoff.id))?;
    Some(Waiting {
        task: task.name.clone(),
        handoff: Some(standing::describe(view, task, newest, COMMITS_SEARCHED)),
    })
}

/// Those of the fetched tasks: the current task's first, then this branch's.
pub fn fetched(view: &View<'_>) -> Result<Vec<Waiting>> {
    let mut names = remembered::tasks_said_to_wait(view)?;
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let state = local::read(view);
    let branch = view.repo.refs.head()?.branch;
    let is_other_task = |name: &TaskName| Some(name) != state.current.as_ref();
    names.sort_by_key(is_other_task);
    let read = |name: TaskName| match tasks::read(view, &name).ok().flatten() {
        task if view.repo.config.is_partial()
            && task
                .as_ref()
                .is_none_or(|task| task.relation == Relation::Unreadable) =>
        {
            Some(Waiting {
                task: name,
                handoff: None,
            })
        }
        task => of_task(view, &task?, &state),
    };
    let mut waiting: Vec<Waiting> = names
        .into_iter()
        .take(TASKS_READ)
        .filter_map(read)
        .collect();
    waiting.sort_by_key(|entry| {
        (
            is_other_task(&entry.task),
            entry
                .handoff
                .as_ref()
                .is_none_or(|handoff| handoff.branch != branch),
        )
    });
    Ok(waiting)
}
