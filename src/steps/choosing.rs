//! Which task someone means, and which of its handoffs or checkpoints.

use super::standing::describe;
use super::{Offer, Refusal, Workspace};
use crate::error::Result;
use crate::model::entries::Handoff;
use crate::model::{Checkpoint, TaskName};
use crate::notice::{HandoffOffer, Notice};
use crate::store::tasks::{self, Record, Relation, Task};
use crate::store::{View, handoffs, local};

/// The task with this name; or else the only one whose name starts like this, or whose objective
/// has these words. Open tasks come before closed ones.
pub fn find_task(view: &View<'_>, wanted: &str) -> Result<Task> {
    let named = wanted
        .parse::<TaskName>()
        .ok()
        .map(|name| tasks::read(view, &name))
        .transpose()?
        .flatten();
    if let Some(task) = named {
        return if task.is_purged() {
            Err(Refusal::Purged(task.name).into())
        } else {
            Ok(task)
        };
    }
    let tasks = tasks::read_all(view)?;
    let wanted_lower = wanted.trim().to_lowercase();
    let by_prefix = |task: &Task| task.name.starts_with(&wanted_lower);
    let by_words = |task: &Task| {
        wanted_lower
            .split_whitespace()
            .all(|word| task.checkpoint.objective.to_lowercase().contains(word))
    };
    for is_open in [true, false] {
        for matches in [&by_prefix as &dyn Fn(&Task) -> bool, &by_words] {
            let found = tasks.iter().filter(|task| {
                task.checkpoint.is_open() == is_open
                    && !task.is_purged()
                    && !wanted_lower.is_empty()
                    && matches(task)
            });
            match found.collect::<Vec<_>>().as_slice() {
                [] => {}
                [only] => return Ok((*only).clone()),
                several => {
                    return Err(Refusal::SeveralTasksFit {
                        typed: wanted.into(),
                        tasks: offers(several),
                    }
                    .into());
                }
            }
        }
    }
    Err(Refusal::NoTaskFits(wanted.into()).into())
}

fn offers(tasks: &[&Task]) -> Vec<Offer> {
    tasks
        .iter()
        .map(|task| (task.name.clone(), task.checkpoint.objective.clone()))
        .collect()
}

/// The one named; or else the current task, this branch's, the user's own newest handoff, or the
/// only one.
pub fn task_to_pick_up(
    workspace: &Workspace,
    view: &View<'_>,
    wanted: Option<&str>,
) -> Result<Task> {
    let task = match wanted {
        Some(wanted) => find_task(view, wanted)?,
        None => match workspace
            .chosen_task(view)?
            .filter(|task| task.checkpoint.is_open())
        {
            Some(current) => current,
            None => unnamed(view)?,
        },
    };
    tracing::debug!(task = %task.name, "chose the task to pick up");
    if task.relation == Relation::Unreadable {
        // Reading what was fetched by itself gives the cause.
        let fetched = task
            .refs
            .fetched
            .map(|id| Record::read(view.repo, id)?.checkpoint(view.repo));
        let error = fetched
            .and_then(Result::err)
            .unwrap_or_else(|| Refusal::HistoryUnmergeable.into());
        return Err(error.about(format_args!("task {}", task.name)));
    }
    Ok(task)
}

