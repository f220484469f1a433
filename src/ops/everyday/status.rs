//! Where the current task stands. This writes nothing.

use super::list::{self, Listed};
use crate::error::Result;
use crate::git::commits::Signer;
use crate::model::checkpoint::Finding;
use crate::model::entries::{Handoff, Withheld};
use crate::model::evidence::Observed;
use crate::model::{EntryId, ToolName, lifecycle};
use crate::ops::Workspace;
use crate::ops::agents::{self, Recap};
use crate::ops::teams::{self, Teamwork};
use crate::store::tasks::{Record, Task};
use crate::views::brief::Brief;
use serde::Serialize;

/// Commits searched for the one that made a handoff, which keeps this quick however long the history.
const HANDOFF_REACH: usize = 200;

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

#[derive(Serialize)]
pub struct TaskStatus {
    #[serde(flatten)]
    pub brief: Brief,
    /// What a switch to another tool would still need.
    pub missing: Vec<String>,
    /// The handoffs that no other supersedes.
    pub handoffs: Vec<HandoffStatus>,
    /// What the last review found and nobody has accepted.
    pub discrepancies: Vec<Finding>,
    #[serde(flatten)]
    pub teamwork: Teamwork,
    pub recap: Option<Recap>,
    pub sharing: Sharing,
    pub remote: Option<String>,
    /// Why the last send failed, while something is still unsent.
    pub problem: Option<String>,
    /// In seconds since 1970, like the next two.
    pub checkpoint_time: Option<i64>,
    pub autosave_time: Option<i64>,
    pub fetch_time: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Sharing {
    Private,
    /// The remote, as last seen, lacks a checkpoint or snapshot.
    Unsent,
    Sent,
}

#[derive(Clone, Debug, Serialize)]
pub struct HandoffStatus {
    pub id: EntryId,
    pub handle: String,
    pub state: HandoffState,
    pub from: ToolName,
    pub to: Option<ToolName>,
    pub reason: Option<String>,
    pub branch: Option<String>,
    pub taken_by: Vec<ToolName>,
    pub withheld: Vec<Withheld>,
    pub left_behind: Option<String>,
    pub missing: Vec<String>,
    pub author: Option<String>,
    pub signer: Option<Signer>,
    pub time: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HandoffState {
    Waiting,
    PickedUp,
    /// Its branch has the work committed.
    Contained,
    /// Its task is closed, or its snapshot is not to be had here.
    Ended,
}

pub fn status(workspace: &Workspace) -> Result<Status> {
    let Some(task) = workspace.current_task()? else {
        return Ok(Status::Idle {
            task: None,
            open_tasks: list::list(workspace, false)?,
        });
    };
    let observed = workspace.store.observe(&task.checkpoint)?;
    Ok(Status::Task(Box::new(of_task(
        workspace, &task, &observed,
    )?)))
}

/// The status of a task whose files have been looked at already.
pub fn of_task(workspace: &Workspace, task: &Task, observed: &Observed) -> Result<TaskStatus> {
    let store = &workspace.store;
    let checkpoint = &task.checkpoint;
    let sharing = sharing(workspace, task)?;
    let contact = store.contact();
    Ok(TaskStatus {
        brief: Brief::new(Some(&task.name), &task.id, checkpoint, observed),
        missing: lifecycle::missing_to_prepare(checkpoint, observed),
        handoffs: checkpoint
            .latest_handoffs()
            .into_iter()
            .map(|handoff| describe(workspace, task, handoff, HANDOFF_REACH))
            .collect(),
        discrepancies: checkpoint
            .review
            .iter()
            .flat_map(|review| review.discrepancies.clone())
            .collect(),
        teamwork: teams::teamwork(workspace, task, observed)?,
        recap: agents::recap(workspace, &task.name),
        sharing,
        remote: store.remote(),
        problem: contact.problem.filter(|_| sharing == Sharing::Unsent),
        checkpoint_time: task.time(),
        autosave_time: store.autosaves()?.iter().map(|kept| kept.entry.time).max(),
        fetch_time: contact.fetched,
    })
}

pub fn sharing(workspace: &Workspace, task: &Task) -> Result<Sharing> {
    Ok(if workspace.store.is_private(&task.name) {
        Sharing::Private
    } else if task.is_ahead()
        || task.tips.is_empty()
        || !workspace.store.unsent_snapshots(task)?.is_empty()
    {
        Sharing::Unsent
    } else {
        Sharing::Sent
    })
}

/// `reach` is how many commits back to look for who made it, and when.
pub fn describe(
    workspace: &Workspace,
    task: &Task,
    handoff: &Handoff,
    reach: usize,
) -> HandoffStatus {
    let store = &workspace.store;
    let record = store.record_of_handoff(task, &handoff.id, reach);
    // Verifying starts a program, which is only worth it where someone may act on the answer.
    let signed = record
        .as_ref()
        .filter(|record| record.commit.is_signed && !store.repo.is_unattended());
    let signer = signed.and_then(|record| {
        let signer = store.repo.signer_of(&record.commit)?;
        Some(Signer {
            trusted: signer.trusted && is_as_made(workspace, record, handoff),
            ..signer
        })
    });
    let commit = record.map(|record| record.commit);
    let state = match () {
        () if !handoff.taken_by.is_empty() => HandoffState::PickedUp,
        () if !task.checkpoint.is_open() || handoff.expired || !store.is_reachable(handoff) => {
            HandoffState::Ended
        }
        () if store.is_contained(handoff).unwrap_or(false) => HandoffState::Contained,
        () => HandoffState::Waiting,
    };
    HandoffStatus {
        id: handoff.id.clone(),
        handle: task.checkpoint.label_of(handoff),
        state,
        from: handoff.by.clone(),
        to: handoff.to.clone(),
        reason: handoff.reason.clone(),
        branch: handoff.branch.clone(),
        taken_by: handoff.taken_by.iter().cloned().collect(),
        withheld: handoff.withheld.clone(),
        left_behind: handoff.left_behind.clone(),
        missing: handoff.missing.clone(),
        signer,
        time: commit.as_ref().map(|commit| commit.time),
        author: commit.map(|commit| commit.author_name),
    }
}

/// A signature covers the handoff as its commit has it, and anyone who can push may have changed it since.
fn is_as_made(workspace: &Workspace, record: &Record, handoff: &Handoff) -> bool {
    let Handoff {
        handle,
        taken_by,
        expired,
        ..
    } = handoff.clone();
    let made = workspace
        .store
        .checkpoint_in(record)
        .ok()
        .and_then(|(then, _)| then.handoff(&handoff.id).cloned());
    made.is_some_and(|made| {
        Handoff {
            handle,
            taken_by,
            expired,
            ..made
        } == *handoff
    })
}
