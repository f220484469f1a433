//! Tasks: one commit per checkpoint on `refs/continuity/tasks/<task>`.
//!
//! Reading a task merges its local ref, the fetched one and the outbox in memory, and the next
//! write commits that merge. That is why a bare `git fetch` is enough.

pub mod foreign;
mod history;
mod integrate;
mod record;
mod relation;
mod write;

pub use history::{find_checkpoint, history, record_of_handoff};
pub use integrate::{Integrated, integrate, integrate_all};
pub use record::{Change, Record};
pub use relation::Relation;
pub use write::{Saved, entomb, save, update};

use super::outbox::Outbox;
use super::{Store, StoreError, View, layout, privacy, snapshot, tracking};
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::checkpoint::Status;
use crate::model::{Checkpoint, TaskName, canonical};
use crate::notice::Notice;
use std::collections::{BTreeMap, BTreeSet};

/// Enough tasks to repay reading them on several cores.
const MANY_TASKS: usize = 64;

/// A task as it stands, with whatever has been fetched merged in.
#[derive(Clone, Debug)]
pub struct Task {
    pub name: TaskName,
    pub checkpoint: Checkpoint,
    /// The SHA-256 of the checkpoint's canonical bytes.
    pub id: String,
    /// The commits that it was read from: two if they have diverged, none if it is only in the
    /// outbox.
    pub tips: Vec<Record>,
    pub refs: TaskRefs,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskRefs {
    pub local: Option<ObjectId>,
    pub fetched: Option<ObjectId>,
}

impl Task {
    /// The commit that holds the checkpoint, or the local one of two.
    pub fn commit(&self) -> Option<ObjectId> {
        self.tips.first().map(|tip| tip.commit.id)
    }

    /// When it last changed, in seconds since 1970.
    pub fn time(&self) -> Option<i64> {
        self.tips.iter().map(|tip| tip.commit.time).max()
    }

    pub fn is_purged(&self) -> bool {
        self.checkpoint.status == Status::Purged
    }

