//! Where a task and its handoffs stand, as `status`, `pickup` and others report it.

use super::Workspace;
use super::agents::{self, Recap};
use super::teamwork::{Teamwork, teamwork};
use crate::error::Result;
use crate::git::commits::Signer;
use crate::model::checkpoint::Finding;
use crate::model::entries::{Handoff, Withheld};
use crate::model::evidence::Observed;
use crate::model::{EntryId, ToolName, lifecycle};
use crate::store::tasks::{self, Record, Task};
use crate::store::{View, connection, contact, handoffs, privacy, saves, snapshot};
use crate::views::brief::Brief;
use serde::Serialize;

/// Commits searched for the one that made a handoff, which keeps this quick however long the
/// history.
const HANDOFF_REACH: usize = 200;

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

/// The status of a task whose files have been looked at already.
pub fn of_task(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    observed: &Observed,
) -> Result<TaskStatus> {
    let checkpoint = &task.checkpoint;
    let sharing = sharing(view, task)?;
    let contact = contact::read(workspace.repo());
    Ok(TaskStatus {
        brief: Brief::new(Some(&task.name), &task.id, checkpoint, observed),
        missing: lifecycle::missing_to_prepare(checkpoint, observed),
        handoffs: checkpoint
            .latest_handoffs()
            .into_iter()
            .map(|handoff| describe(view, task, handoff, HANDOFF_REACH))
            .collect(),
        discrepancies: checkpoint
            .review
            .iter()
            .flat_map(|review| review.discrepancies.clone())
            .collect(),
        teamwork: teamwork(workspace, view, task, observed)?,
        recap: agents::recap(workspace, &task.name),
        sharing,
        remote: connection::remote(workspace.repo()),
        problem: if sharing == Sharing::Unsent {
            contact.problem
        } else {
            None
        },
        checkpoint_time: task.time(),
        autosave_time: saves::autosaves(view)?.iter().map(|save| save.time).max(),
        fetch_time: contact.fetched,
    })
}

pub fn sharing(view: &View<'_>, task: &Task) -> Result<Sharing> {
    Ok(if privacy::is_private(view, &task.name) {
        Sharing::Private
    } else if task.is_ahead() || task.tips.is_empty() || !snapshot::unsent(view, task)?.is_empty() {
        Sharing::Unsent
    } else {
        Sharing::Sent
    })
}

/// `reach` is how many commits back to look for who made it, and when.
pub fn describe(view: &View<'_>, task: &Task, handoff: &Handoff, reach: usize) -> HandoffStatus {
    let record = tasks::record_of_handoff(view.repo, task, &handoff.id, reach);
    // Verifying starts a program, which is only worth it where someone may act on the answer.
    let signed = record
        .as_ref()
        .filter(|record| record.commit.is_signed && !view.repo.is_unattended());
    let signer = signed.and_then(|record| {
        let signer = view.repo.commits.signer_of(&record.commit)?;
        Some(Signer {
            trusted: signer.trusted && is_as_made(view, record, handoff),
            ..signer
        })
    });
    let commit = record.map(|record| record.commit);
    let state = if !handoff.taken_by.is_empty() {
        HandoffState::PickedUp
    } else if !task.checkpoint.is_open()
        || handoff.expired
        || !handoffs::is_reachable(view, handoff)
    {
        HandoffState::Ended
    } else if handoffs::is_contained(view, handoff).unwrap_or(false) {
        HandoffState::Contained
    } else {
        HandoffState::Waiting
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

/// A signature covers the handoff as its commit has it, and anyone who can push may have changed it
/// since.
fn is_as_made(view: &View<'_>, record: &Record, handoff: &Handoff) -> bool {
    let Handoff {
        handle,
        taken_by,
        expired,
        ..
    } = handoff.clone();
    let made = record
        .checkpoint(view.repo)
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
