//! Bringing a task's local ref up to what was fetched.

use super::record::{Change, Lineup};
use super::{Relation, Task};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::commits::Author;
use crate::git::refs::RefMove;
use crate::model::TaskName;
use crate::store::{Store, layout};

pub struct Integrated {
    /// The task that has the name now.
    pub task: Option<Task>,
    /// How things stood before.
    pub relation: Relation,
    /// The new name of the local task, if the remote's unrelated one took its name.
    pub renamed: Option<TaskName>,
}

impl Store {
    pub fn integrate(&self, name: &TaskName) -> Result<Integrated> {
        let _lock = self.lock()?;
        let Some(task) = self.read_stored(name)? else {
            return Ok(Integrated {
                task: None,
                relation: Relation::Current,
                renamed: None,
            });
        };
        let relation = task.relation;
        let refs = task.refs;
        let mut renamed = None;
        let tip = match relation {
            Relation::Current | Relation::PurgedHere | Relation::Unreadable => {
                return Ok(Integrated {
                    task: Some(task),
                    relation,
                    renamed,
                });
            }
            Relation::Behind => refs.fetched,
            Relation::Diverged => Some(self.commit_merge(&task)?),
            Relation::Unrelated => {
                renamed = Some(self.step_aside(&task)?);
                None
            }
            Relation::PurgedThere => {
                self.give_way_to_purge(&task)?;
                refs.fetched
            }
        };
        self.repo.move_refs(&[RefMove {
            name: layout::task(name),
            from: refs.local,
            to: tip,
        }])?;
        if renamed.is_some() {
            files::remove(&self.privacy_marker(name))?;
            self.drop_snapshot_refs(name)?;
        }
        // The remote's task of this name may be damaged, which must not stop the renamed one.
        let task = self.read_stored(name).or_else(|error| {
            if renamed.is_some() {
                Ok(None)
            } else {
                Err(error)
            }
        })?;
        Ok(Integrated {
            task,
            relation,
            renamed,
        })
    }

    /// Every clone that merges these two commits makes this same one, so merges do not beget merges.
    pub(super) fn commit_merge(&self, task: &Task) -> Result<ObjectId> {
        let mut parents = task.tips.clone();
        parents.sort_by_key(|parent| parent.commit.id);
        let author = if self.repo.signs_commits() {
            Author::User
        } else {
            Author::Neutral(task.time().unwrap_or_default())
        };
        let change = Change {
            subject: "merge".into(),
            by: None,
            handoff: None,
        };
        let lineup = Lineup {
            parents: &parents,
            ..Lineup::default()
        };
        Ok(self
            .add_record(&task.name, &task.checkpoint, &change, lineup, author)?
            .0
            .commit
            .id)
    }

    /// Copies the local task to a name of its own.
    fn step_aside(&self, task: &Task) -> Result<TaskName> {
        let root = task
            .tips
            .first()
            .map(|tip| tip.root().to_string())
            .unwrap_or_default();
        let old = &task.name;
        let new = task.name.suffixed(&root);
        if let Some(events) = files::read(&self.privacy_marker(old))? {
            files::write(
                &self.privacy_marker(&new),
                &events,
                files::PLAIN,
                Durability::Flushed,
            )?;
        }
        let mut moves = vec![RefMove {
            name: layout::task(&new),
            from: self
                .refs_of(&new)?
                .local
                .filter(|id| Some(*id) == task.refs.local),
            to: task.refs.local,
        }];
        for id in self
            .repo
            .refs_under(&layout::snapshots_of(old))?
            .into_values()
        {
            let name = layout::snapshot(&new, id);
            moves.push(RefMove {
                from: self.repo.read_ref(&name)?,
                name,
                to: Some(id),
            });
        }
        if let Some(id) = self.repo.read_ref(&layout::claims(old))? {
            moves.push(RefMove {
                name: layout::claims(&new),
                from: self.repo.read_ref(&layout::claims(&new))?,
                to: Some(id),
            });
            moves.push(RefMove {
                name: layout::claims(old),
                from: Some(id),
                to: None,
            });
        }
        self.repo.move_refs(&moves)?;
        self.follow_rename(old, &new)?;
        self.notice(format!(
            "The remote has a different task called {old}, so yours is now {new}."
        ));
        Ok(new)
    }

    /// Anyone who can push can purge, so what exists only here is kept, where it cannot be pushed.
    fn give_way_to_purge(&self, task: &Task) -> Result<()> {
        let name = &task.name;
        let snapshots = self.repo.refs_under(&layout::snapshots_of(name))?;
        self.keep_aside(name, snapshots.into_values().chain(task.refs.local))?;
        self.drop_snapshot_refs(name)?;
        let last = task
            .refs
            .local
            .map(|id| id.to_hex_with_len(12).to_string())
            .unwrap_or_default();
        self.notice(format!(
            "{name} was purged on the remote. Until `git continuity gc` drops it, `git show {last}:handoff.md` prints your last copy; \
             `git continuity purge {name}` drops it now."
        ));
        Ok(())
    }
}
