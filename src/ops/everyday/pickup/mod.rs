//! Picking up: fetch, restore the work, leave a receipt, give the brief. It completes, or changes nothing.

mod choosing;
mod restoring;

pub use restoring::Restored;

use super::status::{self, HandoffState, HandoffStatus, TaskStatus};
use super::{init, waiting};
use crate::error::{Error, Result};
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::model::event::{EventKind, SyncStatus};
use crate::model::lifecycle::{self, Step};
use crate::ops::transfer::{launch, lineage, review};
use crate::ops::{Workspace, exchange};
use crate::store::events::NewEvent;
use crate::store::lineage::Relation;
use crate::store::local::Held;
use crate::store::observe::Worktree;
use crate::store::tasks::{Change, Task};
use crate::store::transport::Delivery;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct PickUp {
    /// A task's name, the start of one, or words of its objective.
    pub task: Option<String>,
    /// The handle of one of several handoffs that wait.
    pub handoff: Option<String>,
    pub remote: Option<String>,
    /// Only shows: installs, restores and sends nothing.
    pub no_apply: bool,
    /// A new worktree to take the work into.
    pub worktree: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct PickedUp {
    /// The handoff that was taken, or that would be. Absent when there is none.
    pub handoff: Option<HandoffStatus>,
    pub applied: bool,
    pub restored: Option<Restored>,
    pub worktree: Option<PathBuf>,
    /// Why the remote could not be asked, in which case this is from what was fetched earlier.
    pub fetch_problem: Option<Error>,
    #[serde(flatten)]
    pub status: TaskStatus,
    /// Where the receipt still has to go.
    #[serde(skip)]
    receipt_for: Option<(String, TaskName)>,
}

/// Takes one connection. [`send_receipt`] takes the second, once the brief has been shown.
pub fn pickup(workspace: &Workspace, request: &PickUp) -> Result<PickedUp> {
    let store = &workspace.store;
    if !request.no_apply {
        drop(store.lock()?);
    }
    let wanted = request.task.as_deref().or(workspace.caller.task.as_deref());
    let remote = store.choose_remote(request.remote.as_deref())?;
    if let Some(other) = remote
        .as_deref()
        .filter(|remote| store.remote().is_some_and(|connected| connected != *remote))
    {
        return Err(Error::refused(format!(
            "this clone is connected to another remote than {other}"
        ))
        .hint(format!(
            "connect it with `git continuity init --remote {other}` first"
        )));
    }
    let private = store
        .worktree_state()
        .current
        .filter(|name| store.is_private(name) && wanted.is_none_or(|wanted| *wanted == **name));
    let is_local = private
        .and_then(|name| store.read(&name).ok()?)
        .is_some_and(|task| {
            task.checkpoint
                .waiting_handoffs()
                .iter()
                .any(|handoff| handoff.local)
        });
    let fetch_problem = remote
        .as_deref()
        .filter(|_| !is_local)
        .and_then(|remote| fetch(workspace, remote).err());
    exchange::take_in_packages(workspace, remote.as_deref(), request.no_apply)?;
    let task = choosing::task(workspace, wanted, request.no_apply)
        .map_err(|error| fetch_problem.clone().unwrap_or(error))?;
    if let Some(problem) = &fetch_problem {
        workspace.notice(format!("Using what was fetched earlier, since {problem}"));
    }
    let handoff = choosing::handoff(workspace, &task, request)?;
    let described = handoff
        .as_ref()
        .map(|handoff| status::describe(workspace, &task, handoff, usize::MAX));
    if request.no_apply {
        let restored = handoff
            .as_ref()
            .map(|handoff| restoring::preview(workspace, handoff))
            .transpose()?
            .flatten();
        let status = status::of_task(workspace, &task, &store.observe(&task.checkpoint)?)?;
        return Ok(PickedUp {
            handoff: described,
            applied: false,
            restored,
            worktree: None,
            fetch_problem,
            status,
            receipt_for: None,
        });
    }

    let elsewhere = request
        .worktree
        .as_deref()
        .map(|folder| restoring::new_worktree(workspace, folder, handoff.as_ref()))
        .transpose()?;
    let here = elsewhere.as_ref().unwrap_or(workspace);
    let taken = take(
        here,
        &task,
        handoff.as_ref(),
        remote.as_deref(),
        elsewhere.is_some(),
    );
    if let Some(elsewhere) = &elsewhere {
        elsewhere
            .store
            .take_notices()
            .into_iter()
            .for_each(|notice| workspace.notice(notice));
        if taken.is_err() {
            let _ = workspace.repo().remove_worktree(elsewhere.repo().workdir());
        }
    }
    let (task, restored, mut status) = taken?;
    init::connect(workspace, remote.as_deref())?;
    status.remote.clone_from(&remote);
    if described
        .as_ref()
        .is_none_or(|handoff| handoff.state != HandoffState::Waiting)
    {
        for other in waiting::fetched(workspace)?
            .iter()
            .filter(|other| other.task != task.name)
            .take(3)
        {
            workspace.notice(format!(
                "A handoff of another task waits: git continuity pickup {}",
                other.task
            ));
        }
    }
    let has_news = task.is_ahead() && !store.is_private(&task.name) && fetch_problem.is_none();
    Ok(PickedUp {
        handoff: described,
        applied: true,
        restored,
        worktree: elsewhere.map(|elsewhere| elsewhere.repo().workdir().into()),
        receipt_for: remote
            .filter(|_| has_news)
            .map(|remote| (remote, task.name)),
        fetch_problem,
        status,
    })
}

/// Sends the receipt, if there is one to send. One that does not get through goes with the next push.
pub fn send_receipt(workspace: &Workspace, picked_up: &PickedUp) -> Result<Option<Delivery>> {
    let Some((remote, name)) = &picked_up.receipt_for else {
        return Ok(None);
    };
    Ok(Some(workspace.store.send(
        remote,
        std::slice::from_ref(name),
        workspace.repo().patience()?,
    )))
}

/// Brings the remote's branches too, which say where the sender's has got to and may hold packages.
pub fn fetch(workspace: &Workspace, remote: &str) -> Result<()> {
    let is_for_branches = |refspec: &String| {
        refspec.trim_start_matches('+').starts_with("refs/heads/")
            && refspec.contains('*')
            && refspec.contains(":refs/remotes/")
    };
    let branches: Vec<String> = workspace
        .repo()
        .settings(&format!("remote.{remote}.fetch"))
        .into_iter()
        .filter(is_for_branches)
        .collect();
    let patience = workspace.repo().patience()?;
    match workspace.store.fetch(remote, &branches, false, patience) {
        // A branch that cannot be fetched, because of a clash of names, is no reason to go without the work.
        Err(error) if error.explain().message.contains("refs/remotes/") => {
            workspace.store.fetch(remote, &[], false, patience)
        }
        fetched => fetched,
    }
}

/// Restores the work and records that it arrived.
fn take(
    workspace: &Workspace,
    task: &Task,
    handoff: Option<&Handoff>,
    remote: Option<&str>,
    is_new_worktree: bool,
) -> Result<(Task, Option<Restored>, TaskStatus)> {
    let store = &workspace.store;
    let _lock = store.lock()?;
    let Some(handoff) = handoff else {
        store.integrate(&task.name)?;
        store.set_current(&task.name)?;
        let task = store.require(&task.name)?;
        lineage::link_caller(workspace, &task.name, Relation::Successor);
        let status = status::of_task(workspace, &task, &store.observe(&task.checkpoint)?)?;
        return Ok((task, None, status));
    };
    let (restored, worktree) =
        restoring::restore(workspace, task, handoff, remote, is_new_worktree)?;
    let head = workspace.repo().head()?.commit.map(Into::into);
    let is_taken = |held: &&Held| held.was_picked_up && held.handoffs.last() == Some(&handoff.id);
    let is_repeat = store
        .worktree_state()
        .held
        .get(&task.name)
        .filter(is_taken)
        .is_some();
    store.update_worktree_state(|state| {
        let superseded = task.checkpoint.predecessors(handoff);
        let earlier = state.held.get(&task.name);
        let head = earlier
            .filter(is_taken)
            .map_or(head, |held| held.head.clone());
        let mut handoffs = earlier
            .map(|held| held.handoffs.clone())
            .unwrap_or_default();
        handoffs
            .retain(|id| *id != handoff.id && superseded.iter().all(|earlier| earlier.id != *id));
        handoffs.push(handoff.id.clone());
        state.held.insert(
            task.name.clone(),
            Held {
                handoffs,
                head,
                was_picked_up: true,
            },
        );
        state.current = Some(task.name.clone());
    })?;
    let task = leave_receipt(workspace, task, handoff, &worktree, is_repeat)?;
    store.adopt_snapshots(&task)?;
    launch::void(workspace, &task.name)?;
    lineage::link_caller(workspace, &task.name, Relation::Successor);
    let status = status::of_task(workspace, &task, &worktree.observe(&task.checkpoint)?)?;
    Ok((task, restored, status))
}

/// Marks the handoff as taken, does the review that runs no commands, and resumes if it passes.
fn leave_receipt(
    workspace: &Workspace,
    task: &Task,
    handoff: &Handoff,
    worktree: &Worktree<'_>,
    is_repeat: bool,
) -> Result<Task> {
    let store = &workspace.store;
    let by = &workspace.tool;

    let saved = store.update(&task.name, |checkpoint| {
        let is_new = checkpoint
            .handoffs
            .iter_mut()
            .any(|stored| stored.id == handoff.id && stored.taken_by.insert(by.clone()));
        // Once the work has resumed, files that differ from the handoff are progress.
        let has_passed = checkpoint.review.as_ref().is_some_and(|review| {
            review.handoff.as_ref() == Some(&handoff.id) && review.discrepancies.is_empty()
        });
        if checkpoint.is_open() && !(has_passed && is_repeat) {
            let observed = worktree.observe(checkpoint)?;
            let outcome = review::compare(
                workspace,
                checkpoint,
                Some(&handoff.id),
                worktree,
                &observed,
                None,
            )?;
            lifecycle::advance(checkpoint, Step::Review(outcome), &observed, by)?;
            // A review that did not pass is in the brief, and the work is restored all the same.
            let _ = lifecycle::advance(checkpoint, Step::Resume, &observed, by);
        }
        if is_new {
            workspace.stamp_here(checkpoint)?;
        }
        Ok(Change::new(
            format!(
                "pickup {} from {}",
                checkpoint.label_of(handoff),
                handoff.by
            ),
            by,
        ))
    })?;
    if !saved.changed {
        return Ok(store.integrate(&task.name)?.task.unwrap_or(saved.task));
    }
    let key = format!("{}:pickup", handoff.id);
    store.add_event(
        &saved.task,
        &NewEvent {
            kind: EventKind::Pickup,
            source: &handoff.by,
            target: Some(by),
            status: SyncStatus::Applied,
            key: &key,
        },
    )?;
    Ok(saved.task)
}
