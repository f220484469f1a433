//! The launch prompt of a prepared task.

use crate::error::{Error, Result};
use crate::model::evidence::Observed;
use crate::model::{TaskName, ToolName, lifecycle, screened};
use crate::ops::Workspace;
use crate::store::tasks::Task;
use crate::views::brief::Brief;
use crate::views::prompt::launch_prompt;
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
    let task = workspace.open_task()?;
    let prepared_for = task.checkpoint.target_tool.as_ref();
    if let Some(target) =
        target.filter(|target| task.checkpoint.prepared.is_some() && prepared_for != Some(target))
    {
        let prepared_for = prepared_for.map_or("no tool in particular", |tool| tool);
        return Err(Error::refused(format!(
            "the task is prepared for {prepared_for}, not for {target}"
        ))
        .hint(format!(
            "run `git continuity prepare-switch --target-tool {target}`"
        )));
    }
    let prompt = prompt(&task, &workspace.store.observe(&task.checkpoint)?)?;
    Ok(Rendered {
        target_tool: prepared_for.cloned(),
        task: task.name,
        checkpoint_id: task.id,
        bytes: prompt.len(),
        prompt,
    })
}

pub fn prompt(task: &Task, observed: &Observed) -> Result<String> {
    let checkpoint = &task.checkpoint;
    if !lifecycle::is_ready(checkpoint, observed) {
        let cause = if checkpoint.prepared.is_some() {
            "the files changed after the task was prepared"
        } else {
            "the task is not prepared"
        };
        let missing: String = lifecycle::missing_to_prepare(checkpoint, observed)
            .iter()
            .map(|gap| format!("\n- missing {gap}"))
            .collect();
        return Err(Error::refused(format!("{cause}{missing}"))
            .hint("run `git continuity prepare-switch --target-tool TOOL`"));
    }
    let brief = Brief::new(Some(&task.name), &task.id, checkpoint, observed);
    // An audit finding about this can be accepted, and a prompt still must not repeat it.
    if let Some(kind) = screened::leaks(checkpoint).first() {
        return Err(
            Error::refused(format!("the checkpoint holds an unscreened {kind}"))
                .hint("type that text again with `git continuity capture`"),
        );
    }
    launch_prompt(&task.name, &brief)
}
