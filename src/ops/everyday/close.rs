//! Ending a task, and calling it complete only if it is.

use super::check::{self, Watcher};
use crate::error::Result;
use crate::model::checkpoint::Status;
use crate::model::evidence::{Observed, State};
use crate::model::{TaskName, canonical, lifecycle};
use crate::ops::transfer::review::{self, Review};
use crate::ops::transfer::{Accept, launch};
use crate::ops::{Workspace, exchange};
use crate::store::tasks::{Change, Task};
use serde::Serialize;

#[derive(Default)]
pub struct Close {
    pub abandon: bool,
    /// Runs what is outstanding first.
    pub run: bool,
    pub accept: Accept,
}

#[derive(Serialize)]
pub struct Closed {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub status: Status,
    pub changed: bool,
}

pub fn close(workspace: &Workspace, request: &Close, watcher: &mut dyn Watcher) -> Result<Closed> {
    let store = &workspace.store;
    let mut task = workspace.task()?;
    let name = task.name.clone();
    if !task.checkpoint.is_open() {
        return Ok(Closed {
            task: name,
            checkpoint_id: task.id,
            status: task.checkpoint.status,
            changed: false,
        });
    }
    if !request.accept.ids.is_empty() {
        let accept = workspace.screened(&request.accept)?;
        task = store
            .update(&name, |checkpoint| {
                accept
                    .apply(checkpoint, &[], &workspace.tool)
                    .map(|()| Change::new("accept", &workspace.tool))
            })?
            .task;
    }
    if request.run {
        run_outstanding(workspace, &task, watcher)?;
    }
    let checked_after = store.worktree_state().checked_after;
    let saved = store.update(&name, |checkpoint| {
        let observed = if request.abandon {
            Observed::default()
        } else {
            store.observe(checkpoint)?
        };
        let missing = lifecycle::missing_to_complete(
            checkpoint,
            &observed,
            checked_after.get(&name) == Some(&checkpoint.latest_transfer()),
        );
        lifecycle::close(checkpoint, &missing, request.abandon)?;
        Ok(Change::new(
            format!("close: {}", canonical::variant_name(&checkpoint.status)),
            &workspace.tool,
        ))
    })?;
    launch::void(workspace, &name)?;
    exchange::mention_leftover_package(workspace, &name);
    Ok(Closed {
        task: name,
        checkpoint_id: saved.task.id,
        status: saved.task.checkpoint.status,
        changed: saved.changed,
    })
}

/// Reviews a transfer that has not passed one, or else runs the commands that have not passed on these files.
fn run_outstanding(workspace: &Workspace, task: &Task, watcher: &mut dyn Watcher) -> Result<()> {
    let checkpoint = &task.checkpoint;
    let is_transferred = lifecycle::was_transferred(checkpoint);
    if is_transferred
        && checkpoint
            .review
            .as_ref()
            .is_none_or(|review| !review.discrepancies.is_empty())
    {
        return review::review(
            workspace,
            &Review {
                run: true,
                ..Review::default()
            },
            watcher,
        )
        .map(drop);
    }
    let observed = workspace.store.observe(checkpoint)?;
    let is_unchecked_here = is_transferred
        && workspace
            .store
            .worktree_state()
            .checked_after
            .get(&task.name)
            != Some(&checkpoint.latest_transfer());
    let is_reworded = checkpoint
        .criteria
        .iter()
        .any(|criterion| checkpoint.judge_criterion(criterion, &observed).state == State::Stale);
    for declared in lifecycle::declared_commands(checkpoint, &observed) {
        if declared.state != State::Verified || is_unchecked_here || is_reworded {
            check::rerun(workspace, &task.name, &declared, watcher)?;
        }
    }
    Ok(())
}
