//! `recover`: taking in a recovery result.

use crate::error::Result;
use crate::model::changes::Recovery;
use crate::steps::capturing::{Captured, Capturing};
use crate::steps::{Workspace, launch};
use crate::store::tasks;

/// With no task to add it to, it starts one, whose objective is the summary unless the result has
/// its own.
pub fn recover(workspace: &Workspace, recovery: Recovery) -> Result<Captured> {
    let mut changes = workspace.screened(&recovery.into_changes()?)?;
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let task = match &workspace.caller.task {
        Some(name) => tasks::read(&transaction, name)?,
        None => workspace
            .current_task(&transaction)?
            .filter(|task| task.checkpoint.is_open()),
    };
    if task.is_none() && changes.objective.is_none() {
        changes.objective.clone_from(&changes.summary);
    }
    let (captured, task) = Capturing::new(workspace, &changes).capture(&mut transaction)?;
    transaction.commit()?;
    launch::void_unless_prepared(workspace, &task, None)?;
    Ok(captured)
}
