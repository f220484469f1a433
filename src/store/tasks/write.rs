//! Writing checkpoints.

use super::record::{Change, Lineup};
use super::{Relation, Task, TaskRefs, no_such_task};
use crate::error::{ErrorKind, Result};
use crate::git::commits::{Author, FIXED_TIME};
use crate::git::refs::RefMove;
use crate::model::checkpoint::Status;
use crate::model::{Checkpoint, TaskName, lifecycle, validate};
use crate::store::outbox::Deferred;
use crate::store::{Store, layout};

pub struct Saved {
    pub task: Task,
    /// False when the checkpoint was already like this, and nothing was written.
    pub changed: bool,
}

impl Store {
    /// Changes a task's checkpoint under the lock, so that no concurrent change is lost.
    pub fn update(
        &self,
        name: &TaskName,
        edit: impl FnOnce(&mut Checkpoint) -> Result<Change>,
    ) -> Result<Saved> {
        let _lock = self.lock()?;
        let stored = self.read_stored(name)?.ok_or_else(|| no_such_task(name))?;
        let mut checkpoint = stored.checkpoint.clone();
        let change = edit(&mut checkpoint)?;
        self.save(name, Some(stored), checkpoint, &change)
    }

    /// Writes the checkpoint that `make` derives from the task's, or from nothing for a new task. Where the git
    /// directory is read-only, it goes to the outbox.
    pub fn upsert(
        &self,
        name: &TaskName,
        private_if_new: bool,
        make: impl FnOnce(Option<&Checkpoint>) -> Result<(Checkpoint, Change)>,
    ) -> Result<Saved> {
        let _lock = match self.lock() {
            Err(error) if error.explain().kind == ErrorKind::ReadOnly => {
                return self.defer(name, private_if_new, make);
            }
            lock => lock?,
        };
        let stored = self.read_stored(name)?;
        let live = stored.as_ref().filter(|task| !task.is_purged());
        let (checkpoint, change) = make(live.map(|task| &task.checkpoint))?;
        if live.is_none() {
            // Before the ref exists, so that no push can come between.
            if private_if_new {
                self.make_private(name)
            } else {
                crate::files::remove(&self.privacy_marker(name))
            }?;
        }
        self.save(name, stored, checkpoint, &change)
    }

    fn defer(
        &self,
        name: &TaskName,
        private: bool,
        make: impl FnOnce(Option<&Checkpoint>) -> Result<(Checkpoint, Change)>,
    ) -> Result<Saved> {
        let changed = self.update_outbox(|outbox| {
            let current = self.read(name)?.map(|task| task.checkpoint);
            let (mut checkpoint, change) = make(current.as_ref())?;
            lifecycle::lapse(&mut checkpoint);
            validate::structure(&checkpoint)?;
            validate::within_size(checkpoint.to_bytes().len())?;
            if current.as_ref() == Some(&checkpoint) {
                return Ok(false);
            }
            let private = outbox.tasks.get(name).map_or(private, |earlier| earlier.private);
            let base = self.read_stored(name)?.map(|task| task.checkpoint);
            outbox.tasks.insert(name.clone(), Deferred { base, checkpoint, by: change.by.unwrap_or_default(), private });
            self.notice("The git directory is read-only, so this waits in .continuity/outbox/ for the next hook or unsandboxed command.");
            Ok(true)
        })?;
        Ok(Saved {
            task: self.require(name)?,
            changed,
        })
    }

    /// Commits `checkpoint` on top of `stored`, unless that is what it holds.
    pub(in crate::store) fn save(
        &self,
        name: &TaskName,
        stored: Option<Task>,
        mut checkpoint: Checkpoint,
        change: &Change,
    ) -> Result<Saved> {
        lifecycle::lapse(&mut checkpoint);
        let stored = match stored {
            Some(task) if task.checkpoint.is_same_as(&checkpoint) => {
                return Ok(Saved {
                    task,
                    changed: false,
                });
            }
            Some(task) if task.relation == Relation::PurgedThere => self.integrate(name)?.task,
            stored => stored,
        };
        let (parents, refs, relation) = stored.map_or(
            (Vec::new(), TaskRefs::default(), Relation::Current),
            |task| (task.tips, task.refs, task.relation),
        );
        let is_joined = matches!(
            relation,
            Relation::Current | Relation::Behind | Relation::Diverged
        );
        let lineup = Lineup {
            parents: &parents,
            includes: refs.fetched.filter(|_| is_joined),
            ..Lineup::default()
        };
        let (record, id) = self.add_record(name, &checkpoint, change, lineup, Author::User)?;
        let local = Some(record.commit.id);
        self.repo.move_refs(&[RefMove {
            name: layout::task(name),
            from: refs.local,
            to: local,
        }])?;
        let relation = if is_joined {
            Relation::Current
        } else {
            relation
        };
        let task = Task {
            name: name.clone(),
            checkpoint,
            id,
            tips: vec![record],
            refs: TaskRefs { local, ..refs },
            relation,
        };
        Ok(Saved {
            task,
            changed: true,
        })
    }

    /// Replaces a task, readable or not, by a commit without parents that says only that it was purged.
    pub fn entomb(&self, name: &TaskName) -> Result<()> {
        let _lock = self.lock()?;
        let refs = self.refs_of(name)?;
        let records: Vec<_> = [refs.local, refs.fetched]
            .into_iter()
            .flatten()
            .filter_map(|id| self.record(id).ok())
            .collect();
        let is_tombstone = |record: &&super::Record| {
            record.commit.parents.is_empty() && record.purged().next().is_some()
        };
        let mut purged: std::collections::BTreeSet<_> =
            records.iter().flat_map(super::Record::purged).collect();
        purged.extend(
            records
                .iter()
                .filter(|record| !is_tombstone(record))
                .map(super::Record::root),
        );
        if purged.is_empty() {
            purged.extend(refs.local.or(refs.fetched));
        }
        let tombstone = Checkpoint {
            status: Status::Purged,
            ..Checkpoint::new("This task was purged.")
        };
        let change = Change {
            subject: "purge".into(),
            by: None,
            handoff: None,
        };
        // The same on every clone, so that two purges agree.
        let (record, _) = self.add_record(
            name,
            &tombstone,
            &change,
            Lineup {
                purged,
                ..Lineup::default()
            },
            Author::Neutral(FIXED_TIME),
        )?;
        self.repo.move_refs(&[RefMove {
            name: layout::task(name),
            from: refs.local,
            to: Some(record.commit.id),
        }])?;
        let claims = layout::claims(name);
        self.repo.move_refs(&[RefMove {
            from: self.repo.read_ref(&claims)?,
            name: claims,
            to: None,
        }])?;
        self.drop_snapshots(name)
    }
}
