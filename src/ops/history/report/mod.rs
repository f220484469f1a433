//! Gathering what the report shows.

mod files;
mod steps;

use crate::error::Result;
use crate::files::{Durability, PLAIN, write};
use crate::git::scan::ScanOptions;
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::ops::Workspace;
use crate::ops::everyday::status::{self, HandoffState};
use crate::store::observe::options_for;
use crate::store::tasks::{Record, Task};
use crate::views::brief::Brief;
use crate::views::report::{Fate, LIST_ROWS, Page};
use std::path::PathBuf;

pub struct Reported {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub html: String,
}

pub fn report(workspace: &Workspace) -> Result<Reported> {
    let store = &workspace.store;
    let task = workspace.task()?;
    let checkpoint = &task.checkpoint;
    let worktree = store.look(&ScanOptions {
        keep_content: true,
        ..options_for(checkpoint)
    })?;
    let history: Vec<Record> = store.history(&task).collect();
    let latest = checkpoint.latest_handoffs();
    let handoffs = checkpoint
        .handoffs
        .iter()
        .skip(checkpoint.handoffs.len().saturating_sub(LIST_ROWS));
    let page = Page {
        checkpoint,
        brief: Brief::new(
            Some(&task.name),
            &task.id,
            checkpoint,
            &worktree.observe(checkpoint)?,
        ),
        timeline: steps::timeline(store, &history),
        handoffs: handoffs
            .map(|handoff| (handoff, fate(workspace, &task, handoff, &latest)))
            .collect(),
        files: files::changed(store, checkpoint, history.last(), &worktree)?,
        time: crate::store::now(),
    };
    Ok(Reported {
        html: page.to_html()?,
        task: task.name.clone(),
        checkpoint_id: task.id.clone(),
    })
}

/// Writes the page to its usual place, and returns that.
pub fn keep(workspace: &Workspace, task: &TaskName, html: &str) -> Result<PathBuf> {
    let path = default_path(workspace, task);
    write(&path, html.as_bytes(), PLAIN, Durability::Cached)
        .map_err(|error| error.hint("name another place with --output"))?;
    Ok(path)
}

/// In the git directory, where it is no change to the work and cannot be committed by mistake.
pub(super) fn default_path(workspace: &Workspace, task: &TaskName) -> PathBuf {
    workspace
        .repo()
        .clone_state_dir()
        .join("reports")
        .join(format!("{task}.html"))
}

fn fate(workspace: &Workspace, task: &Task, handoff: &Handoff, latest: &[&Handoff]) -> Fate {
    if handoff.taken_by.is_empty() && latest.iter().all(|other| other.id != handoff.id) {
        return Fate::Superseded;
    }
    match status::describe(workspace, task, handoff, 0).state {
        HandoffState::Waiting => Fate::Waiting,
        HandoffState::PickedUp => Fate::PickedUp,
        HandoffState::Contained => Fate::Contained,
        HandoffState::Ended => Fate::Ended,
    }
}
