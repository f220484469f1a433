//! The task store: one commit per checkpoint on `refs/continuity/tasks/<task>`.

pub mod foreign;
mod history;
mod integrate;
mod record;
mod relation;
mod write;

pub use integrate::Integrated;
pub use record::{Change, Record};
pub use relation::Relation;
pub use write::Saved;

use super::{Store, layout};
use crate::error::{Error, ErrorKind, Result};
use crate::git::ObjectId;
use crate::model::checkpoint::Status;
use crate::model::{Checkpoint, TaskName, canonical};
use std::collections::BTreeMap;

/// Enough tasks to repay reading them on several cores.
const MANY_TASKS: usize = 64;

/// A task as it stands, with whatever has been fetched merged in.
#[derive(Clone, Debug)]
pub struct Task {
    pub name: TaskName,
    pub checkpoint: Checkpoint,
    /// The SHA-256 of the checkpoint's canonical bytes.
    pub id: String,
    /// The commits that it was read from: two if they have diverged, none if it is only in the outbox.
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

impl Store {
    /// The refs of every task that is here or has been fetched.
    pub fn task_refs(&self) -> Result<BTreeMap<TaskName, TaskRefs>> {
        let mut all: BTreeMap<TaskName, TaskRefs> = self
            .outbox()
            .tasks
            .into_keys()
            .map(|name| (name, TaskRefs::default()))
            .collect();
        let named = |prefix: &str| {
            Ok::<_, Error>(
                self.repo
                    .refs_under(prefix)?
                    .into_iter()
                    .filter_map(|(name, id)| Some((name.try_into().ok()?, id))),
            )
        };
        for (name, id) in named(layout::TASKS)?.chain(self.previewed.borrow().clone()) {
            all.entry(name).or_default().local = Some(id);
        }
        for (name, id) in named(&layout::fetched(layout::TASKS))? {
            all.entry(name).or_default().fetched = Some(id);
        }
        Ok(all)
    }

    pub fn refs_of(&self, name: &TaskName) -> Result<TaskRefs> {
        let local = layout::task(name);
        let fetched = self.repo.read_ref(&layout::fetched(&local))?;
        Ok(TaskRefs {
            local: self
                .previewed
                .borrow()
                .get(name)
                .copied()
                .or(self.repo.read_ref(&local)?),
            fetched,
        })
    }

    /// Reads a task. This writes nothing: fetched checkpoints and the outbox are merged in memory.
    pub fn read(&self, name: &TaskName) -> Result<Option<Task>> {
        self.with_outbox(name, self.read_stored(name)?, &self.outbox())
    }

    pub fn require(&self, name: &TaskName) -> Result<Task> {
        self.read(name)?.ok_or_else(|| no_such_task(name))
    }

    /// Every task that can be read. The others are named in a notice, so that one cannot take the rest down.
    pub fn read_all(&self) -> Result<Vec<Task>> {
        self.map_all(|_, task| Some(task))
    }

    /// What `pick` makes of each of [`Self::read_all`], without holding them all. It may be given another store.
    pub fn map_all<R: Send>(
        &self,
        pick: impl Fn(&Store, Task) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        let map_share = |store: &Store, share: &[(TaskName, TaskRefs)]| -> Vec<R> {
            let outbox = store.outbox();
            let read = |(name, refs): &(TaskName, TaskRefs)| {
                let task = store
                    .read_at(name, *refs)
                    .and_then(|task| store.with_outbox(name, task, &outbox));
                pick(
                    store,
                    task.inspect_err(|error| store.notice(format!("Skipped {error}")))
                        .ok()??,
                )
            };
            share.iter().filter_map(read).collect()
        };
        let all: Vec<(TaskName, TaskRefs)> = self.task_refs()?.into_iter().collect();
        if all.len() < MANY_TASKS || !self.previewed.borrow().is_empty() {
            return Ok(map_share(self, &all));
        }
        let render = self.render;
        let shares = self.repo.map_shares(&all, |repo, share| {
            let store = Store::new(repo, render);
            (map_share(&store, share), store.take_notices())
        })?;
        let (picked, notices): (Vec<_>, Vec<_>) = shares.into_iter().unzip();
        notices
            .into_iter()
            .flatten()
            .for_each(|notice| self.notice(notice));
        Ok(picked.into_iter().flatten().collect())
    }

    fn with_outbox(
        &self,
        name: &TaskName,
        stored: Option<Task>,
        outbox: &super::outbox::Outbox,
    ) -> Result<Option<Task>> {
        let Some(deferred) = outbox
            .tasks
            .get(name)
            .filter(|_| !stored.as_ref().is_some_and(Task::is_purged))
        else {
            return Ok(stored);
        };
        let checkpoint = deferred.onto(stored.as_ref().map(|task| &task.checkpoint))?;
        let (tips, refs, relation) = stored.map_or(
            (Vec::new(), TaskRefs::default(), Relation::Current),
            |task| (task.tips, task.refs, task.relation),
        );
        Ok(Some(Task {
            name: name.clone(),
            id: canonical::digest(&checkpoint),
            checkpoint,
            tips,
            refs,
            relation,
        }))
    }

    pub(super) fn read_stored(&self, name: &TaskName) -> Result<Option<Task>> {
        self.read_at(name, self.refs_of(name)?)
    }

    fn read_at(&self, name: &TaskName, refs: TaskRefs) -> Result<Option<Task>> {
        let about = |error: Error| error.about(format_args!("task {name}"));
        match self.combine(name, refs) {
            // What is here stays usable whatever the remote holds.
            Err(error)
                if refs.local.is_some() && refs.fetched.is_some() && refs.local != refs.fetched =>
            {
                let local = self
                    .combine(
                        name,
                        TaskRefs {
                            fetched: None,
                            ..refs
                        },
                    )
                    .map_err(about)?;
                self.notice(format!(
                    "Ignored what was fetched for {name}: {}",
                    error.in_one_line()
                ));
                Ok(local.map(|task| Task {
                    refs,
                    relation: Relation::Unreadable,
                    ..task
                }))
            }
            combined => combined.map_err(|error| {
                about(
                    crate::error::Explanation {
                        kind: ErrorKind::Damaged,
                        ..error.explain()
                    }
                    .into(),
                )
            }),
        }
    }

    fn combine(&self, name: &TaskName, refs: TaskRefs) -> Result<Option<Task>> {
        let (relation, tips) = self.relate(refs)?;
        let (checkpoint, id) = match tips.as_slice() {
            [] => return Ok(None),
            [only] => self.checkpoint_in(only)?,
            [one, other, ..] => {
                let merged = self.merge_records(one, other)?;
                let id = canonical::digest(&merged);
                (merged, id)
            }
        };
        if relation == Relation::Unrelated {
            self.notice(format!("The remote has a different task called {name}; the next sync or pickup renames this one and keeps both."));
        }
        Ok(Some(Task {
            name: name.clone(),
            checkpoint,
            id,
            tips,
            refs,
            relation,
        }))
    }
}

pub fn no_such_task(name: &TaskName) -> Error {
    Error::refused(format!("there is no task called {name}"))
        .hint("`git continuity list` shows the tasks; `git continuity sync` fetches new ones")
}
