//! `resume`: going on with the work, once its review has passed.

use crate::error::Result;
use crate::model::TaskName;
use crate::model::checkpoint::Phase;
use crate::model::evidence::Observed;
use crate::model::lifecycle::{self, Step};
use crate::steps::Workspace;
use crate::store::tasks::{self, Change};
use serde::Serialize;

#[derive(Serialize)]
pub struct Resumed {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub phase: Phase,
    pub next_action: Option<String>,
}

pub fn resume(workspace: &Workspace) -> Result<Resumed> {
    let by = &workspace.tool;
    let mut transaction = workspace.store.transaction()?;
    let name = workspace.open_task(&transaction)?.name;
    let saved = tasks::update(&mut transaction, &name, |checkpoint| {
        lifecycle::advance(checkpoint, Step::Resume, &Observed::default(), by)
            .map(|()| Change::new("resume", by))
    })?;
    transaction.commit()?;
    let task = saved.task;
    Ok(Resumed {
        task: task.name,
        checkpoint_id: task.id,
        phase: task.checkpoint.phase,
        next_action: task.checkpoint.next_action,
    })
}
