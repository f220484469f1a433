//! Walking a task's checkpoints, newest first, reading no more than is asked for.

use super::{Record, Task};
use crate::error::Result;
use crate::git::Repo;
use crate::model::{Checkpoint, EntryId};
use crate::store::StoreError;
use std::collections::{BTreeMap, HashSet};

/// Every commit of the task, each before its parents. It ends where a shallow clone does.
pub fn history<'r>(repo: &'r Repo, task: &Task) -> impl Iterator<Item = Record> + use<'r> {
    history_of(repo, task.tips.clone())
}

pub(super) fn history_of(repo: &Repo, tips: Vec<Record>) -> impl Iterator<Item = Record> {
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
                .filter_map(|parent| Record::read(repo, *parent).ok())
                .map(place),
        );
        Some(record)
    })
}

/// The commit that made a handoff, which says when and by whom. Unless the latest names it, `reach`
/// are searched.
pub fn record_of_handoff(repo: &Repo, task: &Task, id: &EntryId, reach: usize) -> Option<Record> {
    let has_made_it = |record: &Record| record.handoff().as_ref() == Some(id);
    let named = |tip: &Record| {
        Record::read(repo, tip.maker_of(id)?)
            .ok()
            .filter(|maker| has_made_it(maker) && maker.root() == tip.root())
    };
    task.tips
        .iter()
        .find_map(named)
        .or_else(|| history(repo, task).take(reach).find(has_made_it))
}

/// The checkpoint that someone means by `~N` (N back) or by the start of its id or its commit's.
pub fn find_checkpoint(repo: &Repo, task: &Task, typed: &str) -> Result<(Checkpoint, String)> {
    let found = match typed.strip_prefix('~').map(str::parse::<usize>) {
        Some(Ok(steps)) => history(repo, task).nth(steps),
        _ if typed.len() < 4 => None,
        _ => history(repo, task).find(|record| {
            record.stated_id().starts_with(typed) || record.commit.id.to_string().starts_with(typed)
        }),
    };
    let record = found.ok_or_else(|| StoreError::NoSuchCheckpoint {
        task: task.name.clone(),
        typed: typed.into(),
    })?;
    record.checkpoint(repo)
}
