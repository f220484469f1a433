//! Taking in a recovery result.

use crate::error::Result;
use crate::model::changes::Recovery;
use crate::ops::Workspace;
use crate::ops::everyday::capture::{self, Captured};

/// With no task to add it to, it starts one, whose objective is the summary unless the result has its own.
pub fn recover(workspace: &Workspace, recovery: Recovery) -> Result<Captured> {
    let mut changes = recovery.into_changes()?;
    let task = match &workspace.caller.task {
        Some(name) => workspace.store.read(name)?,
        None => workspace
            .current_task()?
            .filter(|task| task.checkpoint.is_open()),
    };
    if task.is_none() && changes.objective.is_none() {
        changes.objective.clone_from(&changes.summary);
    }
    capture::capture(workspace, &changes)
}
