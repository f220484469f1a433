//! Sync events, as git notes on their checkpoints' commits.

use super::tasks::Task;
use super::{Store, layout};
use crate::error::{Context, Result};
use crate::files::{self, Durability};
use crate::git::commits::Author;
use crate::git::notes::Lines;
use crate::git::refs::RefMove;
use crate::git::{ByteSlice, ObjectId};
use crate::model::checkpoint::FORMAT_VERSION;
use crate::model::event::{EventKind, SyncEvent, SyncStatus};
use crate::model::{TaskName, ToolName, canonical};
use std::collections::BTreeMap;

/// The events of one task, ready to be looked up by commit.
pub struct Events<'s> {
    store: &'s Store,
    /// The local notes and the fetched ones.
    trees: Vec<ObjectId>,
    private: BTreeMap<ObjectId, Lines>,
}

impl Events<'_> {
    /// Lines that are not events of ours are passed over.
    pub fn on(&self, commit: ObjectId) -> Vec<SyncEvent> {
        let mut lines = self.private.get(&commit).cloned().unwrap_or_default();
        lines.extend(
            self.trees
                .iter()
                .flat_map(|tree| self.store.repo.read_note(*tree, commit).unwrap_or_default()),
        );
        lines
            .iter()
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }
}

/// An event, short of the checkpoint that it is about.
pub struct NewEvent<'a> {
    pub kind: EventKind,
    pub source: &'a ToolName,
    pub target: Option<&'a ToolName>,
    pub status: SyncStatus,
    pub key: &'a str,
}

impl Store {
    pub fn events(&self, name: &TaskName) -> Result<Events<'_>> {
        let mut tips = vec![
            self.repo.read_ref(layout::NOTES)?,
            self.repo.read_ref(&layout::fetched(layout::NOTES))?,
        ];
        tips.dedup();
        let trees = tips
            .into_iter()
            .flatten()
            .filter_map(|tip| self.repo.tree_of(Some(tip)).ok())
            .collect();
        Ok(Events {
            store: self,
            trees,
            private: self.private_events(name)?,
        })
    }

    /// Notes an event on the task's current commit. The notes ref is shared by all tasks, so a private task's
    /// events wait in its marker.
    pub fn add_event(&self, task: &Task, event: &NewEvent<'_>) -> Result<()> {
        let Some(commit) = task.commit() else {
            return Ok(());
        };
        let line = canonical::to_bytes(&SyncEvent {
            format_version: FORMAT_VERSION,
            kind: event.kind,
            checkpoint_id: task.id.clone(),
            source_tool: event.source.clone(),
            target_tool: event.target.cloned(),
            status: event.status,
            idempotency_key: event.key.into(),
        });
        let _lock = self.lock()?;
        let marker = self.privacy_marker(&task.name);
        let Some(mut waiting) = files::read(&marker)? else {
            return self.add_notes([(commit, Lines::from([line.into()]))].into());
        };
        let entry = [format!("{commit} ").as_bytes(), &line, b"\n"].concat();
        if !waiting.contains_str(&entry) {
            waiting.extend(entry);
            files::write(&marker, &waiting, files::PLAIN, Durability::Flushed)?;
        }
        Ok(())
    }

    fn private_events(&self, name: &TaskName) -> Result<BTreeMap<ObjectId, Lines>> {
        let mut events: BTreeMap<ObjectId, Lines> = BTreeMap::new();
        for (commit, line) in files::read(&self.privacy_marker(name))?
            .unwrap_or_default()
            .lines()
            .filter_map(|line| line.split_once_str(" "))
        {
            events
                .entry(ObjectId::from_hex(commit).context("read a private sync event")?)
                .or_default()
                .insert(line.into());
        }
        Ok(events)
    }

    pub(super) fn publish_private_events(&self, name: &TaskName) -> Result<()> {
        self.add_notes(self.private_events(name)?)
    }

    /// Adds lines to the local notes, merging the fetched ones in by union on the way.
    pub(super) fn add_notes(&self, additions: BTreeMap<ObjectId, Lines>) -> Result<()> {
        let _lock = self.lock()?;
        let local = self.repo.read_ref(layout::NOTES)?;
        let mut parents = Vec::from_iter(local);
        let mut tree = self.repo.tree_of(local)?;
        match self.with_fetched_notes(local, tree) {
            Ok(Some(joined)) => (parents, tree) = joined,
            Ok(None) => {}
            Err(error) => self.notice(format!("Ignored the fetched sync events: {error}")),
        }
        let noted = self.repo.add_to_notes(tree, additions)?;
        let tip = if noted == tree && parents.len() < 2 {
            parents.first().copied()
        } else {
            Some(
                self.repo
                    .add_commit(noted, &parents, "continuity: sync events", Author::User)?,
            )
        };
        self.repo.move_refs(&[RefMove {
            name: layout::NOTES.into(),
            from: local,
            to: tip,
        }])
    }

    /// The parents and tree that take in the fetched notes, unless the local ones have them all.
    fn with_fetched_notes(
        &self,
        local: Option<ObjectId>,
        tree: ObjectId,
    ) -> Result<Option<(Vec<ObjectId>, ObjectId)>> {
        let Some(fetched) = self
            .repo
            .read_ref(&layout::fetched(layout::NOTES))?
            .filter(|id| Some(*id) != local)
        else {
            return Ok(None);
        };
        let fetched_tree = self.repo.tree_of(Some(fetched))?;
        let Some(local) = local else {
            return Ok(Some((vec![fetched], fetched_tree)));
        };
        if self.repo.read_commit(local)?.parents.contains(&fetched) {
            return Ok(None);
        }
        Ok(match self.repo.merge_bases(local, &[fetched])?.as_slice() {
            [base] if *base == fetched => None,
            [base] if *base == local => Some((vec![fetched], fetched_tree)),
            _ => Some((
                vec![local, fetched],
                self.repo.unite_notes(tree, fetched_tree)?,
            )),
        })
    }
}
