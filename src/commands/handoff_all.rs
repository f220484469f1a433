//! `handoff --all`: a handoff in each worktree that has a task, and an index of all that is open.

use crate::error::Result;
use crate::model::TaskName;
use crate::model::entries::{Handoff, Withheld};
use crate::notice::Notice;
use crate::steps::handing_off::{self, Audience, Request};
use crate::steps::survey::{Checkout, IndexFiles, Survey, pull_requests, write_index};
use crate::steps::{Caller, Workspace, claiming, connecting};
use crate::store::tasks::{self, Task};
use crate::store::{View, claims, local, privacy};
use crate::transport::Transport;
use crate::transport::remote::ViaRemote;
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
    pub notices: Vec<Notice>,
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
        if request.push
            && !request.dry_run
            && let Some(first) = worktrees.first()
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

/// A worktree without a task is only listed: it may be anyone's repository, and nobody asked for
/// its edits to travel.
fn save(workspace: &Workspace, request: &HandOffAll) -> Result<Option<SavedWork>> {
    let view = &workspace.store.view();
    let checkout = Checkout::of(workspace)?;
    let Some(task) = &checkout.task else {
        return Ok(None);
    };
    if is_left_behind(view, &checkout, task) {
        workspace.notice(Notice::GoneOnElsewhere(task.name.clone()));
        return Ok(None);
    }
    let private = privacy::is_private(view, &task.name);
    let one = Request {
        reason: workspace.screened(&request.reason)?,
        // Either leaves the task as private or as shared as it was.
        audience: if private {
            Audience::ThisMachine
        } else {
            Audience::Clones
        },
        is_stopping: !request.dry_run,
        ..Request::default()
    };
    let packed = handing_off::pack(workspace, view, &one)?;
    let draft = if request.dry_run {
        handing_off::draft(workspace, view, &one, &packed)?
    } else {
        handing_off::commit(workspace, &one, &packed)?
    };
    if !request.dry_run && !private {
        connecting::connect_once(workspace)?;
    }
    Ok(Some(SavedWork {
        task: draft.name,
        folder: workspace.repo().workdir().display().to_string(),
        branch: draft.handoff.branch,
        private,
        commits: packed.commit_lines(workspace).len(),
        files: packed.carried_files().len(),
        staged: packed.staged_count(),
        withheld: draft.handoff.withheld,
        left_behind: draft.handoff.left_behind,
    }))
}

/// Whether a handoff from here would only put old files beside the work of whoever took the task
/// over.
fn is_left_behind(view: &View<'_>, checkout: &Checkout<'_>, task: &Task) -> bool {
    let held = local::read(view).held.remove(&task.name);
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

/// Releases the caller's claims in each of a clone's worktrees, and sends its shared tasks in one
/// push.
fn send(
    first: &Workspace,
    worktrees: &[Workspace],
    request: &HandOffAll,
    sent: &mut Vec<TaskName>,
) -> Result<()> {
    // A repository that merely lies here gets no file of ours.
    if tasks::all_refs(&first.store.view())?.is_empty() {
        return Ok(());
    }
    for workspace in worktrees {
        let mut transaction = workspace.store.transaction()?;
        let claimed = if request.keeps_claims {
            Vec::new()
        } else {
            claims::claimed_tasks(&transaction)?
        };
        for name in claimed {
            if let Ok(task) = tasks::require(&transaction, &name) {
                claiming::release_own(workspace, &mut transaction, &task);
            }
        }
        transaction.commit()?;
    }
    let view = first.store.view();
    let names = claiming::with_claimed(&view, tasks::unsent(&view)?)?;
    if names.is_empty() {
        return Ok(());
    }
    let delivery = ViaRemote::chosen(first.repo())?.send(first, &names)?;
    sent.extend(delivery.sent);
    delivery
        .problem
        .or(delivery.claims_problem)
        .map_or(Ok(()), Err)
}
