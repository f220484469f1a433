//! `report`: one page about a task.

use crate::error::Result;
use crate::files::{Durability, PLAIN, write};
use crate::git::worktree::ScanOptions;
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::steps::report::{default_path, files, timeline};
use crate::steps::standing::{self, HandoffState};
use crate::steps::{Refusal, Workspace};
use crate::store::View;
use crate::store::observe::{self, options_for};
use crate::store::tasks::{self, Record, Task};
use crate::views::brief::Brief;
use crate::views::report::{Fate, LIST_ROWS, Page};
use std::path::PathBuf;

pub struct Reported {
    pub task: TaskName,
    pub checkpoint_id: String,
    pub html: String,
}

pub fn report(workspace: &Workspace) -> Result<Reported> {
    let view = &workspace.store.view();
    let task = workspace.task(view)?;
    let checkpoint = &task.checkpoint;
    let worktree = observe::look(
        workspace.repo(),
        &ScanOptions {
            keeps_content: true,
            ..options_for(checkpoint)
        },
    )?;
    let history: Vec<Record> = tasks::history(view.repo, &task).collect();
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
        timeline: timeline::timeline(view.repo, &history),
        handoffs: handoffs
            .map(|handoff| (handoff, fate(view, &task, handoff, &latest)))
            .collect(),
        files: files::changed(view.repo, checkpoint, history.last(), &worktree)?,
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
    write(&path, html.as_bytes(), PLAIN, Durability::Cached).map_err(Refusal::ReportNotWritten)?;
    Ok(path)
}

fn fate(view: &View<'_>, task: &Task, handoff: &Handoff, latest: &[&Handoff]) -> Fate {
    if handoff.taken_by.is_empty() && latest.iter().all(|other| other.id != handoff.id) {
        return Fate::Superseded;
    }
    match standing::describe(view, task, handoff, 0).state {
        HandoffState::Waiting => Fate::Waiting,
        HandoffState::PickedUp => Fate::PickedUp,
        HandoffState::Contained => Fate::Contained,
        HandoffState::Ended => Fate::Ended,
    }
}
