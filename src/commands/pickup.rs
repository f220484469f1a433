//! `pickup`: fetch, restore the work, leave a receipt, give the brief. It completes, or changes
//! nothing.

use crate::error::{Error, Result};
use crate::git::checkout::Writer;
use crate::model::TaskName;
use crate::model::entries::Handoff;
use crate::model::event::{EventKind, SyncStatus};
use crate::model::evidence::Observed;
use crate::model::lifecycle::{self, Step};
use crate::model::lists::Kind;
use crate::notice::Notice;
use crate::steps::restoring::{self, Restoration, Restored};
use crate::steps::reviewing::Comparison;
use crate::steps::standing::{self, HandoffState, HandoffStatus, TaskStatus};
use crate::steps::{Refusal, Workspace, choosing, connecting, importing, launch, lineage, waiting};
use crate::store::events::{self, NewEvent};
use crate::store::lineage::Relation as Role;
use crate::store::local::{self, Held};
use crate::store::tasks::{self, Change, Relation, Task};
use crate::store::{Transaction, View, connection, observe, privacy, snapshot};
use crate::transport::remote::{Reach, ViaRemote};
use crate::transport::{Delivery, Transport};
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
    let repo = workspace.repo();
    let wanted = request.task.as_deref().or(workspace.caller.task.as_deref());
    let remote = connection::choose_remote(repo, request.remote.as_deref())?;
    if let Some(asked) = &remote
        && connection::remote(repo).is_some_and(|connected| connected != *asked)
    {
        return Err(Refusal::OtherRemote(asked.clone()).into());
    }
    if !request.no_apply && request.worktree.is_none() {
        repo.worktree().look_ahead();
    }
    let fetch_problem = receive(workspace, request, wanted, remote.as_deref())?;

    let mut view = store.view();
    let mut task = choosing::task_to_pick_up(workspace, &view, wanted)
        .map_err(|error| fetch_problem.clone().unwrap_or(error))?;
    if task.relation == Relation::Unrelated && !request.no_apply {
        (view, task) = give_up_name(workspace, &task.name, wanted.is_some())?;
    }
    if let Some(problem) = &fetch_problem {
        workspace.notice(Notice::UsingEarlierFetch(problem.clone()));
    }
    let handoff = match &request.handoff {
        Some(typed) => task
            .checkpoint
            .handoff(&task.checkpoint.resolve(typed, &[Kind::Handoffs])?.1)
            .cloned(),
        None => choosing::handoff_to_pick_up(&view, &task, request.no_apply)?,
    };
    let described = handoff
        .as_ref()
        .map(|handoff| standing::describe(&view, &task, handoff, usize::MAX));
    if request.no_apply {
        let restored = handoff
            .as_ref()
            .and_then(|handoff| restoring::preview(&view, handoff));
        let status = standing::of_task(
            workspace,
            &view,
            &task,
            &observe::observe(repo, &task.checkpoint)?,
        )?;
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

    let (taken, worktree) = match &request.worktree {
        None => (
            take(
                workspace,
                &view,
                &task,
                handoff.as_ref(),
                remote.as_deref(),
                false,
            )?,
            None,
        ),
        Some(folder) => {
            let elsewhere = restoring::new_worktree(workspace, &view, folder, handoff.as_ref())?;
            let folder = elsewhere.repo().workdir().to_owned();
            let taken = take(
                &elsewhere,
                &elsewhere.store.view(),
                &task,
                handoff.as_ref(),
                remote.as_deref(),
                true,
            );
            for notice in elsewhere.store.take_notices() {
                workspace.notice(notice);
            }
            if taken.is_err() {
                let _ = repo.worktrees().remove(&folder);
            }
            (taken?, Some(folder))
        }
    };
    let Taken {
        restored,
        mut status,
        has_news,
    } = taken;
    connecting::connect(workspace, remote.as_deref())?;
    status.remote.clone_from(&remote);
    if described
        .as_ref()
        .is_none_or(|handoff| handoff.state != HandoffState::Waiting)
    {
        for other in waiting::fetched(&store.view())?
            .into_iter()
            .filter(|other| other.task != task.name)
            .take(3)
        {
            workspace.notice(Notice::OtherTaskWaits(other.task));
        }
    }
    let receipt_for = if has_news && fetch_problem.is_none() {
        remote.zip(Some(task.name))
    } else {
        None
    };
    Ok(PickedUp {
        handoff: described,
        applied: true,
        restored,
        worktree,
        fetch_problem,
        status,
        receipt_for,
    })
}