    /// Whether it has checkpoints that the remote, as last seen, does not.
    pub fn is_ahead(&self) -> bool {
        self.refs.local != self.refs.fetched
            && !matches!(self.relation, Relation::Behind | Relation::PurgedThere)
    }
}

/// The refs of every task that is here or has been fetched.
pub fn all_refs(view: &View<'_>) -> Result<BTreeMap<TaskName, TaskRefs>> {
    let mut all: BTreeMap<TaskName, TaskRefs> = view
        .outbox()
        .tasks
        .keys()
        .map(|name| (name.clone(), TaskRefs::default()))
        .collect();
    let named = |refs: BTreeMap<String, ObjectId>| {
        refs.into_iter()
            .filter_map(|(name, id)| Some((name.try_into().ok()?, id)))
    };
    for (name, id) in named(view.refs_under(layout::TASKS)?) {
        all.entry(name).or_default().local = Some(id);
    }
    for (name, id) in named(tracking::under(view, layout::TASKS)?) {
        all.entry(name).or_default().fetched = Some(id);
    }
    Ok(all)
}

pub fn refs_of(view: &View<'_>, name: &TaskName) -> Result<TaskRefs> {
    let name = layout::task(name);
    Ok(TaskRefs {
        local: view.read_ref(&name)?,
        fetched: tracking::read(view, &name)?,
    })
}

/// The task of this name, even if it was purged.
pub fn read(view: &View<'_>, name: &TaskName) -> Result<Option<Task>> {
    with_outbox(name, read_stored(view, name)?, &view.outbox())
}

/// The task of this name, unless it was purged.
pub fn read_live(view: &View<'_>, name: &TaskName) -> Result<Option<Task>> {
    Ok(read(view, name)?.filter(|task| !task.is_purged()))
}

pub fn require(view: &View<'_>, name: &TaskName) -> Result<Task> {
    read(view, name)?.ok_or_else(|| StoreError::NoSuchTask(name.clone()).into())
}

/// Every task that can be read. The others are named in a notice, so that one cannot take the rest
/// down.
pub fn read_all(view: &View<'_>) -> Result<Vec<Task>> {
    map_all(view, |_, task| Some(task))
}

/// What `pick` makes of each of [`read_all`], without holding them all.
pub fn map_all<R: Send>(
    view: &View<'_>,
    pick: impl Fn(&View<'_>, Task) -> Option<R> + Sync,
) -> Result<Vec<R>> {
    let map_share = |view: &View<'_>, share: &[(TaskName, TaskRefs)]| -> Vec<R> {
        let mut picked = Vec::new();
        for (name, refs) in share {
            match read_at(view, name, *refs)
                .and_then(|task| with_outbox(name, task, &view.outbox()))
            {
                Ok(task) => picked.extend(task.and_then(|task| pick(view, task))),
                Err(error) => view.notice(Notice::TaskSkipped(error)),
            }
        }
        picked
    };
    let all = Vec::from_iter(all_refs(view)?);
    // Another thread could not read a commit that is only in this one's memory.
    if all.len() < MANY_TASKS || view.repo.objects.holds_commits() {
        return Ok(map_share(view, &all));
    }
    let render = view.store.render;
    let known = view.known.borrow().clone();
    let shares = view.repo.map_shares(&all, |repo, share| {
        let store = Store::new(repo, render);
        (
            map_share(&View::knowing(&store, known.clone()), share),
            store.take_notices(),
        )
    });
    let mut picked = Vec::new();
    for (share, notices) in shares {
        picked.extend(share);
        view.store.notices.borrow_mut().extend(notices);
    }
    Ok(picked)
}

/// The shared tasks with a checkpoint or snapshot that the remote, as last seen, lacks.
pub fn unsent(view: &View<'_>) -> Result<Vec<TaskName>> {
    let there = tracking::under(view, layout::SNAPSHOTS)?;
    let snapshots = view
        .refs_under(layout::SNAPSHOTS)?
        .into_keys()
        .filter(|name| !there.contains_key(name));
    let mut names: BTreeSet<TaskName> = snapshots
        .filter_map(|name| name.split_once('/')?.0.parse().ok())
        .collect();
    let differing = all_refs(view)?
        .into_iter()
        .filter(|(_, refs)| refs.local.is_some() && refs.local != refs.fetched);
    names.extend(differing.map(|(name, _)| name));
    let is_unsent = |task: Task| {
        task.is_ahead() || snapshot::unsent(view, &task).is_ok_and(|unsent| !unsent.is_empty())
    };
    names.retain(|name| {
        !privacy::is_private(view, name)
            && read_stored(view, name)
                .ok()
                .flatten()
                .is_some_and(is_unsent)
    });
    Ok(Vec::from_iter(names))
}

fn with_outbox(name: &TaskName, stored: Option<Task>, outbox: &Outbox) -> Result<Option<Task>> {
    let Some(deferred) = outbox.tasks.get(name) else {
        return Ok(stored);
    };
    if stored.as_ref().is_some_and(Task::is_purged) {
        return Ok(stored);
    }
    let checkpoint = deferred.onto(stored.as_ref().map(|task| &task.checkpoint))?;
    let id = canonical::digest(&checkpoint);
    Ok(Some(match stored {
        Some(task) => Task {
            checkpoint,
            id,
            ..task
        },
        None => Task {
            name: name.clone(),
            checkpoint,
            id,
            tips: Vec::new(),
            refs: TaskRefs::default(),
            relation: Relation::Current,
        },
    }))
}

/// The task as git has it, without the outbox.
fn read_stored(view: &View<'_>, name: &TaskName) -> Result<Option<Task>> {
    read_at(view, name, refs_of(view, name)?)
}

fn read_at(view: &View<'_>, name: &TaskName, refs: TaskRefs) -> Result<Option<Task>> {
    let unreadable = |why| StoreError::UnreadableTask {
        task: name.clone(),
        why,
    };
    let task = match combine(view.repo, name, refs) {
        // What is here stays usable whatever the remote holds.
        Err(error)
            if refs.local.is_some() && refs.fetched.is_some() && refs.local != refs.fetched =>
        {
            let local = combine(
                view.repo,
                name,
                TaskRefs {
                    fetched: None,
                    ..refs
                },
            )
            .map_err(unreadable)?;
            view.notice(Notice::FetchedIgnored {
                task: name.clone(),
                error,
            });
            local.map(|task| Task {
                refs,
                relation: Relation::Unreadable,
                ..task
            })
        }
        combined => combined.map_err(unreadable)?,
    };
    if task
        .as_ref()
        .is_some_and(|task| task.relation == Relation::Unrelated)
    {
        view.notice(Notice::NameClash(name.clone()));
    }
    Ok(task)
}

fn combine(repo: &Repo, name: &TaskName, refs: TaskRefs) -> Result<Option<Task>> {
    let (relation, tips) = relation::relate(repo, refs)?;
    let (checkpoint, id) = match tips.as_slice() {
        [] => return Ok(None),
        [only] => only.checkpoint(repo)?,
        [one, other, ..] => {
            let merged = relation::merge_records(repo, one, other)?;
            let id = canonical::digest(&merged);
            (merged, id)
        }
    };
    Ok(Some(Task {
        name: name.clone(),
        checkpoint,
        id,
        tips,
        refs,
        relation,
    }))
}
