//! One checkpoint, whole.

use crate::error::Result;
use crate::model::{Checkpoint, TaskName};
use crate::ops::Workspace;

pub struct Shown {
    pub task: TaskName,
    pub id: String,
    pub checkpoint: Checkpoint,
}

/// `wanted` is a checkpoint of the current task, or the name of another task.
pub fn show(workspace: &Workspace, wanted: Option<&str>) -> Result<Shown> {
    let named = wanted
        .and_then(|wanted| wanted.parse::<TaskName>().ok())
        .map(|name| workspace.store.read(&name))
        .transpose()?
        .flatten();
    let wanted = wanted.filter(|_| named.is_none());
    let task = named.map_or_else(|| workspace.task(), Ok)?;
    match wanted.filter(|wanted| wanted.len() < 4 || !task.id.starts_with(wanted)) {
        Some(wanted) => {
            let (_, checkpoint, id) = workspace.store.find_checkpoint(&task, wanted)?;
            Ok(Shown {
                task: task.name,
                id,
                checkpoint,
            })
        }
        None => Ok(Shown {
            task: task.name,
            id: task.id,
            checkpoint: task.checkpoint,
        }),
    }
}
