//! Taking in checkpoints that came by package or bundle, not from the remote.

use super::record::{Change, Lineup};
use super::{Record, Relation, TaskRefs};
use crate::error::{Error, Result};
use crate::git::commits::Author;
use crate::git::refs::RefMove;
use crate::git::trees::Node;
use crate::git::{ByteSlice, ObjectId};
use crate::model::checkpoint::Status;
use crate::model::screen::find_secrets;
use crate::model::{Checkpoint, TaskName, canonical, lifecycle};
use crate::store::package::Noted;
use crate::store::{Store, layout};
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};

/// What a task from outside is in this clone.
pub enum Home {
    Known(TaskName),
    /// Under a name that is free.
    New(TaskName),
    Purged(TaskName),
}

/// Whether what is taken in stays, or is only seen by this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intake {
    Keep,
    Preview,
}

impl Store {
    /// Tasks are told apart by their first commit, since either side may have had to rename one.
    pub fn home_of(&self, name: &TaskName, root: ObjectId) -> Result<Home> {
        let home = |(name, refs): (TaskName, TaskRefs)| {
            let records = self.readable_tips(refs);
            if records
                .iter()
                .flat_map(Record::purged)
                .any(|purged| purged == root)
            {
                return Some(Home::Purged(name));
            }
            records
                .iter()
                .any(|record| record.root() == root)
                .then_some(Home::Known(name))
        };
        if let Some(home) = home((name.clone(), self.refs_of(name)?)) {
            return Ok(home);
        }
        let all = self.task_refs()?;
        let free = [name.clone(), name.suffixed(&root.to_string())]
            .into_iter()
            .find(|name| !all.contains_key(name));
        all.into_iter()
            .find_map(home)
            .or(free.map(Home::New))
            .ok_or_else(|| {
                Error::refused(format!("another task is called {name}"))
                    .hint("import it with --task NAME")
            })
    }

    fn readable_tips(&self, refs: TaskRefs) -> Vec<Record> {
        [refs.local, refs.fetched]
            .into_iter()
            .flatten()
            .filter_map(|id| self.record(id).ok())
            .collect()
    }

    pub fn has_checkpoint(&self, name: &TaskName, commit: ObjectId) -> Result<bool> {
        let is_in = |tip: &Record| {
            self.repo
                .is_ancestor(commit, tip.commit.id)
                .unwrap_or(false)
        };
        Ok(self.repo.has_object(commit)
            && self.readable_tips(self.refs_of(name)?).iter().any(is_in))
    }

    /// Merges the history that ends in `tip` into the task whose home is `name`. It can be pushed from then on, so
    /// every commit that is new here is checked first.
    pub fn take_in(
        &self,
        name: &TaskName,
        root: ObjectId,
        tip: ObjectId,
        intake: Intake,
    ) -> Result<()> {
        let mut own_tips = self.readable_tips(self.refs_of(name)?);
        own_tips.retain(|record| record.root() == root);
        let mut own = self.history_of(own_tips).peekable();
        let mut known = HashSet::new();
        let mut unchecked = vec![tip];
        while let Some(id) = unchecked.pop() {
            let record = self.record(id)?;
            // Our own history is read only as far back as could hold this commit.
            let newer =
                std::iter::from_fn(|| own.next_if(|ours| ours.generation() >= record.generation()));
            known.extend(newer.map(|ours| ours.commit.id));
            if known.insert(id) {
                self.check_record(&record, root, id == tip)
                    .map_err(|error| {
                        error.about(format_args!("checkpoint commit {}", id.to_hex_with_len(12)))
                    })?;
                unchecked.extend(record.commit.parents);
            }
        }
        self.join(name, tip, intake)
    }

