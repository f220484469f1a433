//! `status`: where the current task stands.

use crate::error::Result;
use crate::steps::Workspace;
use crate::steps::listing::{self, Listed};
use crate::steps::standing::{self, TaskStatus};
use crate::store::observe;
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Status {
    Task(Box<TaskStatus>),
    /// There is no current task.
    Idle {
        task: Option<()>,
        open_tasks: Vec<Listed>,
    },
}

pub fn status(workspace: &Workspace) -> Result<Status> {
    let view = &workspace.store.view();
    let Some(task) = workspace.current_task(view)? else {
        return Ok(Status::Idle {
            task: None,
            open_tasks: listing::list(view, false)?,
        });
    };
    let observed = observe::observe(workspace.repo(), &task.checkpoint)?;
    Ok(Status::Task(Box::new(standing::of_task(
        workspace, view, &task, &observed,
    )?)))
}
