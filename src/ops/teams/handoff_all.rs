//! Stopping everywhere at once: a handoff in each worktree that has a task, and an index of all that is open.

use super::index::{IndexFiles, write_index};
use super::survey::{Checkout, Survey};
use super::{pull_requests, release_own_claims};
use crate::error::Result;
use crate::model::TaskName;
use crate::model::entries::{Handoff, Withheld};
use crate::ops::everyday::handoff::{HandOff, Route, handoff};
use crate::ops::everyday::sync::no_remote;
use crate::ops::{Caller, Workspace};
use crate::store::layout;
use crate::store::tasks::Task;
use crate::views::overview::{Overview, Problem};
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Default)]
pub struct HandOffAll {
    pub reason: Option<String>,
    pub dry_run: bool,
    /// Sends the shared tasks, and releases the caller's claims.
    pub push: bool,
    pub keeps_claims: bool,
}

#[derive(Serialize)]
pub struct HandedOffAll {
    pub dry_run: bool,
    pub push: bool,
    pub handoffs: Vec<SavedWork>,
    /// The tasks of which something went to a remote.
    pub sent: Vec<TaskName>,
    /// Absent in a dry run.
    pub index: Option<IndexFiles>,
    #[serde(flatten)]
    pub overview: Overview,
    #[serde(skip)]
    pub notices: Vec<String>,
}

#[derive(Serialize)]
pub struct SavedWork {
    pub task: TaskName,
    pub folder: String,
    pub branch: Option<String>,
    pub private: bool,
    pub commits: usize,
    pub files: usize,
    pub staged: usize,
    pub withheld: Vec<Withheld>,
    pub left_behind: Option<String>,
}

pub fn handoff_all(caller: &Caller, request: &HandOffAll) -> Result<HandedOffAll> {
    let mut survey = Survey::of(caller)?;
    let mut handoffs = Vec::<SavedWork>::new();
    let mut sent = Vec::new();
    for worktrees in &survey.clones {
        let mut note = |workspace: &Workspace, outcome: Result<()>| {
            survey.problems.extend(
                outcome
                    .err()
                    .map(|error| Problem::new(workspace.repo().workdir(), error)),
            );
        };
        for workspace in worktrees {
            note(
                workspace,
                save(workspace, request).map(|saved| handoffs.extend(saved)),
            );
        }
        if let Some(first) = worktrees
            .first()
            .filter(|_| request.push && !request.dry_run)
        {
            note(first, send(first, worktrees, request, &mut sent));
        }
    }
    for saved in &mut handoffs {
        // A nested repository is not missing from this: it has its own handoff or line.
        let top = Path::new(&saved.folder);
        saved
            .withheld
            .retain(|withheld| !survey.has_worktree(&top.join(&withheld.path)));
    }
    let mut overview = survey.overview();
    pull_requests::add_to(&mut overview.checkouts);
    overview
        .checkouts
        .retain(|checkout| checkout.is_local_only() || checkout.pull_request.is_some());
    let written = (!request.dry_run)
        .then(|| write_index(&survey, &overview))
        .transpose();
    let index = written.unwrap_or_else(|error| {
        overview.problems.push(Problem::new(&survey.top, error));
        None
    });
    let notices = survey.take_notices();
    Ok(HandedOffAll {
        dry_run: request.dry_run,
        push: request.push,
        handoffs,
        sent,
        index,
        overview,
        notices,
    })
}

/// A worktree without a task is only listed: it may be anyone's repository, and nobody asked for its edits to travel.
fn save(workspace: &Workspace, request: &HandOffAll) -> Result<Option<SavedWork>> {
    let checkout = Checkout::of(workspace)?;
    let Some(task) = &checkout.task else {
        return Ok(None);
    };
    if is_left_behind(&checkout, task) {
        workspace.notice(format!(
            "{} has gone on elsewhere and nothing here is new, so it is only listed.",
            task.name
        ));
        return Ok(None);
    }
    let private = workspace.store.is_private(&task.name);
    let one = HandOff {
        reason: request.reason.clone(),
        // Either leaves the task as private or as shared as it was.
        route: if private {
            Route::Local
        } else {
            Route::NextPush
        },
        dry_run: request.dry_run,
        keeps_claims: true,
        ..HandOff::default()
    };
    let done = handoff(workspace, &one)?;
    Ok(Some(SavedWork {
        task: done.task,
        folder: workspace.repo().workdir().display().to_string(),
        branch: done.branch,
        private,
        commits: done.commits.len(),
        files: done.files.len(),
        staged: done.staged,
        withheld: done.withheld,
        left_behind: done.left_behind,
    }))
}

/// Whether a handoff from here would only put old files beside the work of whoever took the task over.
fn is_left_behind(checkout: &Checkout<'_>, task: &Task) -> bool {
    let held = checkout
        .workspace
        .store
        .worktree_state()
        .held
        .remove(&task.name);
    let own = held
        .as_ref()
        .and_then(|held| task.checkpoint.handoff(held.handoffs.last()?));
    let is_elsewhere = |handoff: &&Handoff| match &held {
        Some(held) if held.handoffs.contains(&handoff.id) => {
            !held.was_picked_up && !handoff.taken_by.is_empty()
        }
        _ => true,
    };
    let latest = task.checkpoint.latest_handoffs();
    let has_news = own.map_or(checkout.work.has_changes(), |own| {
        own.files != checkout.files.into()
    });
    !latest.is_empty() && latest.iter().all(is_elsewhere) && !has_news
}

/// Sends one clone's shared tasks in one push, and then the releases.
fn send(
    first: &Workspace,
    worktrees: &[Workspace],
    request: &HandOffAll,
    sent: &mut Vec<TaskName>,
) -> Result<()> {
    let store = &first.store;
    let mut claimed = Vec::new();
    for name in store
        .repo
        .refs_under(layout::CLAIMS)?
        .into_keys()
        .filter_map(|name| name.parse().ok())
    {
        for workspace in worktrees.iter().filter(|_| !request.keeps_claims) {
            release_own_claims(workspace, &name)?;
        }
        claimed.extend((!store.is_private(&name)).then_some(name));
    }
    // Another worktree's handle on the clone may have moved refs.
    drop(if store.task_refs()?.is_empty() {
        None
    } else {
        Some(store.lock()?)
    });
    let tasks = store.unsent_tasks()?;
    let Some(remote) = store.choose_remote(None)? else {
        return if tasks.is_empty() {
            Ok(())
        } else {
            Err(no_remote())
        };
    };
    let patience = store.repo.patience()?;
    if !tasks.is_empty() {
        let delivery = store.send(&remote, &tasks, patience);
        sent.extend(delivery.sent);
        delivery.problem.map_or(Ok(()), Err)?;
    }
    claimed
        .iter()
        .try_for_each(|name| store.settle_claims(&remote, name, patience))
}