/// Sends the receipt, if there is one to send. One that does not get through goes with the next
/// push.
pub fn send_receipt(workspace: &Workspace, picked_up: &PickedUp) -> Result<Option<Delivery>> {
    let Some((remote, name)) = &picked_up.receipt_for else {
        return Ok(None);
    };
    ViaRemote::new(workspace.repo(), remote)?
        .send(workspace, std::slice::from_ref(name))
        .map(Some)
}

/// Fetches, and takes in the packages on the branches. Returns why the remote could not be asked.
fn receive(
    workspace: &Workspace,
    request: &PickUp,
    wanted: Option<&str>,
    remote: Option<&str>,
) -> Result<Option<Error>> {
    // In a sandbox this refuses at once, before anyone waits for the remote.
    let view = if request.no_apply {
        workspace.store.view()
    } else {
        workspace.store.transaction()?.commit()?
    };
    let mut problem = None;
    if let Some(remote) = remote
        && !is_for_local_handoff(&view, wanted)
    {
        problem = ViaRemote::new(view.repo, remote)?
            .reaching(Reach::WithBranches)
            .receive(workspace)
            .err();
    }
    if request.no_apply {
        workspace.store.rehearse();
    }
    importing::take_in_packages(workspace, remote)?;
    Ok(problem)
}

/// Whether a `--local` handoff waits in the task meant, so that the remote has no part in this.
fn is_for_local_handoff(view: &View<'_>, wanted: Option<&str>) -> bool {
    let Some(name) = local::read(view)
        .current
        .filter(|name| wanted.is_none_or(|wanted| *wanted == **name))
    else {
        return false;
    };
    let has_one = |task: Task| {
        task.checkpoint
            .waiting_handoffs()
            .iter()
            .any(|handoff| handoff.local)
    };
    privacy::is_private(view, &name) && tasks::read(view, &name).ok().flatten().is_some_and(has_one)
}

/// The remote has another task of this name, which keeps it. Someone who asks for the name means
/// that one, and someone who gives none means their own.
fn give_up_name<'w>(
    workspace: &'w Workspace,
    name: &TaskName,
    is_named: bool,
) -> Result<(View<'w>, Task)> {
    let mut transaction = workspace.store.transaction()?;
    let renamed = tasks::integrate(&mut transaction, name)?.renamed;
    let view = transaction.commit()?;
    let task = match renamed {
        Some(own) if !is_named => tasks::require(&view, &own)?,
        _ => tasks::require(&view, name)?,
    };
    Ok((view, task))
}

struct Taken {
    restored: Option<Restored>,
    status: TaskStatus,
    /// The remote lacks something of the task, such as the receipt.
    has_news: bool,
}

/// Restores the work and records that it arrived, in one transaction.
fn take(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    handoff: Option<&Handoff>,
    remote: Option<&str>,
    is_new_worktree: bool,
) -> Result<Taken> {
    let repo = view.repo;
    let name = &task.name;
    let Some(handoff) = handoff else {
        let mut transaction = view.store.transaction()?;
        tasks::integrate(&mut transaction, name)?;
        local::set_current(&mut transaction, name)?;
        let view = transaction.commit()?;
        let task = tasks::require(&view, name)?;
        return conclude(
            workspace,
            &view,
            &task,
            None,
            &observe::observe(repo, &task.checkpoint)?,
        );
    };
    let writer = Writer::lock(repo)?;
    let restoration = restoring::plan(view, task, handoff, remote, is_new_worktree)?;
    let mut transaction = restoring::begin(
        view,
        writer,
        &restoration.checkout,
        &restoration.files.scan,
        remote,
    )?;
    let is_repeat = hold(&mut transaction, task, handoff, &restoration)?;
    let task = leave_receipt(
        workspace,
        &mut transaction,
        name,
        handoff,
        &restoration,
        is_repeat,
    )?;
    snapshot::adopt(&mut transaction, &task)?;
    transaction.commit()?;

    restoring::bring_branch(repo, handoff, restoration.base, remote);
    launch::void(workspace, name)?;
    // A new view, since the branches have moved.
    conclude(
        workspace,
        &view.store.view(),
        &task,
        restoration.restored,
        &restoration.files.observe(&task.checkpoint)?,
    )
}

