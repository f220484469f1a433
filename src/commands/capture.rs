//! `capture`: recording what was typed.

use crate::error::Result;
use crate::model::changes::Changes;
use crate::steps::capturing::{Captured, Capturing};
use crate::steps::{Refusal, Workspace, launch};

/// Changes the current task. With an objective and no task to change, it starts one.
pub fn capture(workspace: &Workspace, changes: &Changes) -> Result<Captured> {
    if *changes == Changes::default() {
        return Err(Refusal::NothingToCapture.into());
    }
    let changes = workspace.screened(changes)?;
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let (captured, task) = Capturing::new(workspace, &changes).capture(&mut transaction)?;
    transaction.commit()?;
    launch::void_unless_prepared(workspace, &task, None)?;
    Ok(captured)
}
