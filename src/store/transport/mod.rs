//! Sending to and fetching from the one remote.

mod lfs;
mod sending;

pub use sending::Delivery;
pub(super) use sending::{IDLE_ROUNDS, ROUNDS, back_off};

use super::tasks::{Relation, Task};
use super::{Store, layout, now};
use crate::error::Result;
use crate::files::{self, Durability};
use crate::git::ObjectId;
use crate::git::network::{Patience, PushRef, Pushed};
use crate::git::refs::RefMove;
use crate::model::TaskName;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The last dealings with the remote, for `status`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contact {
    /// When a command of ours last fetched, in seconds since 1970.
    pub fetched: Option<i64>,
    /// Why the last send failed.
    pub problem: Option<String>,
    /// A digest of the address that the remote-tracking refs describe.
    pub address: Option<String>,
    /// The remote has refused the notes, so only `sync` offers them again.
    #[serde(default)]
    pub refuses_notes: bool,
}

impl Store {
    pub fn contact(&self) -> Contact {
        let mut contact: Contact =
            files::read_state(&self.repo.clone_state_dir().join("contact.json"));
        contact.fetched = contact.fetched.max(self.repo.last_plain_fetch());
        contact
    }

    /// Only for the record, so a failure to write it is not one of the transfer.
    pub fn note_contact(&self, change: impl FnOnce(&mut Contact)) {
        let path = self.repo.clone_state_dir().join("contact.json");
        let mut contact = files::read_state(&path);
        change(&mut contact);
        let _ = files::write_state(&path, &contact, Durability::Cached);
    }

    /// Fetches our refs, and `also` these refspecs in the same connection.
    pub fn fetch(
        &self,
        remote: &str,
        also: &[String],
        prune: bool,
        patience: Patience,
    ) -> Result<()> {
        let refspecs = [&layout::refspecs(), also].concat();
        let mut outcome = self.repo.fetch(remote, &refspecs, prune, patience);
        // Another fetch in this clone is at the same refs, or a killed one left its locks.
        for _ in 0..3 {
            if outcome.as_ref().is_err_and(|error| {
                error.explain().message.contains("lock")
                    || error.explain().message.contains("incorrect old value")
            }) {
                self.repo.remove_abandoned_locks(layout::FETCHED);
                outcome = self.repo.fetch(remote, &refspecs, prune, patience);
            }
        }
        outcome?;
        self.note_contact(|contact| contact.fetched = Some(now()));
        self.keep_transfers_quick();
        Ok(())
    }

    /// Only a speed-up, so a failure is none of the transfer.
    fn keep_transfers_quick(&self) {
        let _ = self.repo.pack_refs_if_many(
            &[layout::OURS, layout::FETCHED],
            &layout::fetched(layout::TASKS),
        );
    }

    /// Takes everything fetched into the local refs, so that it stays even if the remote loses it.
    /// Returns the tasks that changed.
    pub fn integrate_all(&self) -> Result<Vec<TaskName>> {
        let _lock = self.lock()?;
        let mut changed = Vec::new();
        for (name, _) in self
            .task_refs()?
            .into_iter()
            .filter(|(_, refs)| refs.fetched.is_some() && refs.fetched != refs.local)
        {
            match self.integrate(&name) {
                Ok(integrated)
                    if matches!(
                        integrated.relation,
                        Relation::Current | Relation::PurgedHere | Relation::Unreadable
                    ) => {}
                Ok(integrated) => {
                    integrated
                        .task
                        .iter()
                        .try_for_each(|task| self.adopt_snapshots(task))?;
                    changed.push(name);
                }
                Err(error) => self.notice(format!("Skipped {error}")),
            }
        }
        self.add_notes(BTreeMap::new())?;
        Ok(changed)
    }

    /// Gives the fetched snapshots that a task still needs refs of their own.
    pub fn adopt_snapshots(&self, task: &Task) -> Result<()> {
        for id in self.live_snapshots(task) {
            if self
                .repo
                .read_ref(&layout::fetched(&layout::snapshot(&task.name, id)))?
                == Some(id)
            {
                self.publish_snapshot(&task.name, id)?;
            }
        }
        Ok(())
    }

    /// The snapshots that someone may still want to pick up.
    fn live_snapshots(&self, task: &Task) -> BTreeSet<ObjectId> {
        let handoffs = task.checkpoint.live_handoffs().into_iter();
        handoffs
            .filter_map(|handoff| self.repo.object_id(handoff.snapshot.as_ref()?))
            .collect()
    }

    /// The snapshots of a task that may travel and that the remote, as last seen, lacks.
    pub fn unsent_snapshots(&self, task: &Task) -> Result<Vec<ObjectId>> {
        let mut unsent = Vec::new();
        for id in self.live_snapshots(task) {
            let name = layout::snapshot(&task.name, id);
            if self.repo.read_ref(&name)? == Some(id)
                && self.repo.read_ref(&layout::fetched(&name))?.is_none()
            {
                unsent.push(id);
            }
        }
        Ok(unsent)
    }

    /// The shared tasks with a checkpoint or snapshot that the remote, as last seen, lacks.
    pub fn unsent_tasks(&self) -> Result<Vec<TaskName>> {
        let fetched = self.repo.refs_under(&layout::fetched(layout::SNAPSHOTS))?;
        let snapshots = self
            .repo
            .refs_under(layout::SNAPSHOTS)?
            .into_keys()
            .filter(|name| !fetched.contains_key(name));
        let mut names: BTreeSet<TaskName> = snapshots
            .filter_map(|name| name.split_once('/')?.0.parse().ok())
            .collect();
        names.extend(
            self.task_refs()?
                .into_iter()
                .filter(|(_, refs)| refs.local.is_some() && refs.local != refs.fetched)
                .map(|(name, _)| name),
        );
        let is_unsent = |task: Task| {
            task.is_ahead()
                || self
                    .unsent_snapshots(&task)
                    .is_ok_and(|unsent| !unsent.is_empty())
        };
        Ok(names
            .into_iter()
            .filter(|name| {
                !self.is_private(name)
                    && self.read_stored(name).ok().flatten().is_some_and(is_unsent)
            })
            .collect())
    }

    /// Pushes, and records what the remote accepted as its state.
    pub fn push_refs(
        &self,
        remote: &str,
        refs: &[PushRef],
        patience: Patience,
    ) -> Result<BTreeMap<String, Pushed>> {
        self.keep_transfers_quick();
        let results = self.repo.push(remote, refs, patience)?;
        let _lock = self.lock()?;
        let mut moves = Vec::new();
        for accepted in refs
            .iter()
            .filter(|push| results.get(&push.name) == Some(&Pushed::Accepted))
        {
            let name = layout::fetched(&accepted.name);
            moves.push(RefMove {
                from: self.repo.read_ref(&name)?,
                name,
                to: accepted.to,
            });
        }
        self.repo.move_refs(&moves)?;
        Ok(results)
    }
}
