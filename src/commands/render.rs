//! `render`: the launch prompt of a prepared task.

use crate::error::Result;
use crate::model::{TaskName, ToolName};
use crate::steps::{Refusal, Workspace, launch};
use crate::store::observe;
use serde::Serialize;

#[derive(Serialize)]
pub struct Rendered {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub target_tool: Option<ToolName>,
    pub bytes: usize,
    pub prompt: String,
}

pub fn render(workspace: &Workspace, target: Option<&ToolName>) -> Result<Rendered> {
    let view = &workspace.store.view();
    let task = workspace.open_task(view)?;
    let prepared_for = task.checkpoint.target_tool.as_ref();
    if let Some(target) =
        target.filter(|target| task.checkpoint.prepared.is_some() && prepared_for != Some(target))
    {
        return Err(Refusal::PreparedForOther {
            prepared_for: prepared_for.cloned(),
            target: target.clone(),
        }
        .into());
    }
    let prompt = launch::prompt(
        &task,
        &observe::observe(workspace.repo(), &task.checkpoint)?,
    )?;
    Ok(Rendered {
        target_tool: prepared_for.cloned(),
        task: task.name,
        checkpoint_id: task.id,
        bytes: prompt.len(),
        prompt,
    })
}