fn conclude(
    workspace: &Workspace,
    view: &View<'_>,
    task: &Task,
    restored: Option<Restored>,
    observed: &Observed,
) -> Result<Taken> {
    lineage::link_caller(workspace, &task.name, Role::Successor);
    Ok(Taken {
        restored,
        status: standing::of_task(workspace, view, task, observed)?,
        has_news: task.is_ahead() && !privacy::is_private(view, &task.name),
    })
}

/// Notes that this worktree has the handoff's work. Returns whether it had picked it up before.
fn hold(
    transaction: &mut Transaction<'_>,
    task: &Task,
    handoff: &Handoff,
    restoration: &Restoration<'_>,
) -> Result<bool> {
    let earlier = local::read(transaction).held.remove(&task.name);
    let is_repeat = earlier
        .as_ref()
        .is_some_and(|held| held.was_picked_up && held.handoffs.last() == Some(&handoff.id));
    let mut held = earlier.unwrap_or(Held {
        handoffs: Vec::new(),
        head: None,
        was_picked_up: true,
    });
    if !is_repeat {
        held.head = restoration.head.commit.map(Into::into);
    }
    let superseded = task.checkpoint.predecessors(handoff);
    held.handoffs
        .retain(|id| *id != handoff.id && superseded.iter().all(|earlier| earlier.id != *id));
    held.handoffs.push(handoff.id.clone());
    held.was_picked_up = true;
    local::update(transaction, |state| {
        state.held.insert(task.name.clone(), held);
        state.current = Some(task.name.clone());
    })?;
    Ok(is_repeat)
}

/// Marks the handoff as taken, does the review that runs no commands, and resumes if it passes.
fn leave_receipt(
    workspace: &Workspace,
    transaction: &mut Transaction<'_>,
    name: &TaskName,
    handoff: &Handoff,
    restoration: &Restoration<'_>,
    is_repeat: bool,
) -> Result<Task> {
    let by = &workspace.tool;
    let mut checkpoint = tasks::require(transaction, name)?.checkpoint;
    let is_new = checkpoint
        .handoffs
        .iter_mut()
        .any(|stored| stored.id == handoff.id && stored.taken_by.insert(by.clone()));
    // Once the work has resumed, files that differ from the handoff are progress.
    let has_passed = checkpoint.review.as_ref().is_some_and(|review| {
        review.handoff.as_ref() == Some(&handoff.id) && review.discrepancies.is_empty()
    });
    if checkpoint.is_open() && !(has_passed && is_repeat) {
        let observed = restoration.files.observe(&checkpoint)?;
        let comparison = Comparison {
            workspace,
            view: transaction,
            files: &restoration.files,
            head: &restoration.head,
            observed: &observed,
        };
        let outcome = comparison.review(&checkpoint, Some(&handoff.id), None)?;
        lifecycle::advance(&mut checkpoint, Step::Review(outcome), &observed, by)?;
        // A review that did not pass is in the brief, and the work is restored all the same.
        let _ = lifecycle::advance(&mut checkpoint, Step::Resume, &observed, by);
    }
    if is_new {
        workspace.stamp_at(&mut checkpoint, restoration.head.clone());
    }
    let change = Change::new(
        format!(
            "pickup {} from {}",
            checkpoint.label_of(handoff),
            handoff.by
        ),
        by,
    );
    let saved = tasks::save(transaction, name, checkpoint, &change)?;
    if !saved.changed {
        return Ok(tasks::integrate(transaction, name)?
            .task
            .unwrap_or(saved.task));
    }
    let key = format!("{}:pickup", handoff.id);
    let event = NewEvent {
        kind: EventKind::Pickup,
        source: &handoff.by,
        target: Some(by),
        status: SyncStatus::Applied,
        key: &key,
    };
    events::add(transaction, &saved.task, &event)?;
    Ok(saved.task)
}
