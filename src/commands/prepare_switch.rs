//! `prepare-switch`: freezing a task for a switch to another tool.

use crate::error::Result;
use crate::model::ToolName;
use crate::model::changes::Changes;
use crate::model::lifecycle::{self, Step};
use crate::steps::reviewing::PREPARED_SUBJECT;
use crate::steps::{Workspace, launch};
use crate::store::observe::{self, options_for};
use crate::store::tasks::{self, Change};
use crate::views::brief::Brief;

/// `changes` are made first, and only if the task can then be prepared. Returns the handoff
/// context.
pub fn prepare_switch(
    workspace: &Workspace,
    target: &ToolName,
    changes: &Changes,
) -> Result<Brief> {
    let view = &workspace.store.view();
    let task = workspace.open_task(view)?;
    let changes = workspace.screened(changes)?;
    let by = &workspace.tool;
    workspace.require_harmless("tool name", target)?;
    let worktree = observe::look(workspace.repo(), &options_for(&task.checkpoint))?;
    let context = |id: &str, checkpoint: &_| {
        Brief::new(
            Some(&task.name),
            id,
            checkpoint,
            &worktree.observe(checkpoint)?,
        )
        .context()
    };
    let mut transaction = workspace.store.transaction()?;
    let saved = tasks::update(&mut transaction, &task.name, |checkpoint| {
        let before = checkpoint.clone();
        changes.apply(checkpoint, by)?;
        let observed = worktree.observe(checkpoint)?;
        if !lifecycle::is_ready(&before, &observed) {
            workspace.stamp_here(checkpoint)?;
            checkpoint.source_tool = Some(by.clone());
        }
        lifecycle::advance(
            checkpoint,
            Step::Prepare {
                target: Some(target.clone()),
            },
            &observed,
            by,
        )?;
        context(&task.id, checkpoint)?;
        Ok(Change::new(format!("{PREPARED_SUBJECT} {target}"), by))
    })?;
    transaction.commit()?;
    if saved.changed {
        launch::void(workspace, &task.name)?;
    }
    context(&saved.task.id, &saved.task.checkpoint)
}
