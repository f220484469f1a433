//! `log`: a task's checkpoints with their sync events, newest first.

use crate::error::Result;
use crate::model::ToolName;
use crate::model::event::SyncEvent;
use crate::model::names::GitId;
use crate::steps::Workspace;
use crate::store::{events, tasks};
use serde::Serialize;

#[derive(Serialize)]
pub struct Logged {
    pub checkpoint_id: String,
    pub commit: GitId,
    /// In seconds since 1970.
    pub time: i64,
    pub author: String,
    pub tool: Option<ToolName>,
    pub subject: String,
    pub events: Vec<SyncEvent>,
}

pub fn log(workspace: &Workspace, most: Option<usize>) -> Result<Vec<Logged>> {
    let view = &workspace.store.view();
    let task = workspace.task(view)?;
    let events = events::of_task(view, &task.name)?;
    let logged = tasks::history(view.repo, &task)
        .take(most.unwrap_or(usize::MAX))
        .map(|record| Logged {
            checkpoint_id: record.stated_id().into(),
            tool: record.tool(),
            subject: record.subject(),
            events: events.on(record.commit.id),
            commit: record.commit.id.into(),
            time: record.commit.time,
            author: record.commit.author_name,
        });
    Ok(logged.collect())
}
