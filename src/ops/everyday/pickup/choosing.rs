//! Which task, and which of its handoffs.

use super::PickUp;
use crate::error::{Error, Result};
use crate::model::entries::Handoff;
use crate::model::lists::Kind;
use crate::ops::Workspace;
use crate::ops::everyday::status::describe;
use crate::ops::everyday::switch::{choice, find_task};
use crate::store::tasks::{Relation, Task};
use crate::views::words::{age, one_line};

/// The one named; or else the current task, this branch's, the user's own newest handoff, or the only one.
pub fn task(workspace: &Workspace, wanted: Option<&str>, only_shows: bool) -> Result<Task> {
    let store = &workspace.store;
    let task = match wanted {
        Some(wanted) => find_task(workspace, wanted)?,
        None => match workspace
            .chosen_task()?
            .filter(|task| task.checkpoint.is_open())
        {
            Some(current) => current,
            None => unnamed(workspace)?,
        },
    };
    match task.relation {
        // The name is the remote's from here on, and someone who asks for it in a pickup means that task.
        Relation::Unrelated if !only_shows => {
            let own = store
                .integrate(&task.name)?
                .renamed
                .filter(|_| wanted.is_none());
            store.require(own.as_ref().unwrap_or(&task.name))
        }
        Relation::Unreadable => {
            // Reading it alone gives the cause.
            let fetched = task
                .refs
                .fetched
                .map(|id| store.checkpoint_in(&store.record(id)?))
                .transpose();
            Err(fetched
                .err()
                .unwrap_or_else(|| Error::damaged("its history cannot be merged"))
                .about(format_args!("task {}", task.name)))
        }
        _ => Ok(task),
    }
}

fn unnamed(workspace: &Workspace) -> Result<Task> {
    let store = &workspace.store;
    let repo = workspace.repo();
    let mut open = store.read_all()?;
    open.retain(|task| task.checkpoint.is_open());
    let waiting: Vec<&Task> = open
        .iter()
        .filter(|task| !store.waiting_handoffs(task).is_empty())
        .collect();
    let (mut candidates, cause) = if waiting.is_empty() {
        (
            open.iter().collect(),
            "no handoff waits, and several tasks are open",
        )
    } else {
        (waiting, "several handoffs wait")
    };
    let branch = repo.head()?.branch;
    let is_of_branch = |task: &&Task| branch.is_some() && task.checkpoint.branch == branch;
    if candidates.iter().any(is_of_branch) {
        candidates.retain(is_of_branch);
    }
    let own_time = |task: &Task| {
        let made = store
            .waiting_handoffs(task)
            .into_iter()
            .filter_map(|handoff| store.record_of_handoff(task, &handoff.id, usize::MAX));
        made.filter(|record| Some(&record.commit.author_email) == repo.user_email().as_ref())
            .map(|record| record.commit.time)
            .max()
    };
    let mut own: Vec<(i64, &Task)> = candidates
        .iter()
        .filter_map(|task| Some((own_time(task)?, *task)))
        .collect();
    own.sort_by_key(|(time, _)| *time);
    match (candidates.as_slice(), own.as_slice()) {
        ([], _) => Err(Error::refused("there is no open task to pick up")
            .hint("hand off in the other clone with `git continuity handoff`")),
        ([only], _) | (_, [(_, only)]) => Ok((*only).clone()),
        (_, [.., (earlier, _), (latest, newest)]) if earlier < latest => Ok((*newest).clone()),
        (several, _) => Err(choice(cause, several)),
    }
}

/// The handoff to restore, if the task has one whose work may not be here yet.
pub fn handoff(workspace: &Workspace, task: &Task, request: &PickUp) -> Result<Option<Handoff>> {
    let store = &workspace.store;
    let checkpoint = &task.checkpoint;
    if let Some(typed) = &request.handoff {
        return Ok(checkpoint
            .handoff(&checkpoint.resolve(typed, &[Kind::Handoffs])?.1)
            .cloned());
    }
    let state = store.worktree_state();
    let held = state.held_handoffs(&task.name);
    let mut latest = checkpoint.latest_handoffs();
    latest
        .retain(|handoff| checkpoint.is_open() && !handoff.expired && store.is_reachable(handoff));
    let mut waiting = store.waiting_handoffs(task);
    // Of two that were made at once, this worktree has its own already.
    if waiting.iter().any(|handoff| !held.contains(&handoff.id)) {
        waiting.retain(|handoff| !held.contains(&handoff.id));
    }
    let newest_held = latest
        .iter()
        .find(|handoff| held.last() == Some(&handoff.id));
    match waiting.as_slice() {
        [] => Ok(newest_held.or(latest.last()).copied().cloned()),
        // Running the command twice must not go on to the other of two.
        [_] if newest_held.is_some_and(|handoff| !handoff.taken_by.is_empty())
            && state.was_picked_up(&task.name) =>
        {
            workspace.notice(format!(
                "Another handoff waits: {}",
                offers(workspace, task, &waiting).trim()
            ));
            Ok(newest_held.copied().cloned())
        }
        [only] => Ok(Some((*only).clone())),
        several if request.no_apply => {
            workspace.notice(format!(
                "Several handoffs wait:\n{}",
                offers(workspace, task, several)
            ));
            Ok(None)
        }
        several => Err(Error::refused(format!(
            "several handoffs of {} wait:\n{}",
            task.name,
            offers(workspace, task, several)
        ))
        .hint("run one of these commands; add --worktree DIR to take another beside it")),
    }
}

fn offers(workspace: &Workspace, task: &Task, handoffs: &[&Handoff]) -> String {
    let offer = |handoff: &&Handoff| {
        let described = describe(workspace, task, handoff, usize::MAX);
        let facts = [
            Some(format!("from {}", described.from)),
            described.author,
            described.time.map(age),
            described.branch.map(|branch| format!("on {branch}")),
            described.reason,
        ];
        format!(
            "  git continuity pickup {} --handoff {}   # {}",
            task.name,
            described.handle,
            one_line(
                &facts.into_iter().flatten().collect::<Vec<_>>().join(", "),
                200
            )
        )
    };
    handoffs.iter().map(offer).collect::<Vec<_>>().join("\n")
}
