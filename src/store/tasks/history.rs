//! Walking a task's checkpoints, newest first, reading no more than is asked for.

use super::{Record, Task};
use crate::error::{Error, Result};
use crate::model::{Checkpoint, EntryId};
use crate::store::Store;
use std::collections::{BTreeMap, HashSet};

impl Store {
    /// Every commit of the task, each before its parents. It ends where a shallow clone does.
    pub fn history<'s>(&'s self, task: &Task) -> impl Iterator<Item = Record> + use<'s> {
        self.history_of(task.tips.clone())
    }

    pub(super) fn history_of(&self, tips: Vec<Record>) -> impl Iterator<Item = Record> {
        let place = |record: Record| {
            (
                (record.generation(), record.commit.time, record.commit.id),
                record,
            )
        };
        let mut queue: BTreeMap<_, _> = tips.into_iter().map(place).collect();
        let mut seen = HashSet::new();
        std::iter::from_fn(move || {
            let (_, record) = queue.pop_last()?;
            let parents = record
                .commit
                .parents
                .iter()
                .filter(|parent| seen.insert(**parent));
            queue.extend(
                parents
                    .filter_map(|parent| self.record(*parent).ok())
                    .map(place),
            );
            Some(record)
        })
    }

    /// The commit that made a handoff, which says when and by whom. Unless the latest names it, `reach` are searched.
    pub fn record_of_handoff(&self, task: &Task, id: &EntryId, reach: usize) -> Option<Record> {
        let has_made_it = |record: &Record| record.handoff().as_ref() == Some(id);
        let named = |tip: &Record| {
            self.record(tip.maker_of(id)?)
                .ok()
                .filter(|maker| has_made_it(maker) && maker.root() == tip.root())
        };
        task.tips
            .iter()
            .find_map(named)
            .or_else(|| self.history(task).take(reach).find(has_made_it))
    }

    /// The checkpoint that someone means by `~N` (N back) or by the start of its id or its commit's.
    pub fn find_checkpoint(
        &self,
        task: &Task,
        typed: &str,
    ) -> Result<(Record, Checkpoint, String)> {
        let found = match typed.strip_prefix('~').map(str::parse::<usize>) {
            Some(Ok(steps)) => self.history(task).nth(steps),
            _ if typed.len() < 4 => None,
            _ => self.history(task).find(|record| {
                record.stated_id().starts_with(typed)
                    || record.commit.id.to_string().starts_with(typed)
            }),
        };
        let record = found.ok_or_else(|| {
            Error::refused(format!("{} has no checkpoint {typed}", task.name))
                .hint("give four or more digits of an id from `git continuity log`, or ~N for the one N back")
        })?;
        let (checkpoint, id) = self.checkpoint_in(&record)?;
        Ok((record, checkpoint, id))
    }
}
