//! The tasks of this clone, fetched ones included.

use crate::error::Result;
use crate::model::TaskName;
use crate::model::checkpoint::{Phase, Status};
use crate::store::tasks::{self, Task};
use crate::store::{View, handoffs, local, privacy};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub objective: String,
    pub next_action: Option<String>,
    pub status: Status,
    pub phase: Phase,
    pub branch: Option<String>,
    pub current: bool,
    pub private: bool,
    /// How many handoffs wait.
    pub waiting: usize,
    /// When it last changed, in seconds since 1970.
    pub time: Option<i64>,
}

/// Newest first. Closed tasks are left out unless asked for.
pub fn list(view: &View<'_>, include_closed: bool) -> Result<Vec<Listed>> {
    let current = local::read(view).current;
    let mut listed = tasks::map_all(view, |view, task| {
        (include_closed || task.checkpoint.is_open())
            .then(|| summarise(view, task, current.as_ref()))
    })?;
    listed.sort_by_key(|entry| std::cmp::Reverse(entry.time));
    Ok(listed)
}

pub fn summarise(view: &View<'_>, task: Task, current: Option<&TaskName>) -> Listed {
    Listed {
        current: current == Some(&task.name),
        private: privacy::is_private(view, &task.name),
        waiting: handoffs::waiting(view, &task).len(),
        time: task.time(),
        checkpoint_id: task.id,
        objective: task.checkpoint.objective,
        next_action: task.checkpoint.next_action,
        status: task.checkpoint.status,
        phase: task.checkpoint.phase,
        branch: task.checkpoint.branch,
        task: task.name,
    }
}
