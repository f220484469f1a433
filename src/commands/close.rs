//! `close`: ending a task, and calling it complete only if it is.

use crate::error::Result;
use crate::model::checkpoint::Status;
use crate::model::evidence::{Observed, State};
use crate::model::{TaskName, canonical, lifecycle};
use crate::steps::checking::{self, Watcher};
use crate::steps::reviewing::{self, Accept, Review};
use crate::steps::{Workspace, importing, launch};
use crate::store::tasks::{self, Change, Task};
use crate::store::{local, observe};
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
    let view = &workspace.store.view();
    let store = &workspace.store;
    let mut task = workspace.task(view)?;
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
        let mut transaction = store.transaction()?;
        task = tasks::update(&mut transaction, &name, |checkpoint| {
            accept.apply(checkpoint, &[], &workspace.tool)?;
            Ok(Change::new("accept", &workspace.tool))
        })?
        .task;
        // It is on the record even if the task cannot be closed yet.
        transaction.commit()?;
    }
    if request.run {
        run_outstanding(workspace, &task, watcher)?;
    }
    let mut transaction = store.transaction()?;
    let checked_after = local::read(&transaction).checked_after;
    let saved = tasks::update(&mut transaction, &name, |checkpoint| {
        let observed = if request.abandon {
            Observed::default()
        } else {
            observe::observe(workspace.repo(), checkpoint)?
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
    transaction.commit()?;
    launch::void(workspace, &name)?;
    importing::mention_leftover_package(workspace, &name);
    Ok(Closed {
        task: name,
        checkpoint_id: saved.task.id,
        status: saved.task.checkpoint.status,
        changed: saved.changed,
    })
}

/// Reviews a transfer that has not passed one, or else runs the commands that have not passed on
/// these files.
fn run_outstanding(workspace: &Workspace, task: &Task, watcher: &mut dyn Watcher) -> Result<()> {
    let view = &workspace.store.view();
    let checkpoint = &task.checkpoint;
    let is_transferred = lifecycle::was_transferred(checkpoint);
    if is_transferred
        && checkpoint
            .review
            .as_ref()
            .is_none_or(|review| !review.discrepancies.is_empty())
    {
        return reviewing::review(
            workspace,
            &Review {
                run: true,
                ..Review::default()
            },
            watcher,
        )
        .map(drop);
    }
    let observed = observe::observe(workspace.repo(), checkpoint)?;
    let is_unchecked_here = is_transferred
        && local::read(view).checked_after.get(&task.name) != Some(&checkpoint.latest_transfer());
    let is_reworded = checkpoint
        .criteria
        .iter()
        .any(|criterion| checkpoint.judge_criterion(criterion, &observed).state == State::Stale);
    for declared in lifecycle::declared_commands(checkpoint, &observed) {
        if declared.state != State::Verified || is_unchecked_here || is_reworded {
            checking::rerun(workspace, &task.name, &declared, watcher)?;
        }
    }
    Ok(())
}