fn unnamed(view: &View<'_>) -> Result<Task> {
    let repo = view.repo;
    let mut open = tasks::read_all(view)?;
    open.retain(|task| task.checkpoint.is_open());
    let waiting: Vec<&Task> = open
        .iter()
        .filter(|task| !handoffs::waiting(view, task).is_empty())
        .collect();
    let does_any_wait = !waiting.is_empty();
    let mut candidates = if does_any_wait {
        waiting
    } else {
        open.iter().collect()
    };
    let branch = repo.refs.head()?.branch;
    let is_of_branch = |task: &&Task| branch.is_some() && task.checkpoint.branch == branch;
    if candidates.iter().any(is_of_branch) {
        candidates.retain(is_of_branch);
    }
    let own_time = |task: &Task| {
        let made = handoffs::waiting(view, task)
            .into_iter()
            .filter_map(|handoff| {
                tasks::record_of_handoff(view.repo, task, &handoff.id, usize::MAX)
            });
        made.filter(|record| {
            Some(&record.commit.author_email) == repo.commits.user_email().as_ref()
        })
        .map(|record| record.commit.time)
        .max()
    };
    let mut own: Vec<(i64, &Task)> = candidates
        .iter()
        .filter_map(|task| Some((own_time(task)?, *task)))
        .collect();
    own.sort_by_key(|(time, _)| *time);
    match (candidates.as_slice(), own.as_slice()) {
        ([], _) => Err(Refusal::NothingToPickUp.into()),
        ([only], _) | (_, [(_, only)]) => Ok((*only).clone()),
        (_, [.., (earlier, _), (latest, newest)]) if earlier < latest => Ok((*newest).clone()),
        (several, _) if does_any_wait => Err(Refusal::SeveralTasksWait(offers(several)).into()),
        (several, _) => Err(Refusal::SeveralTasksOpen(offers(several)).into()),
    }
}

/// The handoff to restore, if the task has one whose work may not be here yet.
pub fn handoff_to_pick_up(
    view: &View<'_>,
    task: &Task,
    only_shows: bool,
) -> Result<Option<Handoff>> {
    let checkpoint = &task.checkpoint;
    let state = local::read(view);
    let held = state.held_handoffs(&task.name);
    let mut latest = checkpoint.latest_handoffs();
    latest.retain(|handoff| {
        checkpoint.is_open() && !handoff.expired && handoffs::is_reachable(view, handoff)
    });
    let mut waiting = handoffs::waiting(view, task);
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
            view.notice(Notice::AnotherHandoffWaits {
                task: task.name.clone(),
                handoffs: describe_all(view, task, &waiting),
            });
            Ok(newest_held.copied().cloned())
        }
        [only] => Ok(Some((*only).clone())),
        several if only_shows => {
            view.notice(Notice::SeveralHandoffsWait {
                task: task.name.clone(),
                handoffs: describe_all(view, task, several),
            });
            Ok(None)
        }
        several => Err(Refusal::SeveralHandoffsWait {
            task: task.name.clone(),
            handoffs: describe_all(view, task, several),
        }
        .into()),
    }
}

fn describe_all(view: &View<'_>, task: &Task, handoffs: &[&Handoff]) -> Vec<HandoffOffer> {
    let offer = |handoff: &&Handoff| {
        let found = describe(view, task, handoff, usize::MAX);
        HandoffOffer {
            handle: found.handle,
            from: found.from,
            author: found.author,
            time: found.time,
            branch: found.branch,
            reason: found.reason,
        }
    };
    handoffs.iter().map(offer).collect()
}

/// One checkpoint, whole.
pub struct Shown {
    pub task: TaskName,
    pub id: String,
    pub checkpoint: Checkpoint,
}

/// `wanted` is a checkpoint of the current task, or the name of another task.
pub fn checkpoint(workspace: &Workspace, view: &View<'_>, wanted: Option<&str>) -> Result<Shown> {
    let latest = |task: Task| Shown {
        task: task.name,
        id: task.id,
        checkpoint: task.checkpoint,
    };
    if let Some(name) = wanted.and_then(|wanted| wanted.parse::<TaskName>().ok())
        && let Some(task) = tasks::read(view, &name)?
    {
        return Ok(latest(task));
    }
    let task = workspace.task(view)?;
    match wanted.filter(|wanted| wanted.len() < 4 || !task.id.starts_with(wanted)) {
        Some(wanted) => {
            let (checkpoint, id) = tasks::find_checkpoint(view.repo, &task, wanted)?;
            Ok(Shown {
                task: task.name,
                id,
                checkpoint,
            })
        }
        None => Ok(latest(task)),
    }
}
