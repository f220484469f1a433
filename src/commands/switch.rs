//! `switch`: choosing this worktree's current task. Files and branches stay as they are.

use crate::error::Result;
use crate::steps::listing::{Listed, summarise};
use crate::steps::{Workspace, choosing};
use crate::store::local;

pub fn switch(workspace: &Workspace, wanted: &str) -> Result<Listed> {
    let mut transaction = workspace.store.transaction_or_outbox()?;
    let task = choosing::find_task(&transaction, wanted)?;
    let name = task.name.clone();
    local::set_current(&mut transaction, &name)?;
    Ok(summarise(&transaction.commit()?, task, Some(&name)))
}