    fn check_record(&self, record: &Record, root: ObjectId, is_tip: bool) -> Result<()> {
        let commit = &record.commit;
        let (checkpoint, _) = self.checkpoint_in(record)?;
        if record.root() != root || (commit.parents.is_empty() && commit.id != root) {
            return Err(Error::damaged("it belongs to another task"));
        }
        if is_tip && checkpoint.status == Status::Purged {
            return Err(Error::damaged("it is a purged task's"));
        }
        let mut folder = self.repo.read_folder(commit.tree)?;
        folder.remove(layout::CHECKPOINT_FILE.as_bytes());
        let document = folder
            .remove(layout::HANDOFF_FILE.as_bytes())
            .filter(Node::has_blob);
        let document = document
            .filter(|_| folder.is_empty())
            .ok_or_else(|| Error::damaged("it has unknown files"))?;
        self.check_size(document.id)?;
        let document = self.repo.read_blob(document.id)?;
        // A subject is cut short, perhaps inside the label that took a secret's place.
        let header = self.repo.read_raw_commit(commit.id)?;
        let header = header.lines().map(|line| match line.rfind_byte(b'[') {
            Some(open)
                if !line.split_at(open).1.contains(&b']') && line.starts_with(b"continuity(") =>
            {
                line.split_at(open).0
            }
            _ => line,
        });
        let secret = secret_in(&canonical::to_value(&checkpoint))
            .or_else(|| first_secret(&header.collect::<Vec<_>>().join(&b'\n')))
            .or_else(|| {
                first_secret(&document)
                    .filter(|_| document != (self.render)(&checkpoint).as_bytes())
            });
        secret.map_or(Ok(()), |kind| {
            Err(Error::refused(format!("it holds a secret ({kind})"))
                .hint("purge the task where it came from, and hand the work off in a new one"))
        })
    }

    /// Records a change that someone made to the checkpoint of `parent`, and merges it with all that came since.
    pub fn take_in_change(
        &self,
        name: &TaskName,
        parent: Record,
        mut checkpoint: Checkpoint,
        change: &Change,
        intake: Intake,
    ) -> Result<()> {
        lifecycle::lapse(&mut checkpoint);
        let lineup = Lineup {
            parents: &[parent],
            ..Lineup::default()
        };
        let (record, _) = self.add_record(name, &checkpoint, change, lineup, Author::User)?;
        self.join(name, record.commit.id, intake)
    }

    fn join(&self, name: &TaskName, tip: ObjectId, intake: Intake) -> Result<()> {
        let _lock = (intake == Intake::Keep).then(|| self.lock()).transpose()?;
        self.repo.store_objects([tip])?;
        let root = self.record(tip)?.root();
        let is_other = |id: ObjectId| self.record(id).is_ok_and(|record| record.root() != root);
        // The name is that of the remote's task, which this is, and an unrelated one here has to give it up.
        if self.refs_of(name)?.local.is_some_and(is_other) && intake == Intake::Keep {
            self.integrate(name)?;
        }
        let refs = self.refs_of(name)?;
        let ours = [refs.local, refs.fetched]
            .into_iter()
            .flatten()
            .find(|id| !is_other(*id));
        let joined = match self.combine(
            name,
            TaskRefs {
                local: ours,
                fetched: Some(tip),
            },
        )? {
            Some(task) if task.relation == Relation::Diverged => self.commit_merge(&task)?,
            task => task.and_then(|task| task.commit()).unwrap_or(tip),
        };
        if intake == Intake::Keep {
            return self.repo.move_refs(&[RefMove {
                name: layout::task(name),
                from: refs.local,
                to: Some(joined),
            }]);
        }
        self.previewed.borrow_mut().insert(name.clone(), joined);
        self.repo.store_objects([joined])
    }

    /// Notes the sync events that came with a task's commits. A private task's stay off the shared notes.
    pub fn take_in_events(&self, name: &TaskName, noted: Noted) -> Result<()> {
        let Some(task) = self.read(name)?.filter(|_| !self.is_private(name)) else {
            return Ok(());
        };
        let mut lines = BTreeMap::new();
        for record in self.history(&task) {
            let events = noted.get(&record.commit.id).into_iter().flatten();
            let harmless = events.filter(|event| secret_in(&canonical::to_value(event)).is_none());
            for event in harmless {
                let on_commit: &mut crate::git::notes::Lines =
                    lines.entry(record.commit.id).or_default();
                on_commit.insert(canonical::to_bytes(event).into());
            }
        }
        self.add_notes(lines)
    }
}

fn first_secret(bytes: &[u8]) -> Option<&'static str> {
    find_secrets(bytes).first().map(|secret| secret.kind)
}

fn secret_in(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(text) => first_secret(text.as_bytes()),
        Value::Array(items) => items.iter().find_map(secret_in),
        Value::Object(fields) => fields
            .iter()
            .find_map(|(key, field)| first_secret(key.as_bytes()).or_else(|| secret_in(field))),
        _ => None,
    }
}
