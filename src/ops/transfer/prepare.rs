//! Freezing a task for a switch to another tool.

use super::launch;
use crate::error::Result;
use crate::model::ToolName;
use crate::model::changes::Changes;
use crate::model::lifecycle::{self, Step};
use crate::ops::Workspace;
use crate::store::observe::options_for;
use crate::store::tasks::Change;
use crate::views::brief::Brief;

/// How the commit of a preparation starts its subject.
pub const SUBJECT: &str = "prepare the switch to";

/// `changes` are made first, and only if the task can then be prepared. Returns the handoff context.
pub fn prepare_switch(
    workspace: &Workspace,
    target: &ToolName,
    changes: &Changes,
) -> Result<Brief> {
    let task = workspace.open_task()?;
    let changes = workspace.screened(changes)?;
    let by = &workspace.tool;
    workspace.require_harmless("tool name", target)?;
    let worktree = workspace.store.look(&options_for(&task.checkpoint))?;
    let context = |id: &str, checkpoint: &_| {
        Brief::new(
            Some(&task.name),
            id,
            checkpoint,
            &worktree.observe(checkpoint)?,
        )
        .context()
    };
    let saved = workspace.store.update(&task.name, |checkpoint| {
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
        Ok(Change::new(format!("{SUBJECT} {target}"), by))
    })?;
    if saved.changed {
        launch::void(workspace, &task.name)?;
    }
    context(&saved.task.id, &saved.task.checkpoint)
}
